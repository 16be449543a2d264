"""The verdict rules on simulated studies: the measurements behind docs/reference/verdicts.md."""

from collections import Counter

from histobench.evaluation.study_comparisons import leakage_gap
from histobench.reproduction.rules import Tolerance, predict_draw, reproduction_verdict, survival_verdict
from histobench.scoring.resampling import resample
from histobench.study.params import Audit
from tests.helpers import raw_params
from tests.scoring import simulate

SHIPPED = Audit(**raw_params()["audit"])
TOLERANCE = Tolerance(SHIPPED.margin, SHIPPED.widest)


def shares(verdicts):
    counts = Counter(verdicts)
    return Counter({verdict: count / counts.total() for verdict, count in counts.items()})


def reproductions(overstated, repeats, samples, random, rate=0.95, images=624, noise=0.01):
    """The paper prints one draw, plus `overstated`. Each training shifts the true rate by `noise`."""
    draws = random.binomial(images, random.normal(rate, noise, (samples, repeats + 1)).clip(0, 1)) / images
    return shares(
        reproduction_verdict(predict_draw(ours), printed + overstated, TOLERANCE) for printed, *ours in draws
    )


def survivals(images, rate, loss, samples, random):
    """Both splits find the same groups hard; keeping them apart shifts each group's log-odds some more."""

    def verdict():
        hardness = simulate.case_effects(images, random)
        by_image = simulate.centre(rate, 1) + hardness
        apart = (
            simulate.centre(rate - loss, 1.09**0.5) + hardness + 0.3 * simulate.case_effects(images, random)
        )
        sides = (simulate.answer(images, odds, random) for odds in (by_image, apart))
        gap = leakage_gap(
            *(resample(side, 300, classes=simulate.classes_of(images), auc=False) for side in sides)
        )
        return survival_verdict(*(gap["accuracy"][key] for key in ("value", "low", "high")), TOLERANCE)

    return shares(verdict() for _ in range(samples))
