"""What `histobench score` prints."""

from typing import Any

from tabulate import tabulate

from histobench.scoring.intervals import Estimate
from histobench.scoring.paired import PRIMARY
from histobench.tables.markup import terminal_text


def as_text(scores: dict[str, Any]) -> str:
    blocks = [_result_lines(result) for result in scores.get("results", [scores])]
    blocks += map(_comparison_lines, scores.get("comparisons", []))
    return "\n\n".join("\n".join(map(terminal_text, block)) for block in blocks)


def _result_lines(result: dict[str, Any]) -> list[str]:
    unit, item = result["unit"], result["item"]
    size = f"{result['images']:,} {item}s" + (
        f" of {result['groups']:,} {unit}s" if unit not in (None, item) else ""
    )
    table = _table(result, "value", f"95% interval over {unit or item}s", ".4f")
    if result["counts"] is None:
        return [
            result["name"],
            f"{size}, {len(result['classes'])} classes",
            *table,
            *_class_lines(result),
            *_notes(result),
        ]
    counts = ", ".join(f"{cell.upper()} {round(count, 1):,}" for cell, count in result["counts"].items())
    return [result["name"], f"{size}. Positive class: {result['positive']}", counts, *table, *_notes(result)]


def _class_lines(result: dict[str, Any]) -> list[str]:
    names = list(map(terminal_text, result["classes"]))
    metrics = [
        metric
        for metric in ("recall", "precision", "auc")
        if metric != "auc" or result["auc"]["value"] is not None
    ]
    rows = [
        [name, f"{scores['images']:,}", *(_with_interval(scores[metric]) for metric in metrics)]
        for name, scores in zip(names, result["per_class"].values(), strict=True)
    ]
    counts = [
        [name, *(round(count, 1) for count in row)]
        for name, row in zip(names, result["confusion"], strict=True)
    ]
    by_class = tabulate(rows, ["class", f"{result['item']}s", *metrics], disable_numparse=True)
    matrix = tabulate(counts, ["label / predicted", *names], disable_numparse=[0])
    return ["", *by_class.split("\n"), "", *matrix.split("\n")]


def _with_interval(estimate: Estimate) -> str:
    if estimate["value"] is None:
        return ""
    limits = "" if estimate["low"] is None else f" ({estimate['low']:.2f} to {estimate['high']:.2f})"
    return f"{estimate['value']:.4f}{limits}"


def _notes(result: dict[str, Any]) -> list[str]:
    return [f"Note: {note}" for note in result["notes"]]


def _comparison_lines(comparison: dict[str, Any]) -> list[str]:
    p = "" if comparison["p_holm"] is None else f" (Holm-corrected p = {comparison['p_holm']:.3f})"
    return [
        f"{comparison['first']} minus {comparison['second']}, paired on {comparison['images']:,} images",
        f"Verdict on the first, by {PRIMARY}: {comparison['verdict']}{p}",
        *_table(comparison, "difference", "95% interval", "+.4f"),
        *_notes(comparison),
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
    return ["", *table.split("\n")]
