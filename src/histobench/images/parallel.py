"""Per-image work on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

from histobench.core.machine import cores
from histobench.core.progress import progress

T = TypeVar("T")
R = TypeVar("R")

BATCH = 16


def map_images(function: Callable[[T], R], items: Sequence[T], title: str) -> list[R]:
    """Results in order; the first error ends the work. Codecs and hashes release the GIL, so threads do."""
    batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
    with ThreadPoolExecutor(cores()) as pool:
        results = pool.map(lambda batch: [function(item) for item in batch], batches)
        return list(progress(chain.from_iterable(results), title, total=len(items)))
