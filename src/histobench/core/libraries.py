"""The versions of the libraries that can change a result."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata

# These validate, schedule and print.
_INERT = {
    "dask", "dask_jobqueue", "distributed", "psutil", "pydantic", "rich", "ruamel", "threadpoolctl", "tqdm",
    "typer",
}  # fmt: skip
_DISTRIBUTIONS = {"cv2": "opencv-python-headless", "PIL": "pillow", "sklearn": "scikit-learn"}


def library_versions(imported: Iterable[str]) -> dict[str, str | None]:
    """By the names that code imports. None where one is not installed."""
    return {name: _version(name) for name in sorted(set(imported) - _INERT - sys.stdlib_module_names)}


@cache
def _version(name: str) -> str | None:
    # The table spares the usual names a search of every installed package's files.
    found = [*metadata.distributions(name=_DISTRIBUTIONS.get(name, name))]
    found = found or [metadata.distribution(each) for each in _providers().get(name, [])]
    return found[0].version if found else None


_providers = cache(metadata.packages_distributions)
