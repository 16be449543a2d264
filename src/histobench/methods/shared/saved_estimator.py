"""A fitted scikit-learn classifier on disk."""

import sys
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import skops.io

from histobench.core.errors import InputError, stored_file
from histobench.core.files import atomic
from histobench.methods.shared.own import module_name, run_file
from histobench.methods.shared.settings import Method, OwnFile

ESTIMATOR = "model.skops"
FORMAT_1_MODULE = "<run_path>"


def save_estimator(folder: Path, classifier: Any) -> None:
    with atomic(folder / ESTIMATOR) as partial:
        skops.io.dump(classifier, partial)


def own_types(folder: Path, settings: Method) -> list[str]:
    """The stored classes and functions that the user's file defines."""
    if not isinstance(settings, OwnFile):
        return []
    modules = (module_name(settings), FORMAT_1_MODULE)
    return [name for name in _unlisted(folder / ESTIMATOR) if name.partition(".")[0] in modules]


def load_estimator(folder: Path, settings: Method) -> Any:
    """Load the types that skops trusts, scikit-learn's and those of the user's file, and refuse any other."""
    path, own = folder / ESTIMATOR, own_types(folder, settings)
    unlisted = _unlisted(path)
    if foreign := [name for name in unlisted if not name.startswith("sklearn.") and name not in own]:
        raise InputError(
            f"{path}: holds {', '.join(foreign)}, and histobench loads only scikit-learn's types and the "
            "model's own. One from an installed package that you trust loads with "
            "skops.io.load(file, trusted=[...])"
        )
    if own and isinstance(settings, OwnFile):
        module = sys.modules[FORMAT_1_MODULE] = run_file(settings)
        if hidden := [name for name in (name.partition(".")[2] for name in own) if not hasattr(module, name)]:
            raise InputError(
                f"{path}: needs {', '.join(hidden)}. Define it by name at the top level of the model's "
                "file, and train again"
            )
    return skops.io.load(path, trusted=unlisted)


def _unlisted(path: Path) -> list[str]:
    with stored_file(path, BadZipFile, KeyError):
        return skops.io.get_untrusted_types(file=path)
