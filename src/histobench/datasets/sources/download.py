"""Fetching a file that the params name, with its checksum. It replaces no file of the user's."""

import os
import re
import shutil
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from histobench.core.errors import InputError
from histobench.core.files import atomic, digest, file_digest, read_json, write_json, write_text
from histobench.core.owned import LEDGER, rewritten, written
from histobench.core.store import WORK
from histobench.datasets.sources.archives import ARCHIVE_SUFFIXES, unpack
from histobench.datasets.sources.settings import Download
from histobench.datasets.sources.transfer import fetch
from histobench.images.files import find_files

RECEIPT = ".histobench-download.json"  # in an archive's folder: its checksum, and each of its files'
DOWNLOADS = WORK / "downloads"


def download(settings: Download) -> bool:
    """An archive is unpacked into `path`; any other file becomes `path`. False if all was there already."""
    url, sha256, path = settings.url, settings.sha256.lower(), settings.path
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"params.yaml: {url!r} is not an http or https address")
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InputError(f"params.yaml: the sha256 of {url} must be 64 hexadecimal digits")
    # Kept until it is in place, so that a full disk or a kill does not cost a second download.
    file = DOWNLOADS / sha256[:16] / (PurePosixPath(urlsplit(url).path).name.lstrip(".") or "download")
    is_archive = file.name.lower().endswith(ARCHIVE_SUFFIXES)
    if _is_unpacked(path, sha256) if is_archive else _has(path, sha256):
        return False
    if path.is_file() if is_archive else path.exists() and not _was_placed(path):
        raise _in_the_way(path)
    source = _own_copy(settings, is_archive) or _fetched(url, file, sha256)
    (_unpack_into if is_archive else _place)(path, source, sha256)
    shutil.rmtree(file.parent, ignore_errors=True)
    return True


def _own_copy(settings: Download, is_archive: bool) -> Path | None:
    copy = settings.own_copy
    if copy is None or not os.path.lexists(copy):
        return None
    if not copy.exists():
        raise InputError(f"{copy}: is a link to {copy.readlink()}, which does not exist")
    if settings.path.resolve().is_relative_to(copy.resolve()):
        raise InputError(
            f"{copy}: histobench would write {settings.path} inside this copy. Name another path"
        )
    if not (is_archive and copy.is_dir()) and not _has(copy, settings.sha256.lower()):
        raise InputError(f"{copy}: does not have the SHA-256 checksum that params.yaml gives {settings.url}")
    return copy


def _fetched(url: str, file: Path, sha256: str) -> Path:
    if not _has(file, sha256):
        fetch(url, file)
        if not _has(file, sha256):
            shutil.rmtree(file.parent)
            raise InputError(
                f"{url}: the download does not have the SHA-256 checksum in params.yaml, and was deleted. "
                "It was damaged on the way, or the file has changed"
            )
    return file


def _has(file: Path, sha256: str) -> bool:
    return file.is_file() and file_digest(file) == sha256


def _in_the_way(path: Path) -> InputError:
    return InputError(f"{path}: is not from a download, and a download replaces nothing. Move it away first")


def _place(path: Path, file: Path, sha256: str) -> None:
    write_text(_placed_mark(path, sha256), "")
    with atomic(path) as partial:
        shutil.copyfile(file, partial)


def _was_placed(path: Path) -> bool:
    return path.is_file() and _placed_mark(path, file_digest(path)).exists()


def _placed_mark(path: Path, sha256: str) -> Path:
    return DOWNLOADS / f"{digest(path, sha256)[:16]}.placed"


def _unpack_into(folder: Path, source: Path, sha256: str) -> None:
    """`source` is the archive, or a folder of its files, for which no checksum vouches."""
    with rewritten(folder) as fresh:
        if source.is_file():
            unpack(source, fresh)
        else:
            _copy_files(source, fresh)
        files, ours = _checksums(fresh), set(written(folder))
        for name in sorted(files.keys() - ours):
            if _has(folder / name, files[name]):
                (fresh / name).unlink()  # the user's own copy stays theirs
            elif (folder / name).exists():
                raise _in_the_way(folder / name)
        (fresh / LEDGER).unlink(missing_ok=True)  # an archive may be made of another study's folder
        write_json(fresh / RECEIPT, {"sha256": sha256 if source.is_file() else None, "files": files})


def _copy_files(source: Path, folder: Path) -> None:
    names = find_files(source, ("",))
    if not names:
        raise InputError(f"{source}: holds no files")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)


def _is_unpacked(folder: Path, sha256: str) -> bool:
    if not (folder / RECEIPT).is_file():
        if not _is_as_locked(folder, sha256):
            return False
        files = _checksums(folder)
        write_json(folder / LEDGER, [*files, RECEIPT])
        write_json(folder / RECEIPT, {"sha256": sha256, "files": files})
        return True
    receipt = read_json(folder / RECEIPT)
    return receipt["sha256"] == sha256 and all(
        _has(folder / name, each) for name, each in receipt["files"].items()
    )


def _is_as_locked(folder: Path, sha256: str) -> bool:
    """A download without a receipt, as version 0.1 left it: dvc.lock has its checksum, files and bytes."""
    lock = Path("dvc.lock")
    if not (folder.is_dir() and lock.is_file()):
        return False
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
    return any(
        (Path(out["path"]), out.get("nfiles"), out.get("size")) == (folder, len(sizes), sum(sizes))
        for name, stage in (YAML(typ="safe").load(lock) or {}).get("stages", {}).items()
        if name.startswith("download@") and sha256 in str(stage.get("params")).lower()
        for out in stage["outs"]
    )


def _checksums(folder: Path) -> dict[str, str]:
    files = sorted(
        file for file in folder.rglob("*") if file.is_file() and file.name not in (LEDGER, RECEIPT)
    )
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in files}
