"""When a network's learning rate falls and when it stops, from its scores so far."""

import math
from typing import NamedTuple, TypedDict

from histobench.methods.shared.network import PATIENCE, Network

SLOWING = 0.1  # of the learning rate
LAST_SHARE = 0.2  # of the epochs, which run slowed in any case
GAIN = 0.002  # of validation balanced accuracy; less is no progress
REAL_GAIN = 0.01  # of the same, at the slow rate
LEARNT = 0.25  # of the way from chance to perfect, on the training part
SHORTEST_PATIENCE = 4  # epochs, however many steps each has


class Scores(TypedDict):
    """Of one part in one epoch. A history holds the training part's, then the validation part's."""

    epoch: int
    part: str
    loss: float
    accuracy: float
    balanced_accuracy: float
    mcc: float | None


class Standing(NamedTuple):
    rate: float  # of the next epoch
    converged: bool


def patience_epochs(settings: Network, images: int) -> int:
    steps = math.ceil(images / settings.batch_size)
    return max(math.ceil((settings.patience or PATIENCE) / steps), SHORTEST_PATIENCE)


def standing(history: list[Scores], settings: Network, images: int, classes: int) -> Standing:
    """The rate falls once the patience or most epochs are spent. Half a patience without a real gain at
    that rate is convergence. Nothing counts while the network is at chance on its own training part,
    of `images` in `classes`.
    """
    patience = patience_epochs(settings, images)
    learnt, best, waited = False, -math.inf, 0
    scores: list[float] = []
    slow_epochs = -1  # that have run; -1 until the rate falls
    for train, validation in zip(history[::2], history[1::2], strict=True):
        scores.append(validation["balanced_accuracy"])
        learnt |= train["balanced_accuracy"] >= 1 / classes + LEARNT * (1 - 1 / classes)
        if learnt:
            best, waited = (scores[-1], 0) if scores[-1] > best + GAIN else (best, waited + 1)
            is_late = settings.patience and len(scores) >= (1 - LAST_SHARE) * settings.epochs
            if slow_epochs >= 0 or waited >= patience or is_late:
                slow_epochs += 1
    if not settings.patience or slow_epochs < 0:
        return Standing(settings.learning_rate, slow_epochs >= 0)
    settling = math.ceil(patience / 2)
    converged = slow_epochs >= settling and max(scores) < max(scores[:-settling]) + REAL_GAIN
    return Standing(SLOWING * settings.learning_rate, converged)


def best_scores(history: list[Scores]) -> Scores:
    """Validation scores rank by balanced accuracy, then by loss."""
    return max(history[1::2], key=lambda scores: (scores["balanced_accuracy"], -scores["loss"]))
