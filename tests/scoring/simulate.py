"""Predictions with known true rates and patient effects, for the tests and benchmarks/coverage.py."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

_NORMAL = ndtri((np.arange(4000) + 0.5) / 4000)


def cohort(benign_sizes, malignant_sizes):
    """A row per image, for cases of the given sizes."""
    sizes = [*benign_sizes, *malignant_sizes]
    case = np.repeat(np.arange(len(sizes)), sizes)
    images = {"image": np.arange(len(case)), "group": case, "label": (case >= len(benign_sizes)).astype(int)}
    return pd.DataFrame(images | {"repeat": 0, "fold": 0, "seed": 0})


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
    """A standard normal draw per case, for each of its images."""
    return random.normal(size=images["group"].max() + 1)[images["group"]]


def answer(images, log_odds, random, seed=0):
    """Stored predictions, each right with the given log-odds."""
    margin = log_odds - logit(random.random(len(images)))
    score = expit(np.where(images["label"] == 1, margin, -margin))
    return images.assign(seed=seed, predicted=(score > 0.5).astype(int), score=score)


def predictions(images, rate, spread, random):
    return answer(images, centre(rate, spread) + spread * case_effects(images, random), random)


def related(images, rates, spreads, random):
    """Predictions for each rate and spread. The cases that they find hard are partly the same ones."""
    shared = case_effects(images, random)
    effects = [np.sqrt(0.5) * (shared + case_effects(images, random)) for _ in rates]
    sides = zip(rates, spreads, effects, strict=True)
    return [answer(images, centre(rate, spread) + spread * effect, random) for rate, spread, effect in sides]


def two_revisions(images, rates, seeds, random, spread=1.5, seed_spread=0.2, interaction=0.4):
    """One model at two revisions. A seed shifts all its log-odds, and each case's again."""
    hardness = spread * case_effects(images, random)
    total = float(np.sqrt(spread**2 + seed_spread**2 + interaction**2))

    def train(rate, seed):
        luck = seed_spread * random.normal() + interaction * case_effects(images, random)
        return answer(images, centre(rate, total) + hardness + luck, random, seed)

    return [pd.concat([train(rate, seed) for seed in range(seeds)], ignore_index=True) for rate in rates]
