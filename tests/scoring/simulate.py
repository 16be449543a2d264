"""Predictions with known true rates and patient effects, for the tests and benchmarks/coverage.py."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from histobench.core.outputs import Outputs

_NORMAL = ndtri((np.arange(4000) + 0.5) / 4000)


# The tiles of each class on each of Kather's ten slides.
KATHER = np.array(
    [
        [54, 51, 72, 208, 15, 1, 0, 0],
        [107, 50, 16, 106, 2, 3, 0, 0],
        [30, 170, 132, 4, 111, 111, 182, 0],
        [62, 124, 7, 16, 141, 0, 31, 0],
        [57, 27, 90, 159, 32, 152, 144, 0],
        [38, 54, 90, 20, 20, 120, 129, 590],
        [120, 68, 84, 6, 59, 77, 89, 0],
        [55, 23, 25, 8, 193, 85, 0, 0],
        [77, 31, 52, 85, 21, 76, 0, 0],
        [25, 27, 57, 13, 31, 0, 50, 35],
    ]
)
SUBTYPE_CASES = (2, 7, 3, 6, 36, 4, 6, 6)  # 70, about as BreakHis spreads them


def cohort(*sizes_by_class):
    """A row per image, for cases of one class each and of the given sizes."""
    one_hot = np.eye(len(sizes_by_class), dtype=int)
    return slides([size * one_hot[k] for k, sizes in enumerate(sizes_by_class) for size in sizes])


def slides(counts):
    """A row per image, for `counts[group][class]` of them."""
    counts = np.array(counts)
    group, label = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    images = {"image": np.arange(len(group)), "group": group, "label": label}
    return pd.DataFrame(images | {"repeat": 0, "fold": 0, "seed": 0})


def subtypes(cases=SUBTYPE_CASES):
    """Cases of 10 to 50 images."""
    return cohort(*(np.random.default_rng(k).integers(10, 51, count) for k, count in enumerate(cases)))


def classes_of(images):
    return max(images["label"].max() + 1, 2)


def breakhis_cohort(mkfold_file, magnification=None):
    """BreakHis's real case sizes, from one of its official fold files."""
    rows = pd.read_csv(mkfold_file, sep="|", header=None)
    rows = rows if magnification is None else rows[rows[1] == magnification]
    cases = rows[0].str.extract(r"SOB_([BM])_\w+-(\d+-\d+)").sort_values([0, 1])
    sizes = cases.value_counts().sort_index()
    return cohort(sizes["B"], sizes["M"]).assign(magnification=rows[1][cases.index].to_numpy())


@cache
def centre(rate, spread):
    """The mean of normal log-odds with this spread, such that their mean probability is `rate`."""
    return brentq(lambda mean: expit(mean + spread * _NORMAL).mean() - rate, -30, 30)


def case_effects(images, random):
    """A standard normal draw for each image: half of its variance is its case's, half its class's there."""
    group, label = images["group"].to_numpy(), images["label"].to_numpy()
    of_case = random.normal(size=group.max() + 1)[group]
    if len(np.unique(group * classes_of(images) + label)) == len(np.unique(group)):
        return of_case
    return np.sqrt(0.5) * (of_case + random.normal(size=(group.max() + 1, label.max() + 1))[group, label])


def answer(images, log_odds, random, seed=0):
    """Stored predictions, each right with the given log-odds."""
    lead, label, classes = log_odds - logit(random.random(len(images))), images["label"], classes_of(images)
    logits = np.zeros((len(images), classes))
    if classes > 2:
        logits = random.normal(size=logits.shape)
        logits[np.arange(len(images)), label] = -np.inf
        logits -= logits.max(axis=1, keepdims=True)
    logits[np.arange(len(images)), label] = lead
    return images.assign(seed=seed, **Outputs.of_logits(logits).columns())


def predictions(images, rate, spread, random):
    return answer(images, centre(rate, spread) + spread * case_effects(images, random), random)


def related(images, rates, spreads, random):
    """Predictions for each rate and spread. The cases that they find hard are partly the same ones."""
    shared = case_effects(images, random)
    effects = [np.sqrt(0.5) * (shared + case_effects(images, random)) for _ in rates]
    sides = zip(rates, spreads, effects, strict=True)
    return [answer(images, centre(rate, spread) + spread * effect, random) for rate, spread, effect in sides]


def two_revisions(
    images, rates, seeds, random, spread=1.5, seed_spread=0.2, interaction=0.4, folds=1, collapse=0
):
    """One model at two revisions, on folds by case. Each run shifts all its log-odds, and each case's again.

    With the probability `collapse`, a run answers at chance instead.
    """
    images = images.assign(fold=images["group"] % folds)
    hardness = spread * case_effects(images, random)
    total = float(np.sqrt(spread**2 + seed_spread**2 + interaction**2))

    def train(rate, seed):
        luck = seed_spread * random.normal(size=folds)[images["fold"]] + interaction * case_effects(
            images, random
        )
        collapsed = collapse and (random.random(folds) < collapse)[images["fold"]]
        log_odds = np.where(collapsed, logit(1 / classes_of(images)), centre(rate, total) + hardness + luck)
        return answer(images, log_odds, random, seed)

    return [pd.concat([train(rate, seed) for seed in range(seeds)], ignore_index=True) for rate in rates]
