"""Re-run, compare and audit histopathology classifiers. docs/python.md shows these functions at work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from histobench.auditing.api import audit
    from histobench.core.errors import InputError
    from histobench.foreign.predictions.api import score
    from histobench.foreign.splits.api import check_split
    from histobench.study.loading import load

__version__ = "0.2.0"
__all__ = ["InputError", "__version__", "audit", "check_split", "load", "score"]

# Imported on first use, so that the command starts at once.
_MODULES = {
    "InputError": "core.errors",
    "audit": "auditing.api",
    "check_split": "foreign.splits.api",
    "load": "study.loading",
    "score": "foreign.predictions.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'histobench' has no attribute '{name}'")
    return getattr(import_module(f"histobench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
