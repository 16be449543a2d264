"""Reading params.yaml, with errors that name the key."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from histobench.core.errors import InputError
from histobench.core.sections import Section
from histobench.datasets.settings import Dataset
from histobench.methods.shared.settings import Method
from histobench.study.params import Params

PARAMS_FILE = Path("params.yaml")


def load_params(path: Path = PARAMS_FILE) -> Params:
    try:
        # YAML 1.2, as DVC reads it: `1e-05` is a number and a repeated key is an error.
        raw = YAML(typ="safe", pure=True).load(path)
    except FileNotFoundError:
        raise InputError(f"{path}: not found. Run this in a study's folder") from None
    except YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    return parse_params(raw, path)


def parse_params(raw: Any, path: Path = PARAMS_FILE) -> Params:
    if not isinstance(raw, dict):
        raise InputError(f"{path}: holds no params")
    try:
        return Params.model_validate(_with_defaults(raw, path))
    except ValidationError as error:
        faults = error.errors()
        # A misspelt key is also a missing one; the spelling is the cause.
        fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
        raise InputError(f"{path}: {_describe(fault, raw)}") from None


def _with_defaults(raw: dict[str, Any], path: Path) -> dict[str, Any]:
    """Lay each model's own keys over `defaults.<kind>`."""
    merged = dict(raw)
    try:
        defaults = {kind: dict(keys) for kind, keys in merged.pop("defaults", {}).items()}
        for section in ("models", "own_models"):
            models = merged.get(section, {}).items()
            merged[section] = {name: defaults.get(keys.get("kind"), {}) | keys for name, keys in models}
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{path}: defaults, models and own_models each map names to settings; write {{}} for none"
        ) from None
    for kind in defaults:
        if kind not in Method.kinds():
            kinds = ", ".join(Method.kinds())
            raise InputError(f"{path}: unknown param 'defaults.{kind}'; the kinds are {kinds}")
    return merged


def _describe(fault: Mapping[str, Any], raw: dict[str, Any]) -> str:
    keys = [str(key) for key in fault["loc"]]
    if len(keys) > 2 and keys[0] == "protocols" and keys[2] != "[key]":
        del keys[2]  # pydantic puts a protocol's kind in the location
    elif len(keys) > 2 and keys[0] in ("models", "own_models") and keys[1] in raw[keys[0]]:
        own = raw[keys[0]][keys[1]]
        if keys[2] in raw.get("defaults", {}).get(own.get("kind"), {}) and keys[2] not in own:
            keys[:2] = ["defaults", own["kind"]]
    where = ".".join(keys)
    if fault["type"] == "extra_forbidden":
        nearest = get_close_matches(keys[-1].lower(), _known_keys(), n=1, cutoff=0)[0]
        hint = "it belongs in another section" if nearest == keys[-1] else f"did you mean '{nearest}'?"
        return f"unknown param '{where}'; {hint}"
    if fault["type"] == "missing":
        return f"'{where}' is missing"
    message = fault["msg"].removeprefix("Value error, ")
    return f"{where}: {message} (found {fault['input']!r})" if where else message


def _known_keys() -> list[str]:
    for base in (Dataset, Method):
        for kind in base.kinds():
            base.named(kind)
    sections, keys = [Section], {"defaults", "positive", "negative"}
    while sections:
        section = sections.pop()
        sections += section.__subclasses__()
        keys |= set(section.model_fields)
    return sorted(keys)
