"""When a network's learning rate falls and when it stops, from its scores so far."""

import math
from typing import NamedTuple, TypedDict

from histobench.methods.shared.network import PATIENCE, Network

SLOWING = 0.1  # of the learning rate
LAST_SHARE = 0.2  # of the epochs, which run slowed in any case
GAIN = 0.002  # of validation balanced accuracy; less is no progress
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
    """`images` and `classes` count what the training part holds. No patience is spent at chance."""
    patience = patience_epochs(settings, images)
    learnt, slowed, best, waited = False, False, -math.inf, 0
    for train, validation in zip(history[::2], history[1::2], strict=True):
        learnt |= train["balanced_accuracy"] >= 1 / classes + LEARNT * (1 - 1 / classes)
        if not learnt:
            continue
        waited += 1
        if validation["balanced_accuracy"] > best + GAIN:
            best, waited = validation["balanced_accuracy"], 0
        slowed |= 2 * waited >= patience or validation["epoch"] >= (1 - LAST_SHARE) * settings.epochs
    slowing = SLOWING if slowed and settings.patience else 1
    return Standing(slowing * settings.learning_rate, waited >= patience)


def best_scores(history: list[Scores]) -> Scores:
    """Validation scores rank by balanced accuracy, then by loss."""
    return max(history[1::2], key=lambda scores: (scores["balanced_accuracy"], -scores["loss"]))
