"""The confusion matrix and the metrics that follow from it. NumPy only: the trainer imports this."""

import numpy as np
from numpy.typing import ArrayLike

CELLS = ("tp", "fn", "fp", "tn")


def cell_index(label: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Each prediction's place in `CELLS`; 1 is the positive class."""
    return 3 - 2 * np.asarray(label, dtype=np.intp) - np.asarray(predicted, dtype=np.intp)


def confusion(label: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """The counts [tp, fn, fp, tn]."""
    return np.bincount(cell_index(label, predicted).ravel(), minlength=4)


def count_metrics(counts: ArrayLike) -> dict[str, np.ndarray]:
    """Metrics of counts [..., (tp, fn, fp, tn)], over any leading axes. NaN where undefined."""
    tp, fn, fp, tn = np.moveaxis(np.asarray(counts, dtype=float), -1, 0)
    positives, negatives = tp + fn, fp + tn
    with np.errstate(invalid="ignore", divide="ignore"):
        recall, specificity = tp / positives, tn / negatives
        return {
            "accuracy": (tp + tn) / (positives + negatives),
            "balanced_accuracy": (recall + specificity) / 2,
            "precision": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "recall": recall,
            "specificity": specificity,
            "fpr": fp / negatives,
            "fnr": fn / positives,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt(positives * negatives * (tp + fp) * (tn + fn)),
        }
