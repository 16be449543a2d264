"""What a printed metric may have been computed as.

Each quantity is a function of recall, specificity and the share of positives, and never falls as recall or
specificity rises. The formulas take the share twice: `share` wherever the quantity grows with it, `other`
wherever it falls. Equal shares give the value at a point; the two ends of a range of shares give a bound
over that range. They use arithmetic alone, so they serve floats and arrays. An undefined ratio is 0, as
scikit-learn prints it.
"""

from collections.abc import Callable
from typing import Any

Formula = Callable[[Any, Any, Any, Any], Any]
Matrix = tuple[int, int, int, int]  # TP, FN, FP, TN
Bounds = tuple[tuple[str, float, float], ...]  # quantity, lowest and highest value

_TINY = 1e-300


def _recall(recall: Any, specificity: Any, share: Any, other: Any) -> Any:
    return recall


def _specificity(recall: Any, specificity: Any, share: Any, other: Any) -> Any:
    return specificity


def _accuracy(recall: Any, specificity: Any, share: Any, other: Any) -> Any:
    gain = recall - specificity
    return specificity + gain * (share * (gain > 0) + other * (gain <= 0))


def _precision(recall: Any, specificity: Any, share: Any, other: Any) -> Any:
    hits = recall * share
    return hits / (hits + (1 - specificity) * (1 - share) + _TINY)


def _f1(recall: Any, specificity: Any, share: Any, other: Any) -> Any:
    hits = recall * share
    return 2 * hits / (hits + share + (1 - specificity) * (1 - share) + _TINY)


def _of_negatives(formula: Formula) -> Formula:
    return lambda recall, specificity, share, other: formula(specificity, recall, 1 - other, 1 - share)


def _macro(formula: Formula) -> Formula:
    negative = _of_negatives(formula)
    return lambda *rates: (formula(*rates) + negative(*rates)) / 2


def _weighted(formula: Formula) -> Formula:
    negative = _of_negatives(formula)

    def weighted(*rates: Any) -> Any:
        base = negative(*rates)
        gain = formula(*rates) - base
        return base + gain * (rates[2] * (gain > 0) + rates[3] * (gain <= 0))

    return weighted


_npv = _of_negatives(_precision)
_macro_recall, _macro_precision = _macro(_recall), _macro(_precision)


def _mcc(*rates: Any) -> Any:
    informedness = rates[0] + rates[1] - 1
    square = informedness * (_precision(*rates) + _npv(*rates) - 1)
    return (square * (square > 0)) ** 0.5 * (2 * (informedness > 0) - 1)


def _f1_of_macros(*rates: Any) -> Any:
    precision, recall = _macro_precision(*rates), _macro_recall(*rates)
    return 2 * precision * recall / (precision + recall + _TINY)


FORMULAS: dict[str, Formula] = {
    "recall": _recall,
    "specificity": _specificity,
    "accuracy": _accuracy,
    "balanced_accuracy": _macro_recall,
    "precision": _precision,
    "npv": _npv,
    "f1": _f1,
    "positive_f1": _f1,  # which no averaging changes
    "mcc": _mcc,
    "weighted_precision": _weighted(_precision),
    "weighted_f1": _weighted(_f1),
    "weighted_specificity": _weighted(_specificity),
    "weighted_npv": _weighted(_npv),
    "macro_precision": _macro_precision,
    "macro_f1": _macro(_f1),
    "f1_of_macros": _f1_of_macros,
}

_WEIGHTED = {"precision": "weighted_precision", "f1": "weighted_f1"}
_MACRO = {"precision": "macro_precision", "f1": "macro_f1"}
_WEIGHTED_3 = _WEIGHTED | {"recall": "accuracy"}
_MACRO_3 = _MACRO | {"recall": "balanced_accuracy"}

# The quantity behind a column such as `Macro F1`.
CLASS_AVERAGES = {
    "micro": dict.fromkeys(("precision", "recall", "f1"), "accuracy"),
    "weighted": _WEIGHTED_3 | {"specificity": "weighted_specificity", "npv": "weighted_npv"},
    "macro": _MACRO_3 | {"specificity": "balanced_accuracy", "npv": "macro_precision"},
}

# The quantity behind each metric that an averaging changes, plainest first.
UNAVERAGED = "of the positive class"
AVERAGINGS: dict[str, dict[str, str]] = {
    UNAVERAGED: {},
    "class-weighted precision and F1": _WEIGHTED,
    "macro precision and F1": _MACRO,
    "class-weighted precision, recall and F1": _WEIGHTED_3,
    "macro precision, recall and F1": _MACRO_3,
    "macro precision and recall, and their F1": _MACRO_3 | dict.fromkeys(("f1", "macro_f1"), "f1_of_macros"),
    "micro precision, recall and F1": CLASS_AVERAGES["micro"],
    "every rate class-weighted": CLASS_AVERAGES["weighted"],
    "every rate macro-averaged": CLASS_AVERAGES["macro"],
}


def quantity_of(matrix: Matrix, quantity: str) -> float:
    tp, fn, fp, tn = matrix
    share = (tp + fn) / sum(matrix)
    return FORMULAS[quantity](tp / (tp + fn), tn / (fp + tn), share, share)


def rate_range(bounds: Bounds, rate: str) -> tuple[float, float]:
    """What the bounds say directly of recall or specificity."""
    for name, low, high in bounds:
        if name == rate:
            return low if low > 0 else 0, high if high < 1 else 1
    return 0, 1
