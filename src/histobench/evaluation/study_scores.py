"""A study's scores.json and metrics.json. docs/reference/statistics.md gives the formats."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formats import FORMAT
from histobench.core.progress import progress
from histobench.datasets.splitting.settings import KFold
from histobench.evaluation import study_comparisons as comparisons
from histobench.scoring.intervals import mean_over_splits, stored, summarise
from histobench.scoring.paired import PLACE, PRIMARY, fingerprints
from histobench.scoring.resampling import Resampled, resample
from histobench.study.params import Params
from histobench.study.predictions import predictions_by_test_set
from histobench.study.results import Results

WORST_GROUPS = 100  # the most that a model's errors are listed for


@dataclass(frozen=True)
class Benchmark:
    """One task under one protocol."""

    images: pd.DataFrame  # the task's rows of the manifest, by image
    majority: pd.DataFrame  # a prediction of each test image: the larger class of its training part
    tested: np.ndarray  # their fingerprints


def score_study(params: Params) -> dict[str, Any]:
    results = Results(params.paths.results)
    benchmarks = _benchmarks(params, results)
    scores, comparable = _score_models(params, results, benchmarks)
    majority: dict[str, dict[str, Any]] = defaultdict(dict)
    test_sets: dict[str, dict[str, Any]] = defaultdict(dict)
    networks = []
    for (task, protocol), benchmark in benchmarks.items():
        rows, rivals = benchmark.majority, comparable[task, protocol]
        scored = resample(rows, params.scoring.resamples, params.scoring.seed)
        majority[task][protocol] = summarise(rows, scored, probabilities=False)
        best, marks = comparisons.against_best(rivals)
        for model, mark in marks.items():
            scores[model][task][protocol]["against_best"] = mark
        unit = results.dataset(params.tasks[task].dataset)["unit"]
        test_sets[task][protocol] = {"unit": unit or "image", "best": best, **_sizes(benchmark)}
        pairs = comparisons.networks_against_classical(rivals, params.trained_models)
        networks += [{"task": task, "protocol": protocol, **pair} for pair in pairs]

    by_image, by_patient = (_kfold_protocol(params, by) for by in ("image", "patient"))
    leakage: dict[str, dict[str, Any]] = defaultdict(dict)
    for model in scores:
        for task in params.tasks:
            leaky, apart = (comparable[task, protocol].get(model) for protocol in (by_image, by_patient))
            if leaky and apart:
                leakage[model][task] = comparisons.leakage_gap(leaky, apart)
    return {
        "format": FORMAT,
        "primary_metric": PRIMARY,
        "test_sets": test_sets,
        "scores": scores,
        "majority": majority,
        "leakage_protocols": {"by_image": by_image, "by_patient": by_patient},
        "leakage": leakage,
        "comparisons": networks,
    }


def plain_metrics(scores: dict[str, Any]) -> dict[str, Any]:
    """The values alone, for `dvc metrics`."""

    def values(entry: dict[str, Any]) -> dict[str, Any]:
        runs = {f"{status}_runs": entry["runs"][status] for status in ("diverged", "one_class")}
        return {name: metric["value"] for name, metric in entry["metrics"].items()} | entry["counts"] | runs

    return {
        model: {
            task: {protocol: values(entry) for protocol, entry in protocols.items()}
            for task, protocols in tasks.items()
        }
        for model, tasks in scores["scores"].items()
    }


def _benchmarks(params: Params, results: Results) -> dict[tuple[str, str], Benchmark]:
    splits = {protocol: results.split(protocol) for protocol in params.protocol_names}
    benchmarks = {}
    for task, settings in params.tasks.items():
        images = results.task_images(task, settings).set_index("image")
        for protocol, split in splits.items():
            split = split[split["task"] == task].join(images[["group", "target"]], on="image")
            if split.empty:
                continue
            split = split.rename(columns={"target": "label"})
            share = split[split["part"] == "train"].groupby(PLACE)["label"].mean()
            rows = split[split["part"] == "test"].join(
                share.ge(0.5).astype(int).rename("predicted"), on=PLACE
            )
            rows = rows.assign(seed=0, score=rows["predicted"])
            benchmarks[task, protocol] = Benchmark(images, rows, fingerprints(rows, PLACE))
    return benchmarks


def _score_models(
    params: Params, results: Results, benchmarks: dict[tuple[str, str], Benchmark]
) -> tuple[dict[str, Any], dict[tuple[str, str | None], dict[str, Resampled]]]:
    """Each model's entries; and by task and protocol, the models that cover it whole and so can be paired."""
    scores: dict[str, Any] = {}
    comparable: dict[tuple[str, str | None], dict[str, Resampled]] = defaultdict(dict)
    for model in progress(params.model_names, "evaluate", unit="model"):
        facts = results.facts(model)
        parts = predictions_by_test_set(results, model)
        scores[model] = defaultdict(dict)
        for (task, protocol), benchmark in benchmarks.items():
            if (rows := parts.get((task, protocol))) is None:
                continue
            tested = fingerprints(rows, PLACE)
            if not np.isin(tested, benchmark.tested).all():
                raise InputError(
                    f"{results.predictions_file(model)}: its images, labels or groups for task '{task}' are "
                    f"not the test images of {results.split_file(protocol)}. Run `dvc repro`"
                )
            scored = resample(rows, params.scoring.resamples, params.scoring.seed)
            if len(tested) == len(benchmark.tested):
                comparable[task, protocol][model] = scored
            statuses = [
                run["status"] for run in facts["runs"] if (run["task"], run["protocol"]) == (task, protocol)
            ]
            scores[model][task][protocol] = summarise(rows, scored, facts["probabilities"]) | {
                "runs": {status: statuses.count(status) for status in ("ok", "one_class", "diverged")},
                "seeds": _spread(scored, "seed"),
                "repeats": _spread(scored, "repeat"),
                "over_splits": mean_over_splits(rows, len(benchmark.images)),
                "against_best": None,
                "errors": _errors(rows, benchmark.images),
            }
    return scores, comparable


def _spread(scored: Resampled, level: str) -> dict[str, Any]:
    values = {metric: scored.values_by(level, metric) for metric in scored.draws}
    count = len(values["accuracy"])
    deviations = {
        metric: stored(each.std(ddof=1)) if len(each) > 1 else None for metric, each in values.items()
    }
    return {"count": count, "sd": deviations if count > 1 else None}


def _errors(predictions: pd.DataFrame, images: pd.DataFrame) -> dict[str, dict[str, float]]:
    wrong = (predictions["label"] != predictions["predicted"]).groupby(predictions["image"]).mean()
    by_subtype, by_group = (wrong.groupby(images[key]).mean().round(6) for key in ("subtype", "group"))
    worst = by_group[by_group > 0].sort_values(ascending=False, kind="stable").head(WORST_GROUPS)
    return {"by_subtype": by_subtype.to_dict(), "by_group": worst.to_dict()}


def _sizes(benchmark: Benchmark) -> dict[str, dict[str, int]]:
    tested = benchmark.images.loc[benchmark.majority["image"].unique()]
    return {f"images_by_{key}": tested.groupby(key).size().to_dict() for key in ("subtype", "group")}


def _kfold_protocol(params: Params, by: str) -> str | None:
    """The study's k-fold protocol by image or by patient. Of several, the one of the usual name."""
    names = [name for name, each in params.protocols.items() if isinstance(each, KFold) and each.by == by]
    return f"{by}_kfold" if f"{by}_kfold" in names else next(iter(names), None)
