"""Which runs a model has."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import digest, file_digest
from histobench.core.store import WORK, features_file
from histobench.methods.shared.settings import Method, OwnFile
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.training.identity import method_code, method_sources
from histobench.training.job import Job, Part, Run


def plan_jobs(params: Params, model: str, settings: Method | None = None) -> list[Job]:
    """Every run of a model, in the order of the params. `settings` serves a model that they do not name."""
    settings = settings or params.trained_models[model]
    if isinstance(settings, OwnFile):
        settings = settings.model_copy(update={"file": settings.file.absolute()})
    training, code, sources = params.training, method_code(settings), method_sources(settings)
    content = cache(file_digest)
    jobs = []
    for task, protocol, repeat, fold, parts in _splits(params, settings):
        for seed in range(training.seeds if settings.seeded else 1):
            job = Job(
                model,
                Run(task, protocol, repeat, fold, seed),
                settings,
                training,
                classes=len(params.tasks[task].classes),
                parts=parts,
                work=(WORK / "runs" / model).absolute(),
                is_picture=params.input(settings.input, params.tasks[task].dataset).is_picture,
                keep_weights=training.keep_weights == "all" or repeat == fold == seed == 0,
                compute=params.compute,
                code=code,
                sources=digest(sources, [content(parts[name].file) for name in ("train", "test")]),
            )
            jobs.append(job)
    if not jobs:
        raise InputError(f"params.yaml: none of the protocols of '{model}' applies to any of its tasks")
    return jobs


def _splits(params: Params, settings: Method) -> Iterator[tuple[str, str, int, int, dict[str, Part]]]:
    results = Results(params.paths.results)
    splits = {name: results.split(name) for name in settings.protocols or params.protocol_names}
    for task in settings.tasks or params.tasks:
        for protocol, table in splits.items():
            members = table[table["task"] == task]
            if (repeats := params.repeats(settings, protocol)) is not None:
                members = members[members["repeat"] < repeats]
            parts: dict[tuple[int, int], dict[str, Part]] = {}
            for name, rows in members.groupby("part"):
                dataset = (
                    params.test_dataset(task, protocol) if name == "test" else params.tasks[task].dataset
                )
                _require_same_input(params, settings.input, params.tasks[task].dataset, dataset)
                rows = rows.join(_images(params, task, protocol, dataset), on="image")
                if rows["row"].isna().any():
                    file = results.split_file(protocol)
                    raise InputError(f"{file}: older than the manifest. Run `dvc repro`")
                file = features_file(settings.input, dataset).absolute()
                for (repeat, fold), part in rows.sort_values("row").groupby(["repeat", "fold"]):
                    row, target, unit = part[["row", "target", "unit"]].to_numpy(np.int64).T
                    parts.setdefault((int(repeat), int(fold)), {})[name] = Part(row, target, unit, file)
            yield from ((task, protocol, *place, parts[place]) for place in sorted(parts))


def _require_same_input(params: Params, name: str, trained: str, tested: str) -> None:
    if tested != trained and params.input(name, tested) != params.input(name, trained):
        raise InputError(
            f"params.yaml: a model of input '{name}' trains on '{trained}' and is tested on '{tested}', so "
            "give both data sets the same image_size"
        )


def _images(params: Params, task: str, protocol: str, dataset: str) -> pd.DataFrame:
    """By name: each image's feature row, class, and the unit that inner folds keep whole."""
    images = Results(params.paths.results).task_images(task, params.tasks[task], dataset)
    unit = images["copy_of"].fillna(images["image"])
    if getattr(params.all_protocols[protocol], "by", None) != "image":
        unit = images["group"].fillna(unit)
    columns = {"row": images.index, "target": images["target"].to_numpy(), "unit": pd.factorize(unit)[0]}
    return pd.DataFrame(columns, index=images["image"])
