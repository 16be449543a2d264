import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from histobench.core.errors import InputError
from histobench.datasets.sources.download import download
from histobench.datasets.sources.settings import Download

CONTENT = bytes(range(256)) * 40


def tar(name="set/a.png", kind=tarfile.REGTYPE, link=""):
    member = tarfile.TarInfo(name)
    member.type, member.linkname, member.size = kind, link, 0 if link else len(CONTENT)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(CONTENT))
    return buffer.getvalue()


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, CONTENT)
    return buffer.getvalue()


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Download `body` from a loopback server, which breaks off its first `cuts` answers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)

    def serve_and_download(body, name="set.tar.gz", cuts=0, status=200, sha256=None):
        answers = iter([body[: len(body) // 2]] * cuts)

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(next(answers, body))

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            try:
                download(Download(url=url, sha256=sha256 or hashlib.sha256(body).hexdigest(), path="raw/out"))
            finally:
                server.shutdown()

    return serve_and_download


def files():
    return [path.as_posix() for path in Path().rglob("*") if not path.is_dir()]


@pytest.mark.parametrize(
    ("body", "name"), [(tar(), "set.tar.gz"), (zipped("set/a.png"), "set.zip")], ids="tz"
)
def test_a_broken_download_is_retried_and_unpacked(fetch, body, name):
    fetch(body, name, cuts=2)
    assert files() == ["raw/out/set/a.png"]
    assert Path("raw/out/set/a.png").read_bytes() == CONTENT


def test_a_plain_file_becomes_the_path_and_is_not_replaced(fetch):
    fetch(CONTENT, "Folds.csv")
    with pytest.raises(InputError, match="replaces nothing"):
        fetch(b"other", "Folds.csv")
    assert Path("raw/out").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"cuts": 3}, "broke off"), ({"sha256": "a" * 64}, "checksum"), ({"status": 404}, "HTTP 404")],
)
def test_a_failed_download_leaves_nothing(fetch, fault, message):
    with pytest.raises(InputError, match=message):
        fetch(tar(), **fault)
    assert files() == []


BAD_ARCHIVES = {
    "parent.tar.gz": (tar("../escaped"), "outside the target"),
    "parent.zip": (zipped("../escaped"), "outside the target"),
    "symbolic.tar.gz": (tar("link", tarfile.SYMTYPE, "../escaped"), "is a link"),
    "hard.tar.gz": (tar("link", tarfile.LNKTYPE, "../escaped"), "is a link"),
    "cut.tar.gz": (tar()[:-60], "damaged or cut short"),
    "cut.zip": (zipped("a.png")[:-60], "damaged or cut short"),
}


@pytest.mark.parametrize("name", BAD_ARCHIVES)
def test_bad_archives_are_refused(fetch, name):
    body, message = BAD_ARCHIVES[name]
    with pytest.raises(InputError, match=message):
        fetch(body, name)
    assert list(Path("raw").iterdir()) == []
