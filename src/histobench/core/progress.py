"""Progress of long stages, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], title: str, total: int | None = None, unit: str = "image") -> Iterable[T]:
    """A bar on a terminal; in a log, an update twice a minute."""
    pause = 0.2 if sys.stderr.isatty() else 30
    return tqdm(items, desc=title, total=total, unit=unit, mininterval=pause, maxinterval=60, delay=pause)
