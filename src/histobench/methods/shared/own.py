"""Calling the function that a user's file offers as a model."""

import runpy
import traceback
from typing import Any

from histobench.core.errors import InputError
from histobench.methods.shared.settings import OwnKeras, OwnSklearn


def call_builder(settings: OwnKeras | OwnSklearn, *arguments: Any) -> Any:
    try:
        names = runpy.run_path(str(settings.file))
        if callable(names.get(settings.function)):
            return names[settings.function](*arguments)
    except Exception as error:
        raise blame(settings, error) from None
    raise InputError(f"{settings.file}: has no function '{settings.function}'")


def blame(settings: OwnKeras | OwnSklearn, error: Exception) -> InputError:
    """A failure of the user's model, with its file and, where known, its line."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(settings.file)]
    message = f"{settings.file}{lines[-1] if lines else ''}: {type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError):
        message += ". A model is one file, and can import only installed packages"
    return InputError(message)
