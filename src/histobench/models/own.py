"""Calling the function that a user's file offers as a model."""

import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from histobench.core.errors import InputError
from histobench.core.model_params import OwnKeras, OwnSklearn


def call_builder(settings: OwnKeras | OwnSklearn, *arguments: Any) -> Any:
    if not settings.file.is_file():
        raise InputError(f"{settings.file}: no such file")
    with blamed_on(settings):
        names = runpy.run_path(str(settings.file))
        if not callable(names.get(settings.function)):
            raise InputError(f"{settings.file}: has no function '{settings.function}'")
        return names[settings.function](*arguments)


@contextmanager
def blamed_on(settings: OwnKeras | OwnSklearn) -> Iterator[None]:
    """Report a failure of the user's model with its file and, where known, its line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(settings.file)]
        where = f"{settings.file}{lines[-1] if lines else ''}"
        raise InputError(f"{where}: {type(error).__name__}: {error}") from None
