"""What `histobench score` finds: each file's metrics, and the paired differences between files."""

from itertools import combinations
from typing import Any

import numpy as np

from histobench.core.errors import InputError
from histobench.foreign.predictions.reading import Predictions
from histobench.scoring.intervals import summarise
from histobench.scoring.paired import PRIMARY, Difference, difference, judge
from histobench.scoring.resampling import Resampled, resample
from histobench.tables.columns import listing


def score_files(files: list[list[Predictions]]) -> dict[str, Any]:
    """One result stands at the top level. Several are `results`, with their `comparisons`."""
    everything = [predictions for file in files for predictions in file]
    scored = [resample(predictions.rows, classes=len(predictions.classes)) for predictions in everything]
    results = list(map(_result, everything, scored))
    if len(results) == 1:
        return results[0]
    pairs = [
        pair
        for pair in combinations(zip(everything, scored, strict=True), 2)
        if _comparable(pair[0][0], pair[1][0])
    ]
    if len(files) > 1 and not pairs:
        raise InputError(f"{listing(file[0].path for file in files)}: have no task and protocol in common")
    compared = [_compare(*first, *second) for first, second in pairs]
    verdicts = judge([primary for _, primary in compared])
    comparisons = [
        comparison | {"primary": PRIMARY, "p_holm": verdict["p_holm"], "verdict": verdict["verdict"]}
        for (comparison, _), verdict in zip(compared, verdicts, strict=True)
    ]
    return {"results": results, "comparisons": comparisons}


def _name(predictions: Predictions) -> str:
    subset = ", ".join(f"{column} {value}" for column, value in predictions.subset.items())
    return f"{predictions.path} ({subset})" if subset else predictions.path


def _result(predictions: Predictions, scored: Resampled) -> dict[str, Any]:
    summary = summarise(predictions.rows, scored, predictions.probabilities)
    names, notes = predictions.classes.names, list(predictions.classes.notes)
    if predictions.unit is None or predictions.unit == predictions.items.kind == "slide":
        remedy = (
            "Give each row's patient"
            if predictions.items.by_position
            else "Give --patient-column, --pattern or --manifest"
        )
        notes.append(
            f"No patient is known, so {predictions.items.kind}s count as independent and the intervals may "
            f"be far too narrow. {remedy}."
        )
    if summary["no_interval"]:
        notes.append(f"No intervals: {summary['no_interval']}.")
    if predictions.rows["fold"].nunique() > 1 and summary["metrics"]["auc"]["value"] is not None:
        notes.append("AUC is the mean over folds, since each fold's model has its own scale.")
    if len(scored.passes) > 1:
        notes.append(f"Metrics and counts are means over {len(scored.passes)} repeats and seeds.")
    return {
        **summary["metrics"],
        "name": _name(predictions),
        "file": predictions.path,
        "subset": predictions.subset,
        "classes": names,
        "positive": names[1] if len(names) == 2 else None,
        "negative": names[0] if len(names) == 2 else None,
        "per_class": dict(zip(names, summary["per_class"], strict=True)),
        "counts": summary["counts"],
        "confusion": summary["confusion"],
        "images": summary["images"],
        "groups": summary["groups"],
        "no_interval": summary["no_interval"],
        "item": predictions.items.kind,
        "unit": predictions.unit,
        "left_out": predictions.left_out,
        "notes": notes,
    }


def _comparable(first: Predictions, second: Predictions) -> bool:
    shared = (first.subset.keys() & second.subset.keys()) - {"model"}
    return all(first.subset[key] == second.subset[key] for key in shared)


def _compare(
    first: Predictions, one: Resampled, second: Predictions, other: Resampled
) -> tuple[dict[str, Any], Difference]:
    """On the images that both have."""
    names, notes = f"{_name(first)} and {_name(second)}", []
    if len(first.classes) != len(second.classes):
        raise InputError(f"{names}: differ in their classes. List them all with --classes")
    if first.items.by_position or second.items.by_position:
        if not np.array_equal(first.rows["label"], second.rows["label"]):
            raise InputError(
                f"{names}: name no images, and differ in the order of their rows. Add a column 'image'"
            )
        notes.append("No image is named, so rows are paired by their position.")
    facts = [
        side.rows.drop_duplicates("image").reset_index(names="line").set_index("image")
        for side in (first, second)
    ]
    shared = facts[0].index.intersection(facts[1].index)
    if shared.empty:
        raise InputError(
            f"{names}: share no image, so they cannot be compared. Score each on its own, or, if they are "
            "folds of one model, call them fold_0, fold_1 and so on"
        )
    for column, what in (("label", "labels or positive classes"), ("group", "or missing patients")):
        left, right = (side.loc[shared, column].astype(object).fillna("") for side in facts)
        if (differs := left != right).any():
            typed = first.typed[facts[0].loc[shared[differs], "line"]]
            raise InputError(f"{names}: have conflicting {what} for {listing(typed, 3)}")
    if len(shared) < max(map(len, facts)):
        alone = [len(side) - len(shared) for side in facts]
        notes.append(
            f"Only shared images are compared: {alone[0]:,} of the first and "
            f"{alone[1]:,} of the second are left out."
        )
        one, other = (
            resample(side.rows[side.rows["image"].isin(shared)], classes=len(side.classes))
            for side in (first, second)
        )
    differences = {metric: difference(one, other, metric) for metric in one.metrics}
    comparison = {
        **{metric: each.as_json() for metric, each in differences.items()},
        "first": _name(first),
        "second": _name(second),
        "images": len(shared),
        "notes": notes,
    }
    return comparison, differences[PRIMARY]
