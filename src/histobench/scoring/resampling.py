"""Every metric of one set of predictions, as observed and with its groups resampled.

A pass is one repeat under one training seed: it tests no image twice. Counts are pooled within a pass and
metrics averaged over passes. A resample gives a group one weight in all passes, so repeats that overlap add
no false certainty.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from histobench.scoring.auc import weighted_auc
from histobench.scoring.metrics import cell_index, count_metrics

MIN_GROUPS = 5  # of each class, for an interval
MAX_UNITS = 250  # of a stratum. More groups are resampled in random bundles, which have the same variance


@dataclass(frozen=True)
class Resampled:
    """Two of these, made from the same images with the same `resamples` and `seed`, are paired."""

    passes: pd.DataFrame  # each metric, indexed by repeat and seed
    draws: dict[str, np.ndarray]  # each metric in each resample
    counts: np.ndarray  # tp, fn, fp, tn of the mean pass
    group_counts: np.ndarray  # the same for each group, in which a distinct image weighs 1 in all
    grouped: bool  # false if no group is known: each image is then its own
    images: int  # distinct ones

    def value(self, metric: str) -> float:
        return float(defined_mean(self._columns[metric]))

    def values_by(self, level: str, metric: str) -> np.ndarray:
        """The metric for each `repeat`, or for each `seed`, in which it is defined."""
        keys, values = self._columns[level], self._columns[metric]
        means = np.array([defined_mean(values[keys == key]) for key in np.unique(keys)])
        return means[~np.isnan(means)]

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        """Of `passes` and its index. A study reads them thousands of times, and pandas is slow at that."""
        keys = zip(self.passes.index.names, np.transpose(self.passes.index.tolist()), strict=True)
        return dict(keys) | dict(zip(self.passes.columns, self.passes.to_numpy().T, strict=True))

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """Each group's positive and negative images."""
        return self.group_counts.reshape(-1, 2, 2).sum(axis=2)

    @cached_property
    def no_interval(self) -> str | None:
        """Why these predictions carry no interval, if they do not."""
        for name, groups in zip(("positive", "negative"), (self.class_sizes > 0).sum(axis=0), strict=True):
            if groups < MIN_GROUPS:
                unit = "group" if self.grouped else "image"
                found = f"{groups} {unit}{'' if groups == 1 else 's'}"
                return f"the {name} class has {found}, and an interval needs {MIN_GROUPS}"
        return None


def resample(predictions: pd.DataFrame, resamples: int = 2000, seed: int = 0) -> Resampled:
    """Score stored predictions of one model, task and protocol. `group` and `score` may be missing values."""
    label, score = predictions["label"].to_numpy(int), predictions["score"].to_numpy(float)
    cell = cell_index(label, predictions["predicted"])
    image = pd.factorize(predictions["image"])[0]
    group = _group_index(predictions)
    grouped = bool(predictions["group"].notna().any())
    groups = group.max() + 1
    group_counts = np.bincount(4 * group + cell, 1 / np.bincount(image)[image], 4 * groups).reshape(-1, 4)
    unit, strata = _units(group_counts, seed)
    weights = _weights(strata, resamples, seed)
    fold = predictions["fold"].to_numpy()

    by_pass, counts = {}, []
    for key, rows in sorted(predictions.groupby(["repeat", "seed"]).indices.items()):
        cells = np.bincount(4 * group[rows] + cell[rows], minlength=4 * groups).reshape(-1, 4)
        tested, correct = cells.sum(axis=1), cells[:, 0] + cells[:, 3]
        columns = [*cells.T, correct / np.maximum(tested, 1), (tested > 0) & grouped]
        totals = weights @ np.stack([np.bincount(unit, column) for column in columns], axis=1)
        folds = [rows[fold[rows] == number] for number in np.unique(fold[rows])]
        aucs = [weighted_auc(label[part], score[part], unit[group[part]], weights) for part in folds]
        by_pass[key] = count_metrics(totals[:, :4]) | {
            "auc": defined_mean(np.array(aucs)),
            "patient_recognition_rate": totals[:, 4] / np.where(totals[:, 5] > 0, totals[:, 5], np.nan),
        }
        counts.append(totals[0, :4])

    names = list(next(iter(by_pass.values())))
    metrics = np.array([list(of_pass.values()) for of_pass in by_pass.values()])  # pass, metric, weighting
    index = pd.MultiIndex.from_tuples(list(by_pass), names=["repeat", "seed"])
    return Resampled(
        passes=pd.DataFrame(metrics[:, :, 0], index, names),
        draws=dict(zip(names, defined_mean(metrics[:, :, 1:]), strict=True)),
        counts=np.mean(counts, axis=0),
        group_counts=group_counts,
        grouped=grouped,
        images=int(image.max()) + 1,
    )


def defined_mean(values: np.ndarray) -> np.ndarray:
    """The mean over the first axis of what is not NaN; NaN, without a warning, if nothing is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


def _group_index(predictions: pd.DataFrame) -> np.ndarray:
    """Number the groups by name, so that the order of rows is immaterial. An image without one is its own."""
    group = pd.factorize(predictions["group"], sort=True)[0]
    unknown = group < 0
    group[unknown] = group.max() + 1 + pd.factorize(predictions["image"][unknown], sort=True)[0]
    return group


def _units(group_counts: np.ndarray, seed: int) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each group's resampling unit, and the units in each stratum: a class, unless a group holds both."""
    positive, negative = group_counts[:, :2].any(axis=1), group_counts[:, 2:].any(axis=1)
    stratum = np.zeros_like(positive) if (positive & negative).any() else positive
    random = np.random.default_rng(seed)
    unit = np.empty(len(group_counts), np.intp)
    sizes: list[int] = []
    for members in (stratum == value for value in np.unique(stratum)):
        unit[members] = sum(sizes) + random.permutation(members.sum()) % MAX_UNITS
        sizes.append(min(int(members.sum()), MAX_UNITS))
    return unit, tuple(sizes)


@lru_cache(maxsize=8)
def _weights(strata: tuple[int, ...], resamples: int, seed: int) -> np.ndarray:
    """A row of ones, then a row per resample. Drawing n - 1 of n units unbiases the variance (Rao-Wu)."""
    random = np.random.default_rng(seed)
    blocks = []
    for units in strata:
        drawn = max(units - 1, 1)
        blocks.append(random.multinomial(drawn, np.full(units, 1 / units), resamples) * units / drawn)
    return np.asfortranarray(np.vstack([np.ones(sum(strata)), np.hstack(blocks)]))
