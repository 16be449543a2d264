"""Where a data set's files are."""

from pathlib import Path

from histobench.core.errors import InputError
from histobench.datasets.settings import Dataset
from histobench.datasets.sources.archives import is_archive, unpacked
from histobench.study.params import ListedDataset


def dataset_folder(dataset: Dataset | ListedDataset) -> Path:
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
