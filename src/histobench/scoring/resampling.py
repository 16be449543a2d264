"""Every metric of one set of predictions, as observed and with its groups resampled.

A pass is one repeat under one training seed: it tests no image twice. Counts are pooled within a pass and
metrics averaged over passes. A resample gives a group one weight in all passes, so repeats that overlap add
no false certainty.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from histobench.core.confusion import confusion
from histobench.core.outputs import Outputs
from histobench.scoring.auc import weighted_aucs
from histobench.scoring.design import Evidence
from histobench.scoring.metrics import Metric, count_metrics, defined_mean, metric_names

MAX_UNITS = 500  # over all classes. More groups are resampled in random bundles, which have the same variance
PASS = ["repeat", "seed"]


@dataclass(frozen=True)
class Resampled:
    """Two of these, made from the same images with the same `resamples` and `seed`, are paired."""

    passes: np.ndarray  # a row of repeat and seed for each
    by_pass: dict[Metric, np.ndarray]
    draws: dict[Metric, np.ndarray]  # each metric in each resample
    confusion: np.ndarray  # of the mean pass
    evidence: Evidence
    images: int  # distinct ones

    @property
    def metrics(self) -> list[str]:
        """Those of the whole task."""
        return [name for name in metric_names(len(self.confusion)) if name in self.draws]

    @property
    def no_interval(self) -> str | None:
        return self.evidence.no_interval

    def value(self, metric: Metric) -> float:
        return float(defined_mean(self.by_pass[metric]))

    def values_by(self, level: str, metric: Metric) -> np.ndarray:
        """The metric for each `repeat`, or for each `seed`, in which it is defined."""
        defined = ~np.isnan(self.by_pass[metric])
        keys = np.unique(self.passes[defined, PASS.index(level)], return_inverse=True)[1]
        return np.bincount(keys, self.by_pass[metric][defined]) / np.bincount(keys)


def resample(
    predictions: pd.DataFrame, resamples: int = 2000, seed: int = 0, classes: int = 2, auc: bool = True
) -> Resampled:
    """Score stored predictions of one model, task and protocol. Groups and margins may be missing values."""
    label, predicted, fold = (predictions[name].to_numpy(int) for name in ("label", "predicted", "fold"))
    margins = Outputs.of_rows(predictions, classes, probabilities=False).margins if auc else None
    image = pd.factorize(predictions["image"])[0]
    group, grouped = group_index(predictions)
    groups, right = group.max() + 1, label == predicted
    share = 1 / np.bincount(image)[image]
    actual, answered, hits = (
        np.bincount(each * groups + group, weight, classes * groups).reshape(classes, -1).T
        for each, weight in ((label, share), (predicted, share), (label, share * right))
    )
    evidence = Evidence(actual, answered, hits, grouped)
    unit, strata = _units(evidence, seed)
    weights = _weights(strata, resamples, seed)
    cell = (label * classes + predicted) * len(weights) + unit[group]

    passes = dict(sorted(predictions.groupby(PASS).indices.items()))
    observed, sums, defined = [], np.array(0.0), np.array(0)
    for rows in passes.values():
        cells = np.bincount(cell[rows], minlength=classes**2 * len(weights)).reshape(classes, classes, -1)
        metrics = count_metrics(np.moveaxis(cells.astype(float) @ weights, -1, 0))
        tested, correct = (np.bincount(group[rows], each, groups) for each in (None, right[rows]))
        rates, counted = (
            np.bincount(unit, each) @ weights for each in (correct / np.maximum(tested, 1), tested > 0)
        )
        metrics["patient_recognition_rate"] = rates / np.where((counted > 0) & grouped, counted, np.nan)
        if margins is not None:
            parts = [rows[part] for part in ranked_together(fold[rows], group[rows])]
            by_fold = [
                weighted_aucs(label[part], margins[part], unit[group[part]], weights) for part in parts
            ]
            aucs = defined_mean(np.array(by_fold))
            metrics |= {"auc": defined_mean(aucs)} | {("auc", k): each for k, each in enumerate(aucs)}
        values = np.array(list(metrics.values()))  # metric, weighting
        known = ~np.isnan(values)
        observed.append(values[:, 0].copy())
        sums, defined = sums + np.where(known, values, 0), defined + known

    with np.errstate(invalid="ignore"):
        draws = np.divide(sums, defined)[:, 1:]
    return Resampled(
        passes=np.array(list(passes)),
        by_pass=dict(zip(metrics, np.transpose(observed), strict=True)),
        draws=dict(zip(metrics, draws, strict=True)),
        confusion=confusion(label, predicted, classes) / len(passes),
        evidence=evidence,
        images=int(image.max()) + 1,
    )


def ranked_together(fold: np.ndarray, group: np.ndarray) -> list[np.ndarray]:
    """The rows of each fold, whose model has a scale of its own. Folds of one group each are pooled."""
    folds = [np.flatnonzero(fold == number) for number in np.unique(fold)]
    single = [rows for rows in folds if not np.ptp(group[rows])]
    return [rows for rows in folds if np.ptp(group[rows])] + ([np.concatenate(single)] if single else [])


def group_index(predictions: pd.DataFrame) -> tuple[np.ndarray, bool]:
    """Number the groups by name, so that the order of rows is immaterial. An image without one is its own."""
    group = pd.factorize(predictions["group"], sort=True)[0]
    unknown = group < 0
    group[unknown] = group.max() + 1 + pd.factorize(predictions["image"][unknown], sort=True)[0]
    return group, not unknown.all()


def _units(evidence: Evidence, seed: int) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each group's resampling unit, and the units in each stratum.

    The classes are the strata, unless a group holds several or a class has a single group.
    """
    stratum = evidence.actual.argmax(axis=1)
    if evidence.mixed or 1 in np.bincount(stratum):
        stratum = np.zeros_like(stratum)
    strata = np.unique(stratum)
    most = max(MAX_UNITS // max(len(strata), 2), 2)
    random = np.random.default_rng(seed)
    unit = np.empty(len(stratum), np.intp)
    sizes: list[int] = []
    for members in (stratum == value for value in strata):
        unit[members] = sum(sizes) + random.permutation(members.sum()) % most
        sizes.append(min(int(members.sum()), most))
    return unit, tuple(sizes)


@lru_cache(maxsize=8)
def _weights(strata: tuple[int, ...], resamples: int, seed: int) -> np.ndarray:
    """[unit, weighting]: ones, then each resample. Drawing n - 1 of n unbiases the variance (Rao-Wu)."""
    random = np.random.default_rng(seed)
    blocks = []
    for units in strata:
        drawn = max(units - 1, 1)
        blocks.append(random.multinomial(drawn, np.full(units, 1 / units), resamples) * units / drawn)
    return np.ascontiguousarray(np.vstack([np.ones(sum(strata)), np.hstack(blocks)]).T)
