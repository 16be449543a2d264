"""Where a data set's files are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from histobench.core.errors import InputError
from histobench.datasets.settings import Dataset
from histobench.datasets.sources.archives import is_archive, unpack, unpacked
from histobench.images.files import SUFFIXES


def dataset_folder(dataset: Dataset) -> Path:
    """The folder that the manifest's paths are relative to."""
    return as_folder(dataset.path)


def as_folder(path: Path) -> Path:
    """A folder itself, or an archive's unpacked files."""
    if path.is_dir():
        return path
    if is_archive(path):
        return unpacked(path)
    if path.exists():
        raise InputError(f"{path}: is neither a folder nor a tar or zip archive")
    hint = ". Write the path in full: DVC does not expand ~" if str(path).startswith("~") else ""
    raise InputError(f"{path}: no such folder or archive{hint}")


@contextmanager
def previewed(path: Path) -> Iterator[Path]:
    """`as_folder` for a look at names and tables. It leaves nothing behind. An archive's images are empty."""
    if not is_archive(path):
        yield as_folder(path)
        return
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, path.name)
        folder.mkdir()
        unpack(path, folder, left_empty=SUFFIXES)
        yield folder
