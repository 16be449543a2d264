"""Fetching an address into a file, from where an earlier try ended. libcurl does the resuming."""

import os
import string
import sys
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import certifi
import pycurl
from tqdm import tqdm

from histobench.core.errors import InputError

FRUITLESS_TRIES = 3  # in a row. A try that gets further than those before it does not count
PAUSE_SECONDS = 2
SILENT_SECONDS = 60
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
_PAST_THE_END = 416
_PASSING = (408, 429, 500, 502, 503, 504)


def fetch(url: str, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    furthest, fruitless = file.stat().st_size, 0
    pause = 0.2 if sys.stderr.isatty() else 30
    with tqdm(
        desc=file.name, initial=furthest, unit="B", unit_scale=True, mininterval=pause, delay=pause
    ) as bar:
        while cause := _try(url, file, bar):
            size = file.stat().st_size
            furthest, fruitless = max(furthest, size), 0 if size > furthest else fruitless + 1
            if fruitless == FRUITLESS_TRIES:
                raise InputError(
                    f"{url}: the download broke off ({cause}). Run the command again to go on from the "
                    f"{size:,} bytes that arrived, or use a copy of your own"
                )
            time.sleep(PAUSE_SECONDS * fruitless)


def _try(url: str, file: Path, bar: tqdm) -> str | None:
    """Append the rest to the file. Returns the cause of a failure that another try may mend."""
    start = file.stat().st_size
    raised: list[OSError] = []  # as of a full disk, which libcurl cannot pass on

    def write(chunk: bytes) -> int:
        try:
            return output.write(chunk)
        except OSError as error:
            raised.append(error)
            return 0

    def show(total: int, received: int, *_: int) -> None:
        bar.total = start + total if total else None
        bar.update(start + received - bar.n)

    with file.open("ab", buffering=0) as output, closing(pycurl.Curl()) as curl:
        options = {
            pycurl.URL: quote(url, safe=string.punctuation),
            pycurl.USERAGENT: "histobench",
            pycurl.NETRC: pycurl.NETRC_OPTIONAL,
            pycurl.RESUME_FROM_LARGE: start,
            pycurl.FOLLOWLOCATION: True,
            pycurl.FAILONERROR: True,
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.CAINFO: next(filter(None, map(os.environ.get, _CA_VARIABLES)), certifi.where()),
            pycurl.CONNECTTIMEOUT: SILENT_SECONDS,
            pycurl.LOW_SPEED_LIMIT: 1,
            pycurl.LOW_SPEED_TIME: SILENT_SECONDS,
            pycurl.WRITEFUNCTION: write,
            pycurl.XFERINFOFUNCTION: show,
            pycurl.NOPROGRESS: False,
        }
        for option, value in options.items():
            curl.setopt(option, value)
        try:
            curl.perform()
        except pycurl.error as error:
            if raised:
                raise raised[0] from None
            code, cause = error.args
            status = curl.getinfo(pycurl.RESPONSE_CODE)
            if code == pycurl.E_RANGE_ERROR:  # this server sends only whole files
                output.truncate(0)
            elif status == _PAST_THE_END and start:
                return None
            elif code == pycurl.E_HTTP_RETURNED_ERROR and status not in _PASSING:
                raise InputError(
                    f"{url}: cannot be downloaded (HTTP {status}). Try again, or use a copy of your own"
                ) from None
            return cause
    return None
