"""What `histobench score` finds: each file's metrics, and the paired differences between files."""

from itertools import combinations
from typing import Any

from tabulate import tabulate

from histobench.core.errors import InputError
from histobench.foreign.predictions.reading import Predictions
from histobench.scoring.intervals import summarise
from histobench.scoring.paired import PRIMARY, Difference, difference, judge
from histobench.scoring.resampling import Resampled, resample
from histobench.tables.columns import listing
from histobench.tables.markup import terminal_text


def score_files(files: list[list[Predictions]]) -> dict[str, Any]:
    """One result stands at the top level. Several are `results`, with their `comparisons`."""
    everything = [predictions for file in files for predictions in file]
    scored = [resample(predictions.rows) for predictions in everything]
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
    return f"{predictions.path} ({subset})" if subset else str(predictions.path)


def _result(predictions: Predictions, scored: Resampled) -> dict[str, Any]:
    summary = summarise(predictions.rows, scored, predictions.probabilities)
    notes = list(predictions.notes)
    if predictions.unit is None:
        notes.append(
            "No patient is known, so images count as independent and the intervals may be far too narrow. "
            "Give --patient-column or --manifest."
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
        "file": str(predictions.path),
        "subset": predictions.subset,
        "positive": predictions.classes.positive,
        "negative": predictions.classes.negative,
        **{key: summary[key] for key in ("counts", "images", "groups", "no_interval")},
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
    names = f"{_name(first)} and {_name(second)}"
    facts = [side.rows.drop_duplicates("image").set_index("image") for side in (first, second)]
    shared = facts[0].index.intersection(facts[1].index)
    if shared.empty:
        raise InputError(f"{names}: share no image, so they cannot be compared. Score each on its own")
    for column, what in (("label", "labels or positive classes"), ("group", "or missing patients")):
        left, right = (side.loc[shared, column].fillna("") for side in facts)
        if (differs := left != right).any():
            raise InputError(f"{names}: have conflicting {what} for {listing(shared[differs], 3)}")
    notes = []
    if len(shared) < max(map(len, facts)):
        alone = [len(side) - len(shared) for side in facts]
        notes.append(
            f"Only shared images are compared: {alone[0]:,} of the first and "
            f"{alone[1]:,} of the second are left out."
        )
        one, other = (resample(side.rows[side.rows["image"].isin(shared)]) for side in (first, second))
    differences = {metric: difference(one, other, metric) for metric in one.draws}
    comparison = {
        **{metric: each.as_json() for metric, each in differences.items()},
        "first": _name(first),
        "second": _name(second),
        "images": len(shared),
        "notes": notes,
    }
    return comparison, differences[PRIMARY]


def as_text(scores: dict[str, Any]) -> str:
    blocks = [_result_lines(result) for result in scores.get("results", [scores])]
    blocks += map(_comparison_lines, scores.get("comparisons", []))
    return "\n\n".join("\n".join(map(terminal_text, block)) for block in blocks)


def _result_lines(result: dict[str, Any]) -> list[str]:
    groups = f" of {result['groups']:,} {result['unit']}s" if result["unit"] else ""
    return [
        result["name"],
        f"{result['images']:,} images{groups}. Positive class: {result['positive']}",
        ", ".join(f"{cell.upper()} {round(count, 1):,}" for cell, count in result["counts"].items()),
        *_table(result, "value", f"95% interval over {result['unit'] or 'image'}s", ".4f"),
    ]


def _comparison_lines(comparison: dict[str, Any]) -> list[str]:
    p = "" if comparison["p_holm"] is None else f" (Holm-corrected p = {comparison['p_holm']:.3f})"
    return [
        f"{comparison['first']} minus {comparison['second']}, paired on {comparison['images']:,} images",
        f"Verdict on the first, by {PRIMARY}: {comparison['verdict']}{p}",
        *_table(comparison, "difference", "95% interval", "+.4f"),
    ]


def _table(result: dict[str, Any], value_title: str, interval_title: str, form: str) -> list[str]:
    rows = [
        (
            metric,
            format(estimate["value"], form),
            "" if estimate["low"] is None else f"{estimate['low']:{form}} to {estimate['high']:{form}}",
        )
        for metric, estimate in result.items()
        if isinstance(estimate, dict) and "low" in estimate and estimate["value"] is not None
    ]
    table = tabulate(rows, ["metric", value_title, interval_title], disable_numparse=True)
    return ["", *table.split("\n"), *(f"Note: {note}" for note in result["notes"])]
