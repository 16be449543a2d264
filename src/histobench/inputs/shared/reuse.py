"""Work that several inputs of one image have in common is done once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_results: ContextVar[dict[Hashable, tuple[object, Any]] | None] = ContextVar("results", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def once(function: Callable[..., T], image: object, *settings: Hashable) -> T:
    """`function(image, *settings)`. Within `reusing`, an equal call gives the earlier result."""
    results = _results.get()
    if results is None:
        return function(image, *settings)
    call = (function, id(image), settings)
    if call not in results:
        results[call] = image, function(image, *settings)  # holding the image keeps its id its own
    return results[call][1]
