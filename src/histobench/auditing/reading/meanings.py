"""Cells that may mean something else than their columns' names say. Their row is never accused."""

from histobench.auditing.reading.names import Metric, names_a_mean
from histobench.auditing.reading.numbers import parse_printed

_AVERAGED_ALIKE = ("precision", "recall", "f1")


def other_meaning(
    metrics: dict[str, Metric], row: dict[str, str], of_a_class: bool, unlike: str | None
) -> str | None:
    """Why, if they may. `unlike` is the text by which only some of the rates are averaged."""
    values = {metric.rate: number.value for c, metric in metrics.items() if (number := parse_printed(row[c]))}
    averages = [metric.average for metric in metrics.values() if metric.rate in _AVERAGED_ALIKE]
    if unlike and len(averages) > 1 and not any(averages):
        return f"its rates may be averaged in different ways: {unlike}"
    if of_a_class and "accuracy" in values and values.get("recall") in (None, values["accuracy"]):
        return "a class's accuracy may be its recall"
    if values.get("recall") == 0 and values.get("precision") in (1, 100):
        return "a precision without a denominator may be printed as perfect"
    if any(averages) and [metrics[c].rate for c in metrics if names_a_mean(c)] == ["accuracy"]:
        return "its average accuracy may be one over classes"
    return None
