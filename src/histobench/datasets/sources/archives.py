"""Unpacking tar and zip archives, whole or not at all, and never outside the target."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from gzip import BadGzipFile
from pathlib import Path, PureWindowsPath

from histobench.core.errors import InputError
from histobench.core.files import file_digest
from histobench.core.progress import progress
from histobench.core.store import WORK

_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, BadGzipFile, EOFError, zlib.error, lzma.LZMAError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and path.is_file()


def unpacked(archive: Path) -> Path:
    """The archive's files, in the study's work folder. An archive of the same content is unpacked once."""
    folder = WORK / "unpacked" / file_digest(archive)[:16]
    if not folder.exists():
        unpack(archive, folder)
    return folder


def unpack(archive: Path, target: Path) -> None:
    partial = target.with_name(f".partial-{target.name}")
    shutil.rmtree(partial, ignore_errors=True)  # left by a killed run
    partial.mkdir(parents=True)
    try:
        (_unzip if archive.suffix.lower() == ".zip" else _untar)(archive, partial)
        partial.rename(target)
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{archive}: the archive is damaged or cut short ({cause})") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _untar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        for member in progress(iter(tar), "unpack", unit="file"):
            plain = member.isfile() or member.isdir() or (member.islnk() and _stays_inside(member.linkname))
            _require_safe(archive, member.name, plain)
            tar.extract(member, folder, set_attrs=False, filter="data")


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        for member in progress(zipped.infolist(), "unpack", unit="file"):
            _require_safe(archive, member.filename, not stat.S_ISLNK(member.external_attr >> 16))
            try:
                zipped.extract(member, folder)
            except RuntimeError as error:  # a password, or a compression that Python lacks
                raise InputError(f"{archive}: unpack it yourself and name the folder ({error})") from None


def _require_safe(archive: Path, name: str, plain: bool) -> None:
    if not _stays_inside(name):
        raise InputError(f"{archive}: refused, because {name!r} would land outside the target folder")
    if not plain:
        raise InputError(f"{archive}: refused, because {name!r} is a link or a device, not a file")


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # splits at both kinds of slash
    return not path.anchor and ".." not in path.parts
