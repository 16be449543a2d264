"""Which class each of a user's names and codes stands for."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from histobench.core.confusion import confusion
from histobench.core.errors import InputError
from histobench.tables.columns import Source, filled, folded, lines, listing, parse_number

BINARY_CODES = ("1", "0", "-1")
_PUNCTUATION = re.compile(r"[^\w<>≤≥+-]|_|-(?!-*$)")
_SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0", "b": "benign", "m": "malignant"}


def class_key(text: str) -> str:
    """One spelling of a class: `Malignant` and `M` give `malignant`, `1.0` and `TRUE` give `1`."""
    number = parse_number(text)
    if np.isfinite(number):
        return f"{number + 0:.15g}"
    # Signs and comparisons stay: HER2+ is not HER2-, nor <50% >50%.
    key = _PUNCTUATION.sub("", folded(text)).replace("tumour", "tumor") or text
    return _SYNONYMS.get(key, key)


@dataclass
class Classes:
    """The classes by number, and every spelling of them that the file has shown. Of two, 1 is positive."""

    path: Source
    names: list[str]
    notes: list[str]
    in_order: bool = False  # codes number `names` unless the labels say otherwise; a study's convention
    numbers: dict[str, int] = field(init=False)  # by class key
    assumed: bool = False  # what the codes, or a high score, stand for

    def __post_init__(self) -> None:
        self.numbers = {class_key(name): number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def add_titles(self, titles: dict[str, str]) -> None:
        """Let `ductal carcinoma` stand for the class `DC`."""
        for number, name in enumerate(self.names):
            if name in titles:
                self.numbers.setdefault(class_key(titles[name]), number)

    def plain_score_side(self) -> int:
        """A score with no class in its name is that of the class with the higher code."""
        codes = [key for key in self.numbers if key.isdecimal()]
        return int(self.number(max(codes, key=int, default="1")) != 0)

    def set_code(self, code: str, number: int) -> None:
        """Of two classes, saying what 0 or 1 means settles the other too."""
        self.numbers.setdefault(code, number)
        if len(self) == 2 and code in BINARY_CODES:
            for other in BINARY_CODES:
                self.numbers.setdefault(other, number if (other == "1") == (code == "1") else 1 - number)

    def learn(self, cells: pd.Series, label: pd.Series) -> None:
        """Take the meaning of a column's codes from the known labels; a row that disagrees is an error."""
        if not (known := filled(cells)).all():
            cells, label = cells[known], label[known]
        codes, keys = _class_keys(cells)
        counts = np.bincount(codes * len(self) + label, minlength=len(keys) * len(self)).reshape(
            -1, len(self)
        )
        unknown = set(keys) - self.numbers.keys()
        if len(unknown) > len(self) or (unknown and len(self) > 2 and len(keys) < counts.any(axis=0).sum()):
            self.notes.append(f"Not used: column {cells.name!r} holds other classes.")
            return
        for code in np.argsort(-counts.sum(axis=1)):
            if keys[code] not in self.numbers:
                self.set_code(keys[code], int(counts[code].argmax()))
                if len(self) == 2 and keys[code] in BINARY_CODES and not self.numbers["1"]:
                    self.notes.append(f"By the labels, 1 stands for {self.names[0]!r}, the negative class.")
        wrong = cells.index[np.array([self.numbers[key] for key in keys], int)[codes] != label]
        if len(wrong):
            raise InputError(
                f"{self.path}: conflicting labels on {lines(wrong)}: column {cells.name!r} has "
                f"{cells[wrong[0]]!r} for an image that is {self.names[label[wrong[0]]]!r}. Correct them, or "
                "say what the column holds with --label-column or --prediction-column"
            )

    def number(self, key: str) -> int | None:
        is_code = key in BINARY_CODES if len(self) == 2 else key.isdecimal()
        if is_code and not any(map(str.isdecimal, self.numbers)):
            self._assume_codes()
        return self.numbers.get(key)

    def _assume_codes(self) -> None:
        self.assumed = True
        if len(self) > 2:
            self.numbers |= {str(number): number for number in range(len(self))}
            self.notes.append(f"The codes from 0 are taken to mean {listing(self.names, len(self))}.")
            return
        negative, positive = self.names
        # Keras and PyTorch number classes alphabetically, and people give 1 to the positive one.
        if not self.in_order and class_key(positive) < class_key(negative):
            raise InputError(
                f"{self.path}: 1, or a high score, may stand for either class, so the positive class is "
                f"ambiguous. Give --positive {positive + '=1'!r} or {positive + '=0'!r}"
            )
        self.set_code("1", 1)
        self.notes.append(f"The code 1, or a high score, is taken to mean {positive!r}.")

    def check_direction(self, label: np.ndarray, predicted: np.ndarray) -> None:
        """Predictions that fit other classes far better were most likely read with the wrong codes."""
        if not self._fit_other_classes(confusion(label, predicted, len(self))):
            return
        if not self.assumed:
            how = "are far worse than chance" if len(self) == 2 else "fit other classes far better"
            self.notes.append(f"The predictions {how}. Are the classes swapped?")
        elif len(self) == 2:
            positive = self.names[1]
            raise InputError(
                f"{self.path}: the positive class is ambiguous: if 1, or a high score, means "
                f"{positive!r}, the predictions are far worse than chance. Write the classes' names, "
                f"or give --positive {positive + '=0'!r} or {positive + '=1'!r}"
            )
        else:
            raise InputError(
                f"{self.path}: the classes' codes are ambiguous: the predictions fit another order far "
                f"better than {listing(self.names, len(self))}. Write the classes' names, or give them in "
                "the order of their codes with --classes"
            )

    def _fit_other_classes(self, counts: np.ndarray) -> bool:
        """Whether another matching raises the recalls by about three standard errors, or more."""
        present = np.flatnonzero(counts.any(axis=1))
        sizes = counts.sum(axis=1)[present]
        shares = counts[present] / sizes[:, None]
        recalls = shares[np.arange(len(present)), present]
        if len(self) == 2:
            return len(present) == 2 and bool(recalls.mean() < 0.5 - sizes.min() ** -0.5)
        if (recalls == shares.max(axis=1)).all() or (not self.assumed and recalls.mean() > 2 / len(self)):
            return False
        from scipy.optimize import linear_sum_assignment

        rows, best = linear_sum_assignment(shares, maximize=True)
        return bool((shares[rows, best] - recalls).sum() > 2 * np.sqrt((1 / sizes[best != present]).sum()))

    def encode(self, cells: pd.Series) -> pd.Series:
        codes, keys = _class_keys(cells)
        found = [self.number(key) for key in keys]
        numbers = np.array([-1 if number is None else number for number in found])[codes]
        if len(unknown := cells.index[numbers < 0]):
            typed = repr(cells[unknown[0]]) if cells[unknown[0]] else "an empty cell"
            raise InputError(
                f"{self.path}: {lines(unknown)}: column {cells.name!r} needs one of "
                f"{listing(self.names, 10)}, not {typed}"
            )
        return pd.Series(numbers, index=cells.index)


def _class_keys(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the distinct keys, and those."""
    codes, typed = pd.factorize(cells)
    places, keys = pd.factorize(np.array(list(map(class_key, typed)), dtype=object))
    return places[codes], keys.tolist()
