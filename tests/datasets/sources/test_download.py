import hashlib
import io
import json
import random
import shutil
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from histobench.core.errors import InputError
from histobench.datasets.sources.download import download
from histobench.datasets.sources.places import as_folder, previewed
from histobench.datasets.sources.settings import Download

CONTENT = random.Random(0).randbytes(100_000)
OUT = Path("raw/out")


def tar(name="set/a.png", kind=tarfile.REGTYPE, link="", before=(), mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for each in [*before, name]:
            member = tarfile.TarInfo(each)
            if each == name:
                member.type, member.linkname = kind, link
            member.size = len(CONTENT) if member.isfile() else 0
            archive.addfile(member, io.BytesIO(CONTENT))
    return buffer.getvalue()


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, CONTENT)
    return buffer.getvalue()


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Download `body` from a loopback server, whose first answers break off after `cuts` bytes each.

    `fetch.sent` is all that the server has sent.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("histobench.datasets.sources.transfer.PAUSE_SECONDS", 0)

    def serve_and_download(body, name="set.tar.gz", cuts=(), status=200, sha256=None, ranges=True):
        lengths = iter(cuts)

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if ranges else 0
                rest = body[start:]
                self.send_response(status if not start else 206 if rest else 416)
                if start and rest:
                    self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
                self.send_header("Content-Length", str(len(rest)))
                self.end_headers()
                part = rest[: next(lengths, None)]
                serve_and_download.sent += part
                self.wfile.write(part)

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            try:
                return download(
                    Download(
                        url=url, sha256=sha256 or hashlib.sha256(body).hexdigest(), path=OUT, copy="copy"
                    )
                )
            finally:
                server.shutdown()

    serve_and_download.sent = b""
    return serve_and_download


def files():
    """All but histobench's records."""
    found = (path for path in Path().rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in found if not path.name.startswith(".histobench-"))


def write(name, content):
    (OUT / name).parent.mkdir(parents=True, exist_ok=True)
    (OUT / name).write_bytes(content)


@pytest.mark.parametrize(
    ("body", "name"), [(tar(), "set.tar.gz"), (zipped("set/a.png"), "a sét.zip")], ids="tz"
)
def test_a_download_cut_three_times_fetches_no_byte_twice(fetch, body, name):
    fetch(body, name, cuts=[1, 40_000, 777])
    assert fetch.sent == body
    assert files() == ["raw/out/set/a.png"]
    assert Path("raw/out/set/a.png").read_bytes() == CONTENT


def test_the_next_run_goes_on_where_one_gave_up(fetch):
    body = tar()
    with pytest.raises(InputError, match=r"broke off.*from the 5,000 bytes"):
        fetch(body, cuts=[5000, 0, 0, 0])
    assert not OUT.exists()
    fetch(body)
    assert fetch.sent == body
    assert files() == ["raw/out/set/a.png"]


def test_a_server_that_cannot_resume_sends_the_whole_file_again(fetch):
    fetch(tar(), cuts=[5000], ranges=False)
    assert Path("raw/out/set/a.png").read_bytes() == CONTENT


@pytest.mark.parametrize(("body", "name"), [(tar(), "set.tar.gz"), (CONTENT, "Folds.csv")], ids="tp")
def test_a_complete_download_fetches_nothing(fetch, body, name):
    assert fetch(body, name)
    shutil.rmtree(".work")
    assert not fetch(body, name)
    assert fetch.sent == body


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(CONTENT[::-1])])
def test_a_spoilt_download_is_mended(fetch, spoil):
    body = tar()
    fetch(body)
    spoil(OUT / "set/a.png")
    assert fetch(body)
    assert (OUT / "set/a.png").read_bytes() == CONTENT


def test_stale_files_go_and_the_users_stay(fetch):
    write("notes.txt", b"mine")
    write("copy.png", CONTENT)
    fetch(zipped("old/a.png", "copy.png"), "set.zip")
    write("later.txt", b"mine")
    fetch(zipped("new/a.png"), "set.zip")
    assert files() == [f"raw/out/{name}" for name in ("copy.png", "later.txt", "new/a.png", "notes.txt")]


def test_a_users_file_of_the_same_name_is_not_replaced(fetch):
    write("set/a.png", b"mine")
    body = tar()
    with pytest.raises(InputError, match=r"a\.png: .*replaces nothing"):
        fetch(body)
    assert (OUT / "set/a.png").read_bytes() == b"mine"
    (OUT / "set/a.png").unlink()
    fetch(body)
    assert fetch.sent == body


def test_a_plain_file_replaces_only_an_earlier_download(fetch):
    fetch(b"earlier", "Folds.csv")
    fetch(CONTENT, "Folds.csv")
    assert OUT.read_bytes() == CONTENT
    OUT.write_bytes(b"mine")
    for body, name in [(b"other", "Folds.csv"), (tar(), "set.tar.gz")]:
        with pytest.raises(InputError, match="replaces nothing"):
            fetch(body, name)
    assert OUT.read_bytes() == b"mine"


@pytest.mark.parametrize("files_locked", [1, 2])
def test_a_download_of_version_0_1_is_fetched_again_only_if_incomplete(fetch, files_locked):
    body = tar()
    write("set/a.png", CONTENT)
    stage = {
        "params": {"params.yaml": {"downloads.set": {"sha256": hashlib.sha256(body).hexdigest()}}},
        "outs": [{"path": "raw/out", "size": len(CONTENT) * files_locked, "nfiles": files_locked}],
    }
    Path("dvc.lock").write_text(json.dumps({"stages": {"download@set": stage}}))
    fetch(body)
    assert fetch.sent == (b"" if files_locked == 1 else body)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"cuts": [0, 0, 0]}, "broke off"),
        ({"sha256": "a" * 64}, "checksum"),
        ({"status": 404}, "HTTP 404"),
        ({"status": 503}, "503"),
    ],
)
def test_a_failed_download_leaves_nothing(fetch, fault, message):
    with pytest.raises(InputError, match=message):
        fetch(tar(), **fault)
    assert not OUT.exists()
    assert not any(Path(name).stat().st_size for name in files())


@pytest.mark.parametrize("own", ["mine", "mine.zip"])
def test_the_users_copy_stands_in_for_the_address(fetch, own):
    body = zipped("set/a.png")
    Path("mine.zip").write_bytes(body)
    shutil.unpack_archive("mine.zip", "mine")
    Path("copy").symlink_to(own)
    fetch(body, "set.zip")
    assert fetch.sent == b""
    assert (OUT / "set/a.png").read_bytes() == Path("mine/set/a.png").read_bytes() == CONTENT
    assert Path("mine.zip").read_bytes() == body


@pytest.mark.parametrize(
    ("own", "message"), [("other.zip", "checksum"), ("absent", "does not exist"), (".", "inside this copy")]
)
def test_a_wrong_copy_is_refused(fetch, own, message):
    Path("other.zip").write_bytes(zipped("other.png"))
    Path("copy").symlink_to(own)
    with pytest.raises(InputError, match=message):
        fetch(zipped("set/a.png"), "set.zip")
    assert fetch.sent == b""
    assert not OUT.exists()


def test_tar_files_unpack_without_the_filter_of_newer_pythons(fetch, monkeypatch):
    for method in ("extract", "extractall"):
        monkeypatch.delattr(tarfile.TarFile, method)
    fetch(tar("set/b.png", tarfile.LNKTYPE, "./set/a.png", before=["./set/a.png"]))
    assert [(OUT / "set" / name).read_bytes() for name in ("a.png", "b.png")] == [CONTENT] * 2


def test_a_preview_leaves_nothing_behind(fetch):
    Path("set.zip").write_bytes(zipped("a\\b.png", "labels.csv"))
    with previewed(Path("set.zip")) as folder:
        assert (folder / "a/b.png").is_file()
        assert (folder / "labels.csv").read_bytes() == CONTENT
    assert not folder.exists()
    assert list(Path().iterdir()) == [Path("set.zip")]
    assert (as_folder(Path("set.zip")) / "a/b.png").read_bytes() == CONTENT


BAD_ARCHIVES = {
    "parent.tar.gz": (tar("../escaped"), "outside the target"),
    "parent.zip": (zipped("../escaped"), "outside the target"),
    "symbolic.tar.gz": (tar("link", tarfile.SYMTYPE, "../escaped"), "is a link"),
    "hard.tar.gz": (tar("link", tarfile.LNKTYPE, "../escaped"), "is a link"),
    "absent.tar.gz": (tar("link", tarfile.LNKTYPE, "absent"), "damaged or cut short"),
    "between.tar": (tar(before=["first"], mode="w")[:100_864], "damaged or cut short"),
    "cut.tar.gz": (tar()[:-60], "damaged or cut short"),
    "cut.zip": (zipped("a.png")[:-60], "damaged or cut short"),
}


@pytest.mark.parametrize("name", BAD_ARCHIVES)
def test_bad_archives_are_refused(fetch, name):
    body, message = BAD_ARCHIVES[name]
    with pytest.raises(InputError, match=message):
        fetch(body, name)
    assert list(Path("raw").iterdir()) == []
