"""The metrics that follow from confusion matrices [..., label, predicted]. An undefined one is NaN."""

import numpy as np

from histobench.core import confusion

Metric = str | tuple[str, int]  # a name, or a name and the class that it is of

CELLS = ("tp", "fn", "fp", "tn")
# What two classes call the metrics of a class. Class 1 is positive.
OF_A_CLASS = {
    "precision": ("precision", 1),
    "npv": ("precision", 0),
    "recall": ("recall", 1),
    "specificity": ("recall", 0),
    "f1": ("f1", 1),
}
COMPLEMENTS = {"fpr": ("recall", 0), "fnr": ("recall", 1)}
_ORDER = (
    "accuracy", "balanced_accuracy", "precision", "npv", "recall", "specificity", "fpr", "fnr", "f1",
    "macro_f1", "mcc", "auc", "patient_recognition_rate",
)  # fmt: skip


def metric_names(classes: int) -> list[str]:
    """Those of a whole task, in the order of the tables."""
    return [name for name in _ORDER if classes == 2 or name not in OF_A_CLASS | COMPLEMENTS]


@np.errstate(invalid="ignore")
def count_metrics(counts: np.ndarray) -> dict[Metric, np.ndarray]:
    hits, actual, answered = np.einsum("...kk->...k", counts), counts.sum(axis=-1), counts.sum(axis=-2)
    by_class = {"recall": hits / actual, "precision": hits / answered, "f1": 2 * hits / (actual + answered)}
    several_present, several_answered = ((each > 0).sum(axis=-1) > 1 for each in (actual, answered))
    metrics: dict[Metric, np.ndarray] = {
        "accuracy": confusion.accuracy(counts),
        "balanced_accuracy": np.where(several_present, defined_mean(by_class["recall"], axis=-1), np.nan),
        "macro_f1": defined_mean(by_class["f1"], axis=-1),
        "mcc": np.where(several_present & several_answered, confusion.mcc(counts), np.nan),
    }
    classes = counts.shape[-1]
    metrics |= {(name, k): each[..., k] for name, each in by_class.items() for k in range(classes)}
    if classes == 2:
        metrics |= {name: metrics[of_class] for name, of_class in OF_A_CLASS.items()}
        metrics |= {name: 1 - metrics[of_class] for name, of_class in COMPLEMENTS.items()}
    return metrics


@np.errstate(invalid="ignore")
def defined_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of what is not NaN; NaN, without a warning, if nothing is."""
    defined = ~np.isnan(values)
    return np.where(defined, values, 0).sum(axis=axis) / defined.sum(axis=axis)
