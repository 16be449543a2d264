"""What decides a model's runs, besides its settings and data: code, libraries and the user's files."""

from contextlib import suppress
from typing import Any

from histobench.core import code
from histobench.core.files import digest, file_digest
from histobench.core.libraries import library_versions
from histobench.methods.shared.settings import Method, OwnFile
from histobench.training.own_files import named_files
from histobench.training.runtime import BACKENDS, backend_name


def method_code(settings: Method) -> str:
    """A fingerprint of the code that trains, the user's file included."""
    own = file_digest(settings.file) if isinstance(settings, OwnFile) else None
    return digest(code.fingerprint(*_modules(settings)), own)[:16]


def method_sources(settings: Method) -> dict[str, Any]:
    imported = code.libraries(*_modules(settings))
    files = {}
    if isinstance(settings, OwnFile):
        files = named_files(settings.file)
        with suppress(SyntaxError):  # training reports it, with its line
            imported |= {name.partition(".")[0] for name in code.read_code(settings.file).imports}
    if "keras" in imported:
        imported = imported - set(BACKENDS) | {backend_name()}
    return {"libraries": library_versions(imported - {"histobench"}), "files": files}


def _modules(settings: Method) -> tuple[str, ...]:
    return type(settings).__module__, f"histobench.training.{settings.family}", "histobench.training.fitting"
