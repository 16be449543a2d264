"""Which of a user's class names and codes stand for the positive class."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.tables.columns import column_key, lines, listing, map_distinct, parse_number

_SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0", "b": "benign", "m": "malignant"}
_USUAL_POSITIVE = {"1", "malignant", "positive", "pos", "tumor", "tumour", "cancer", "abnormal"}
_USUAL_NEGATIVE = {"0", "-1", "benign", "negative", "neg", "nontumor", "nontumour", "normal", "healthy"}
_CODES = ("1", "0", "-1")


class PositiveClassError(InputError):
    """It is not known which of two classes is positive."""


def class_key(text: str) -> str:
    """One spelling of a class: `Malignant` and `M` give `malignant`, `1.0` and `TRUE` give `1`."""
    number = parse_number(text)
    if np.isfinite(number):
        return f"{number + 0:.15g}"
    key = column_key(text) + (text[-1] if text.endswith(("+", "-")) else "")
    return _SYNONYMS.get(key, key)


@dataclass
class Classes:
    """Two classes, and every spelling of them that the file has shown."""

    path: Path
    positive: str
    negative: str
    notes: list[str]
    one_is_positive: bool = False  # unless the labels say otherwise; a study's convention
    sides: dict[str, int] = field(init=False)  # by class key; 1 is positive
    assumed: bool = False  # that 1, or a high score, means the positive class

    def __post_init__(self) -> None:
        self.sides = {class_key(self.positive): 1, class_key(self.negative): 0}

    def name(self, side: int) -> str:
        return self.positive if side else self.negative

    def plain_score_side(self) -> int:
        """A score with no class in its name is that of the class with the higher code."""
        codes = [key for key in self.sides if key.isdecimal()]
        return int(self.side(max(codes, key=int, default="1")) != 0)

    def set_code(self, code: str, side: int) -> None:
        """Saying what 0 or 1 means settles the other too."""
        self.sides.setdefault(code, side)
        if code in _CODES:
            for other in _CODES:
                self.sides.setdefault(other, side if (other == "1") == (code == "1") else 1 - side)

    def learn(self, cells: pd.Series, label: pd.Series) -> None:
        """Take the meaning of a column's codes from the known labels; a row that disagrees is an error."""
        keys = map_distinct(cells[cells != ""], class_key)
        if len(set(keys.unique()) - self.sides.keys()) > 2:
            self.notes.append(f"Not used: column {cells.name!r} holds more than two classes.")
            return
        share = label[keys.index].groupby(keys).mean()
        for key in keys.value_counts().index:
            if key not in self.sides:
                self.set_code(key, int(share[key] > 0.5))
                if key in _CODES and not self.sides["1"]:
                    self.notes.append(f"By the labels, 1 stands for {self.negative!r}, the negative class.")
        wrong = keys.index[keys.map(self.sides) != label[keys.index]]
        if len(wrong):
            raise InputError(
                f"{self.path}: conflicting labels on {lines(wrong)}: column {cells.name!r} has "
                f"{cells[wrong[0]]!r} for an image that is {self.name(label[wrong[0]])!r}. Correct them, or "
                "say what the column holds with --label-column or --prediction-column"
            )

    def side(self, key: str) -> int | None:
        """1 for a spelling of the positive class, 0 for one of the negative class."""
        if key in _CODES and not any(map(str.isdecimal, self.sides)):
            # Keras and PyTorch number classes alphabetically, and people give 1 to the positive one.
            if not self.one_is_positive and class_key(self.positive) < class_key(self.negative):
                raise InputError(
                    f"{self.path}: 1, or a high score, may stand for either class, so the positive class is "
                    f"ambiguous. Give --positive {self.positive + '=1'!r} or {self.positive + '=0'!r}"
                )
            self.set_code("1", 1)
            self.assumed = True
            self.notes.append(f"1, or a high score, is taken to mean {self.positive!r}.")
        return self.sides.get(key)

    def check_direction(self, label: pd.Series, predicted: pd.Series) -> None:
        """Predictions that are far worse than chance were most likely read the wrong way round."""
        classes = (label == predicted).groupby(label).agg(["mean", "size"])
        # Their balanced accuracy lies nearly three standard errors, or more, below one half.
        if len(classes) < 2 or classes["mean"].mean() >= 0.5 - classes["size"].min() ** -0.5:
            return
        if self.assumed:
            raise InputError(
                f"{self.path}: the positive class is ambiguous: if 1, or a high score, means "
                f"{self.positive!r}, the predictions are far worse than chance. Write the classes' names, "
                f"or give --positive {self.positive + '=0'!r} or {self.positive + '=1'!r}"
            )
        self.notes.append("The predictions are far worse than chance. Are the classes swapped?")

    def encode(self, cells: pd.Series) -> pd.Series:
        sides = map_distinct(cells, lambda text: self.side(class_key(text)))
        unknown = cells.index[sides.isna()]
        if len(unknown):
            found = repr(cells[unknown[0]]) if cells[unknown[0]] else "an empty cell"
            raise InputError(
                f"{self.path}: {lines(unknown)}: column {cells.name!r} needs {self.positive!r} or "
                f"{self.negative!r}, not {found}"
            )
        return sides.astype(int)


def choose_classes(names: Iterable[str], chosen: str | None, path: Path, notes: list[str]) -> Classes:
    """`chosen` is the positive class's name, its code in the file, or `name=code`."""
    spelled = {class_key(name): name for name in sorted(names)}
    spelled |= {key: key for key, name in spelled.items() if np.isfinite(parse_number(name))}
    if len(spelled) == 1 and set(spelled) <= set(_CODES):
        absent = "0" if "1" in spelled else "1"
        spelled[absent] = absent
    if len(spelled) != 2:
        raise InputError(
            f"{path}: scoring needs two classes, and the labels are {listing(spelled.values())}. Keep the "
            "rows of exactly two; give `histobench predict` only the images of its model's two classes"
        )
    name, code = _name_and_code(chosen, spelled)
    if name is None and len(spelled.keys() & _USUAL_POSITIVE) == len(spelled.keys() & _USUAL_NEGATIVE) == 1:
        (name,) = spelled.keys() & _USUAL_POSITIVE
    if name not in spelled:
        fault = "the positive class is ambiguous" if name is None else f"no label is {chosen!r}"
        raise PositiveClassError(f"{path}: {fault}. Give --positive with one of {listing(spelled.values())}")
    (other,) = spelled.keys() - {name}
    classes = Classes(path, spelled[name], spelled[other], notes)
    if code:
        classes.set_code(code, 1)
    return classes


def _name_and_code(chosen: str | None, spelled: dict[str, str]) -> tuple[str | None, str | None]:
    if chosen is None:
        return None, None
    if class_key(chosen) in spelled and not ("=" in chosen and chosen not in spelled.values()):
        return class_key(chosen), None
    name, _, code = chosen.rpartition("=")
    if name:
        return class_key(name), class_key(code)
    return (None, class_key(code)) if class_key(code) in _CODES else (class_key(code), None)
