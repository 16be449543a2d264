"""One point of a classical model's grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Candidate:
    settings: dict[str, float]
    predicted: np.ndarray  # for the validation part
    estimator: Callable[[], Any]  # builds the fitted estimator, which only the winner needs
