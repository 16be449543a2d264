"""Fetching a file that the params name, with its checksum."""

import re
import shutil
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import pooch
from requests import RequestException
from requests.exceptions import ChunkedEncodingError

from histobench.core.errors import InputError
from histobench.core.store import WORK
from histobench.datasets.sources.archives import is_archive, unpack
from histobench.datasets.sources.settings import Download

RETRIES = 2


def download(settings: Download) -> None:
    """An archive is unpacked into `path`; any other file becomes `path`. A failure leaves nothing there."""
    url, sha256 = settings.url, settings.sha256.lower()
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"params.yaml: {url!r} is not an http or https address")
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InputError(f"params.yaml: the sha256 of {url} must be 64 hexadecimal digits")
    if settings.path.exists():
        raise InputError(f"{settings.path}: exists, and a download replaces nothing. Move it away first")
    # Kept until it is unpacked, so that a full disk or a kill does not cost a second download.
    folder = WORK / "downloads" / sha256[:16]
    file = folder / (PurePosixPath(urlsplit(url).path).name.lstrip(".") or "download")
    pooch.get_logger().setLevel("WARNING")
    fetcher = pooch.Pooch(folder, "", {file.name: sha256}, {file.name: url}, retry_if_failed=RETRIES)
    try:
        fetcher.fetch(file.name, progressbar=True)
    except ChunkedEncodingError:
        raise InputError(f"{url}: the download broke off, in each of {RETRIES + 1} tries") from None
    except RequestException as error:
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise InputError(
            f"{url}: cannot be downloaded ({cause}). Try again, or use a copy of your own"
        ) from None
    except ValueError:
        raise InputError(
            f"{url}: the download does not have the SHA-256 checksum in params.yaml, and was deleted. "
            "It was cut short, or the file has changed"
        ) from None
    if is_archive(file):
        unpack(file, settings.path)
    else:
        settings.path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, settings.path)
    shutil.rmtree(folder)
