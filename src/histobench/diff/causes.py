"""What differs between two revisions of a study, and so might explain a change."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from histobench.core.errors import InputError
from histobench.core.formats import FORMAT
from histobench.evaluation.provenance import recorded_params
from histobench.study.format1 import Json
from histobench.study.params_file import parse_params
from histobench.study.revisions import Revision
from histobench.study.stored import StoredStudy

_ENVIRONMENT = {
    "versions": ("versions", "backend"),
    "hardware": ("device", "processor", "threads", "precision", "deterministic"),
}


def what_differs(before: StoredStudy, after: StoredStudy, code_files: list[str]) -> dict[str, list[str]]:
    """Lines for each kind of cause. Empty where nothing differs."""
    models = [model for model in after.models if model in before.models]
    recoded = [model for model in models if before.models[model].code != after.models[model].code]
    differs = {
        "params": _param_lines(before.params, after.params, before.format == after.format),
        "data": _hash_lines(before.hashes.data, after.hashes.data) + list(_altered_pixels(before, after)),
        "splits": _hash_lines(before.hashes.splits, after.hashes.splits),
        "inputs": list(dict.fromkeys(_input_lines(before, after, models))),
        "code": ([f"the training code of {_named(recoded, models)}"] if recoded else []) + code_files,
    }
    for kind, keys in _ENVIRONMENT.items():
        where = defaultdict(list)
        for model in models:
            old, new = (
                {key: study.models[model].environment.get(key) for key in keys} for study in (before, after)
            )
            for line in _lines(old, new):
                where[line.removeprefix("versions.")].append(model)
        scoring = _lines(getattr(before.provenance, kind), getattr(after.provenance, kind))
        differs[kind] = [f"{line} (training {_named(names, models)})" for line, names in where.items()]
        differs[kind] += [f"{line} (scoring)" for line in scoring if line not in where]
    return differs


def failed_runs(before: StoredStudy, after: StoredStudy) -> Iterator[str]:
    """A model near chance can collapse with no change in its scores beyond noise."""
    for model in (model for model in after.models if model in before.models):
        old, new = ([str(run.status) for run in study.models[model].runs] for study in (before, after))
        for status, name in (("one_class", "one-class"), ("diverged", "diverged")):
            if old.count(status) != new.count(status):
                shares = (f"{runs.count(status)}/{len(runs)}" for runs in (old, new))
                yield f"{name} runs of {model}: {' -> '.join(shares)}"


def params_not_run(side: Revision, study: StoredStudy) -> list[str]:
    """How params.yaml has changed since the results were made. Of several such files, the nearest counts."""
    found, alike = [], study.format == FORMAT  # an earlier format had other defaults
    unscored: Json = {"study": {}}
    for path, raw in side.params_files(str(study.folder)).items():
        try:
            current = recorded_params(parse_params(raw, path), defaults=alike)
            found.append(_param_lines(study.params | unscored, current | unscored, alike))
        except InputError as error:
            found.append([str(error)])
    return min(found, key=len, default=[])


def files_not_run(side: Revision, study: StoredStudy, changed: list[str]) -> dict[str, list[str]]:
    """Those of the `changed` files that differ from what a user's model read, and the models that read it."""
    readers = defaultdict(list)
    for params_file in side.params_files(str(study.folder)):
        for model in study.models.values():
            for name, was in model.reads.items():
                path = posixpath.normpath(params_file.parent / name)
                if path in changed and side.file_digest(path) not in (was, None):
                    readers[path].append(model.name)
    return readers


def _param_lines(before: Json, after: Json, alike: bool) -> list[str]:
    """Formats that are not `alike` record different settings, and only the shared ones can be compared."""
    return _lines(before, after) if alike else _lines(_known_to(after, before), _known_to(before, after))


def _known_to(other: Json, params: Json) -> Json:
    """`params` without the sections and settings that `other` lacks. Every model, task and the like stays."""

    def shared(theirs: Any, ours: Any) -> Any:
        both = isinstance(theirs, dict) and isinstance(ours, dict)
        return {key: value for key, value in ours.items() if key in theirs} if both else ours

    def section(theirs: Json, ours: Json) -> Json:
        named = (name for name, keys in ours.items() if isinstance(keys, dict) or name in theirs)
        return {name: shared(theirs.get(name), ours[name]) for name in named}

    return {name: section(other[name], each) for name, each in shared(other, params).items()}


def _altered_pixels(before: StoredStudy, after: StoredStudy) -> Iterator[str]:
    for name in (name for name in after.datasets if name in before.datasets):
        if before.hashes.data[name] != after.hashes.data[name]:
            old, new = (study.manifest(name).set_index("image")["pixel_hash"] for study in (before, after))
            old, new = old.align(new, join="inner")
            if altered := (old != new).sum():
                yield f"{name}: the pixels of {altered:,} of {len(new):,} images differ (paired by name)"


def _input_lines(before: StoredStudy, after: StoredStudy, models: list[str]) -> Iterator[str]:
    """What params.yaml does not show: the content of the user's files, and an encoder's revision."""
    for name, values in after.hashes.inputs.items():
        if before.hashes.inputs.get(name, values) != values:
            yield f"{name}: its features differ"
    for old, new in ((before.models[model], after.models[model]) for model in models):
        for dataset in (name for name in new.inputs if name in old.inputs and old.input == new.input):
            was, now = (each.inputs[dataset].get("revision") for each in (old, new))
            if was != now:
                yield f"{new.input}: the encoder's revision: {was} -> {now}"


def _named(some: list[str], models: list[str]) -> str:
    return "all models" if some == models else ", ".join(some)


def _hash_lines(before: dict[str, str], after: dict[str, str]) -> list[str]:
    old, new = ({name: each[:8] for name, each in side.items()} for side in (before, after))
    return _lines(old, new)


def _lines(before: Json, after: Json, prefix: str = "") -> list[str]:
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
