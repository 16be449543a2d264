"""Unpacking tar and zip archives, never outside the target."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile
from pathlib import Path, PureWindowsPath
from typing import IO

from histobench.core.errors import InputError
from histobench.core.files import file_digest
from histobench.core.progress import progress
from histobench.core.store import WORK

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, BadGzipFile, EOFError, zlib.error, lzma.LZMAError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES) and path.is_file()


def unpacked(archive: Path) -> Path:
    """The archive's files, in the study's work folder. An archive of the same content is unpacked once."""
    folder = WORK / "unpacked" / file_digest(archive)[:16]
    if not folder.exists():
        partial = folder.with_name(f".partial-{folder.name}")
        shutil.rmtree(partial, ignore_errors=True)  # left by a killed run
        partial.mkdir(parents=True)
        try:
            unpack(archive, partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return folder


def unpack(archive: Path, folder: Path, left_empty: tuple[str, ...] = ()) -> None:
    """Into an empty folder. Only plain files are made, so no link can lead a later one elsewhere."""
    with archive.open("rb") as start:
        is_zip = archive.suffix.lower() == ".zip" or start.read(4) == b"PK\x03\x04"  # a link has any name
    files = _zipped(archive) if is_zip else _tarred(archive, folder)
    try:
        for name, content in files:
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                if not name.lower().endswith(left_empty):
                    shutil.copyfileobj(content, file)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{archive}: the archive is damaged or cut short ({cause})") from None


def _tarred(archive: Path, folder: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """`TarFile.extract` is safe only with a filter, which Python has since 3.11.4."""
    with tarfile.open(archive) as tar:
        for member in progress(iter(tar), "unpack", unit="file"):
            plain = member.isfile() or member.isdir() or (member.islnk() and _stays_inside(member.linkname))
            _require_safe(archive, member.name, plain)
            if member.islnk():  # from the unpacked file: seeking back would decompress the archive again
                if not (folder / member.linkname).is_file():
                    raise tarfile.ReadError(f"{member.name!r} is a link to a file that it lacks")
                if Path(member.linkname) != Path(member.name):
                    with (folder / member.linkname).open("rb") as linked:
                        yield member.name, linked
            elif content := tar.extractfile(member):
                yield member.name, content
        # tarfile takes a lost or damaged header for the end, and gzip checks its sum only at the very end.
        rest = iter(lambda: tar.fileobj.read(2**20), b"")
        if any(chunk.strip(b"\0") for chunk in rest) or tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE:
            raise tarfile.ReadError("it does not end as a tar archive does")


def _zipped(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(archive) as zipped:
        for member in progress(zipped.infolist(), "unpack", unit="file"):
            _require_safe(archive, member.filename, not stat.S_ISLNK(member.external_attr >> 16))
            name = member.filename.replace("\\", "/")  # as some Windows programs write them
            if name.endswith("/"):
                continue
            try:
                content = zipped.open(member)
            except RuntimeError as error:  # a password, or a compression that Python lacks
                raise InputError(f"{archive}: unpack it yourself and name the folder ({error})") from None
            with content:
                yield name, content


def _require_safe(archive: Path, name: str, plain: bool) -> None:
    if not _stays_inside(name):
        raise InputError(f"{archive}: refused, because {name!r} would land outside the target folder")
    if not plain:
        raise InputError(f"{archive}: refused, because {name!r} is a link or a device, not a file")


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # splits at both kinds of slash
    return not path.anchor and ".." not in path.parts
