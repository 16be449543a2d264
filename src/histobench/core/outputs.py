"""What a model answers, for any number of classes, and its columns in a table of predictions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Outputs:
    predicted: np.ndarray  # (images,) class numbers
    # (images, classes): what ranks the images for each class against the rest. Unlike a probability,
    # it does not round to 0 or 1.
    margins: np.ndarray
    probabilities: np.ndarray | None = None  # (images, classes)

    @classmethod
    def of_positive(cls, predicted: np.ndarray, margin: np.ndarray, probability: np.ndarray | None) -> Self:
        """Of two classes, from the values of class 1."""
        probabilities = None if probability is None else np.stack([1 - probability, probability], axis=1)
        return cls(predicted, np.stack([-margin, margin], axis=1), probabilities)

    @classmethod
    def of_logits(cls, logits: np.ndarray) -> Self:
        """Probabilities by softmax, with their log-odds as margins."""
        logits = np.asarray(logits, np.float64)
        rest = [np.logaddexp.reduce(np.delete(logits, k, axis=1), axis=1) for k in range(logits.shape[1])]
        margins = logits - np.stack(rest, axis=1)
        return cls(logits.argmax(axis=1), margins, np.exp(-np.logaddexp(0, -margins)))

    @classmethod
    def of_rows(cls, rows: "pd.DataFrame", classes: int, probabilities: bool) -> Self:
        """The reverse of `columns`, for the rows of one task."""
        predicted = rows["predicted"].to_numpy()
        if classes == 2:
            margin, score = (rows[name].to_numpy(float) for name in ("margin", "score"))
            return cls.of_positive(predicted, margin, score if probabilities else None)

        def each(name: str) -> np.ndarray:
            return rows[[f"{name}_{k}" for k in range(classes)]].to_numpy(float)

        return cls(predicted, each("margin"), each("probability") if probabilities else None)

    def columns(self) -> dict[str, np.ndarray]:
        """Two classes store class 1 alone: `score` is its probability if there is one, else its margin."""
        columns = {"predicted": self.predicted.astype(int)}
        if self.margins.shape[1] == 2:
            score = self.margins if self.probabilities is None else self.probabilities
            return columns | {"score": score[:, 1], "margin": self.margins[:, 1]}
        for name, values in (("margin", self.margins), ("probability", self.probabilities)):
            if values is not None:
                columns |= {f"{name}_{k}": of_class for k, of_class in enumerate(values.T)}
        return columns
