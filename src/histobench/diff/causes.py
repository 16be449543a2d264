"""What differs between two study.json files, and so might explain a change."""

import json
from collections import defaultdict
from typing import Any

_ENVIRONMENT = {
    "versions": ("versions", "backend"),
    "hardware": ("device", "processor", "threads", "precision", "deterministic"),
}


def what_differs(
    before: dict[str, Any], after: dict[str, Any], code_files: list[str]
) -> dict[str, list[str]]:
    """Lines for each of params, data, splits, code, versions and hardware. Empty where nothing differs."""
    models = [model for model in after["models"] if model in before["models"]]
    recoded = [model for model in models if before["models"][model]["code"] != after["models"][model]["code"]]
    differs = {"params": _lines(before["params"], after["params"])}
    for kind in ("data", "splits"):
        old, new = (
            {name: each[:8] for name, each in side["hashes"][kind].items()} for side in (before, after)
        )
        differs[kind] = _lines(old, new)
    differs["code"] = ([f"the training code of {_named(recoded, models)}"] if recoded else []) + code_files
    for kind, keys in _ENVIRONMENT.items():
        where = defaultdict(list)
        for model in models:
            old, new = (_environment(side["models"][model], keys) for side in (before, after))
            for line in _lines(old, new):
                where[line.removeprefix("versions.")].append(model)
        scoring = _lines(before["provenance"][kind], after["provenance"][kind])
        differs[kind] = [f"{line} (training {_named(names, models)})" for line, names in where.items()]
        differs[kind] += [f"{line} (scoring)" for line in scoring if line not in where]
    return differs


def changed_params(recorded: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """The study's name and note decide no score."""
    return _lines(recorded | {"study": None}, current | {"study": None})


def _environment(model: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: (model["environment"] or {}).get(key) for key in keys}


def _named(some: list[str], models: list[str]) -> str:
    return "all models" if some == models else ", ".join(some)


def _lines(before: dict[str, Any], after: dict[str, Any], prefix: str = "") -> list[str]:
    lines = []
    for key in after | before:
        old, new = before.get(key), after.get(key)
        if key not in before or key not in after:
            lines.append(f"{prefix}{key}: {'added' if key in after else 'removed'}")
        elif isinstance(old, dict) and isinstance(new, dict):
            lines += _lines(old, new, f"{prefix}{key}.")
        elif old != new:
            lines.append(f"{prefix}{key}: {_shown(old)} -> {_shown(new)}")
    return lines


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
