"""A study's scores.json. docs/reference/statistics.md gives the format."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formats import FORMAT, PREDICTION_COLUMNS
from histobench.core.progress import progress
from histobench.evaluation import study_comparisons as comparisons
from histobench.evaluation.benchmark import Benchmark, read_benchmarks
from histobench.evaluation.study_comparisons import Rival
from histobench.scoring.intervals import mean_over_splits, score_predictions, stored, summarise
from histobench.scoring.paired import PLACE, PRIMARY
from histobench.scoring.resampling import Resampled, resample
from histobench.study.facts import ModelFacts, RunFacts
from histobench.study.params import Params
from histobench.study.predictions import by_test_set
from histobench.study.results import Results
from histobench.study.scores import Entry, Errors, Pass, Scores, Spread

Benchmarks = dict[tuple[str, str], Benchmark]


def score_study(params: Params) -> Scores:
    results, benchmarks = Results(params.paths.results), read_benchmarks(params)
    by_image, by_group = comparisons.leakage_protocols(params)
    study: Scores = {
        "format": FORMAT,
        "primary_metric": PRIMARY,
        "test_sets": defaultdict(dict),
        "scores": {model: defaultdict(dict) for model in params.model_names},
        "majority": defaultdict(dict),
        "leakage_protocols": {"by_image": by_image, "by_patient": by_group},
        "leakage": defaultdict(dict),
        "comparisons": [],
    }
    rivals: dict[tuple[str, str | None], dict[str, Rival]] = defaultdict(dict)
    for model in progress(params.model_names, "evaluate", unit="model"):
        for task, protocol, entry, rival in _score_model(params, model, benchmarks):
            study["scores"][model][task][protocol] = entry
            if rival:
                rivals[task, protocol][model] = rival
        for task in params.tasks:
            if (leaky := rivals[task, by_image].get(model)) and (apart := rivals[task, by_group].get(model)):
                study["leakage"][model][task] = comparisons.leakage_gap(leaky.scored, apart.scored)

    for (task, protocol), benchmark in benchmarks.items():
        study["majority"][task][protocol] = score_predictions(
            benchmark.majority_predictions(), classes=len(benchmark.classes), **params.scoring.model_dump()
        )
        best, marks = comparisons.against_best(rivals[task, protocol])
        for model, mark in marks.items():
            study["scores"][model][task][protocol]["against_best"] = mark
        study["test_sets"][task][protocol] = {
            "unit": results.dataset(params.test_dataset(task, protocol))["unit"] or "image",
            "best": best,
            "images_by_subtype": benchmark.sizes("subtype"),
            "images_by_group": benchmark.sizes("group"),
        }
        study["comparisons"] += comparisons.networks_against_classical(
            rivals[task, protocol], params, task, protocol
        )
    return study


def _score_model(
    params: Params, model: str, benchmarks: Benchmarks
) -> Iterator[tuple[str, str, Entry, Rival | None]]:
    """Its entry for each task and protocol. One that covers only a part of a repeat cannot be paired."""
    results = Results(params.paths.results)
    facts, file = ModelFacts(**results.facts(model), name=model), results.predictions_file(model)
    classes = {name: len(task.classes) for name, task in params.tasks.items()}
    parts = by_test_set(results.predictions(model), file, classes, facts.probabilities)
    for (task, protocol), benchmark in benchmarks.items():
        if (task, protocol) not in parts:
            continue
        if (rows := benchmark.numbered(parts[task, protocol])) is None:
            raise InputError(
                f"{file}: its images, labels or groups for task '{task}' are "
                f"not the test images of {results.split_file(protocol)}. Run `dvc repro`"
            )
        scored, runs = (
            resample(rows, **params.scoring.model_dump(), classes=classes[task]),
            facts.runs_of(task, protocol),
        )
        entry: Entry = {
            **summarise(rows, scored, facts.probabilities),
            "runs": {
                each: sum(run.status == each for run in runs) for each in ("ok", "one_class", "diverged")
            },
            "unlearned": _unlearned(runs, rows, benchmark.classes),
            "passes": _passes(scored),
            "seeds": _spread(scored, "seed"),
            "repeats": _spread(scored, "repeat"),
            "over_splits": mean_over_splits(rows, benchmark.split_images),
            "against_best": None,
            "errors": _errors(rows, benchmark.images),
        }
        rival = Rival(rows[rows.columns.intersection(PREDICTION_COLUMNS)].copy(), scored, params.scoring)
        yield task, protocol, entry, rival if benchmark.is_covered_by(rows) else None


def _unlearned(runs: list[RunFacts], rows: pd.DataFrame, classes: list[str]) -> dict[str, int]:
    absent = {(run.repeat, run.fold, k) for run in runs for k in run.absent_classes}
    tested = absent and absent & set(rows.groupby([*PLACE, "label"]).indices)
    return {classes[k]: splits for k, splits in sorted(Counter(k for *_, k in tested).items())}


def _passes(scored: Resampled) -> list[Pass]:
    values = zip(scored.passes.tolist(), scored.by_pass["accuracy"], scored.by_pass[PRIMARY], strict=True)
    return [
        {"repeat": repeat, "seed": seed, "accuracy": stored(accuracy), "balanced_accuracy": stored(balanced)}
        for (repeat, seed), accuracy, balanced in values
    ]


def _spread(scored: Resampled, level: str) -> Spread:
    if (count := len(scored.values_by(level, "accuracy"))) == 1:
        return {"count": 1, "sd": None}
    values = {metric: scored.values_by(level, metric) for metric in scored.metrics}
    return {
        "count": count,
        "sd": {
            metric: stored(each.std(ddof=1)) if len(each) > 1 else None for metric, each in values.items()
        },
    }


def _errors(rows: pd.DataFrame, images: pd.DataFrame) -> Errors:
    tests, misses = (
        np.bincount(rows["image"], each, len(images)) for each in (None, rows["label"] != rows["predicted"])
    )
    tested = images[tests > 0].assign(wrong=misses[tests > 0] / tests[tests > 0])
    by_subtype, by_group = (tested.groupby(key)["wrong"].mean().round(6) for key in ("subtype", "group"))
    return {
        "by_subtype": by_subtype.to_dict(),
        "by_group": by_group.sort_values(ascending=False, kind="stable").to_dict(),
    }
