"""How much evidence the test images hold for a metric, whatever the model answered."""

from dataclasses import dataclass

import numpy as np

from histobench.scoring.resampling import Resampled

ONE_CLASS = {"recall": 0, "fnr": 0, "specificity": 1, "fpr": 1}
# Which of tp, fn, fp and tn a metric is a share of. The others weigh the two classes equally.
_DENOMINATORS = {
    "accuracy": (1, 1, 1, 1),
    "precision": (1, 0, 1, 0),
    "npv": (0, 1, 0, 1),
    "recall": (1, 1, 0, 0),
    "fnr": (1, 1, 0, 0),
    "specificity": (0, 0, 1, 1),
    "fpr": (0, 0, 1, 1),
    "f1": (2, 1, 1, 0),
}


@dataclass(frozen=True)
class Design:
    images: float  # independent images that would be as informative, if groups had no effect
    groups: float  # groups of equal size that would be as informative
    degrees: float  # of freedom of the variance


def design(scored: Resampled, metric: str) -> Design:
    sizes = scored.class_sizes
    by_class = [_effective_count(of_class) for of_class in sizes.T]
    # Errors may all lie in the class with fewer groups, so that class limits what is known of the variance.
    degrees = max((by_class[ONE_CLASS[metric]] if metric in ONE_CLASS else min(by_class)) - 1, 1)
    if metric in _DENOMINATORS:
        cells = np.array(_DENOMINATORS[metric])
        images = (scored.group_counts @ (cells > 0)).sum()
        return Design(images, _effective_count(scored.group_counts @ cells), degrees)
    if metric == "patient_recognition_rate":
        return Design(len(sizes) ** 2 / (1 / sizes.sum(axis=1)).sum(), len(sizes), degrees)
    totals = sizes.sum(axis=0)
    return Design(4 / (1 / totals).sum(), _effective_count(sizes @ (1 / totals)), degrees)


def _effective_count(weights: np.ndarray) -> float:
    """Kish's number of equal weights whose mean is as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))
