"""Fingerprints of what code does. Comments, docstrings and layout do not count."""

import ast
from functools import cache
from pathlib import Path
from typing import NamedTuple

from histobench.core.files import digest, file_digest

SOURCES = Path(__file__).parent.parent.parent
# These word messages, schedule work and write files, so no edit of them changes a result.
_PLUMBING = ("code", "errors", "forced", "libraries", "machine", "owned", "processes", "progress", "store")
PLUMBING = {f"histobench.core.{name}" for name in _PLUMBING}
DATA_SUFFIXES = (".css", ".html", ".js", ".md", ".mplstyle", ".yaml")


class Module(NamedTuple):
    fingerprint: str
    imports: frozenset[str]


def fingerprint(*modules: str) -> str:
    """Of these modules and all of ours that they import."""
    return digest([_module(name).fingerprint for name in _reached(modules)])[:16]


def libraries(*modules: str) -> set[str]:
    """The top-level names that these modules import, directly or through ours."""
    imported = {name for module in _reached(modules) for name in _module(module).imports}
    return {name.partition(".")[0] for name in imported} - {"histobench"}


def data_files(*modules: str) -> list[str]:
    """Digests of the templates and other data in the packages that these modules reach."""
    packages = {SOURCES.joinpath(*name.split(".")[:2]) for name in _reached(modules)}
    files = (path for package in packages for path in package.rglob("*") if path.is_file())
    return sorted(file_digest(path) for path in files if path.suffix in DATA_SUFFIXES)


def read_code(path: Path) -> Module:
    return _parsed(path.read_bytes())


@cache
def _parsed(source: bytes) -> Module:
    imports: set[str] = set()
    return Module(digest(_plain(ast.parse(source), imports)), frozenset(imports))


def _plain(node: object, imports: set[str]) -> object:
    """A tree as lists, whose imports are added to `imports`.

    Without its empty fields, it is the same in every version of Python.
    """
    if isinstance(node, list):
        return [_plain(item, imports) for item in node if not _does_nothing(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Import):
        imports |= {alias.name for alias in node.names}
    elif isinstance(node, ast.ImportFrom) and node.module:
        imports |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    fields = [(name, value) for name, value in ast.iter_fields(node) if value is not None and value != []]
    return [type(node).__name__, *([name, _plain(value, imports)] for name, value in fields)]


def _does_nothing(node: object) -> bool:
    """A docstring, or imports for the type checker."""
    if isinstance(node, ast.If):
        return getattr(node.test, "id", "") == "TYPE_CHECKING" and not node.orelse
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _reached(modules: tuple[str, ...]) -> list[str]:
    reached: set[str] = set()
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name.startswith("histobench.") and name not in reached | PLUMBING and _file(name).exists():
            reached.add(name)
            waiting += _module(name).imports
    return sorted(reached)


@cache
def _module(name: str) -> Module:
    return read_code(_file(name))


def _file(module: str) -> Path:
    return SOURCES.joinpath(*module.split(".")).with_suffix(".py")
