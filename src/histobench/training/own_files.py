"""The data files that a user's model reads, so that a change of one retrains it."""

import ast
import inspect
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from histobench.core.code import SOURCES
from histobench.core.files import file_digest
from histobench.core.store import WORK

Digests = dict[str, str | None]  # by path from the study's folder; None for a file that is gone

_INSTALLED = (sys.prefix, sys.base_prefix, "/proc", "/sys")
_watching = threading.local()


def named_files(source: Path) -> Digests:
    """Files whose paths the source spells out. This finds those that a C library opens, too."""
    paths = []
    with suppress(SyntaxError):  # training reports it, with its line
        constants = (node for node in ast.walk(ast.parse(source.read_bytes())) if type(node) is ast.Constant)
        texts = [node.value for node in constants if isinstance(node.value, str)]
        paths = [os.path.join(folder, text) for text in texts for folder in ("", source.parent)]  # noqa: PTH118
    return digests(filter(os.path.isfile, paths))


@contextmanager
def opened_by(source: Path, study: Path) -> Iterator[set[str]]:
    """Collect the files that the code in `source` opens for reading during the block."""
    _install_hook()
    _watching.source, _watching.opened = str(source), set()
    try:
        yield _watching.opened
    finally:
        _watching.source = None
    # Modules of the user's that lie beside the file.
    files = (
        vars(module).get("__file__") for module in list(sys.modules.values()) if inspect.ismodule(module)
    )
    beside = (Path(file).absolute() for file in files if isinstance(file, str))
    _watching.opened |= {str(path) for path in beside if _is_users_module(path, source, study)}


def _is_users_module(path: Path, source: Path, study: Path) -> bool:
    others = (*map(Path, _INSTALLED), SOURCES / "histobench", study / "stages", study / WORK)
    return any(map(path.is_relative_to, (study, source.parent))) and not any(map(path.is_relative_to, others))


def digests(paths: Iterable[str], study: Path = Path()) -> Digests:
    files = {os.path.relpath(study / path, study): study / path for path in paths}
    return {name: file_digest(file) if file.is_file() else None for name, file in sorted(files.items())}


def changed(recorded: Digests, study: Path = Path()) -> Digests:
    return {path: now for path, now in digests(recorded, study).items() if now != recorded[path]}


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not getattr(_watching, "source", None) or isinstance(arguments[0], int):
        return
    path = Path(os.fsdecode(arguments[0])).absolute()
    if arguments[2] & (os.O_WRONLY | os.O_RDWR) or any(map(path.is_relative_to, _INSTALLED)):
        return
    frame: Any = sys._getframe(1)
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_code.co_filename == _watching.source:
            if path.is_file():
                _watching.opened.add(str(path))
            return
        frame = frame.f_back
