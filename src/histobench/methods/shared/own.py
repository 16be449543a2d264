"""Calling the function that a user's file offers as a model."""

import inspect
import sys
import traceback
from types import ModuleType
from typing import Any

from histobench.core.errors import InputError
from histobench.core.files import file_digest
from histobench.methods.shared.settings import OwnFile


def module_name(settings: OwnFile) -> str:
    """It follows from the file's bytes, so a stored copy of the file defines the same classes."""
    return f"model_{file_digest(settings.file)[:8]}"


def run_file(settings: OwnFile) -> ModuleType:
    module = ModuleType(module_name(settings))
    module.__file__ = str(settings.file)
    sys.modules[module.__name__] = module
    try:
        exec(compile(settings.file.read_bytes(), settings.file, "exec"), vars(module))
    except Exception as error:
        raise blame(settings, error) from None
    return module


def call_builder(settings: OwnFile, *arguments: Any, **offered: Any) -> Any:
    """The function gets each `offered` keyword for which it has a parameter."""
    builder = getattr(run_file(settings), settings.function, None)
    if not callable(builder):
        raise InputError(f"{settings.file}: has no function '{settings.function}'")
    try:
        wanted = inspect.signature(builder).parameters
        return builder(*arguments, **{name: value for name, value in offered.items() if name in wanted})
    except Exception as error:
        raise blame(settings, error) from None


def blame(settings: OwnFile, error: Exception) -> InputError:
    """A failure of the user's model, with its file and, where known, its line."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(settings.file)]
    message = f"{settings.file}{lines[-1] if lines else ''}: {type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError):
        message += ". A model is one file, and can import only installed packages"
    return InputError(message)
