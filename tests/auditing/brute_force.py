"""Every confusion matrix of a size, and its metrics by the textbook formulas."""

from functools import cache

import numpy as np

RATES = ("precision", "recall", "f1", "specificity", "npv")


@cache
def all_matrices(smallest, largest):
    """TP, FN, FP, TN as arrays, with both classes present."""
    grids = [
        (tp, positives - tp, size - positives - tn, tn)
        for size in range(smallest, largest + 1)
        for positives in range(1, size)
        for tp, tn in [np.indices((positives + 1, size - positives + 1)).reshape(2, -1)]
    ]
    return np.concatenate(grids, axis=1)


def matrices_within(positives=None, negatives=None, test_size=None, min_size=2, max_size=None):
    size = test_size or (positives and negatives and positives + negatives)
    tp, fn, fp, tn = counts = all_matrices(size or min_size, size or max_size)
    return counts[:, (tp + fn == (positives or tp + fn)) & (fp + tn == (negatives or fp + tn))]


def ratio(part, whole):
    return part / np.where(whole == 0, 1, whole)


def textbook(tp, fn, fp, tn):
    def of_one_class(tp, fn, fp, tn):
        fractions = (tp, tp + fp), (tp, tp + fn), (2 * tp, 2 * tp + fp + fn), (tn, tn + fp), (tn, tn + fn)
        return {name: ratio(*fraction) for name, fraction in zip(RATES, fractions, strict=True)}

    own, other, size = of_one_class(tp, fn, fp, tn), of_one_class(tn, fp, fn, tp), tp + fn + fp + tn
    values = dict(own, accuracy=(tp + tn) / size)
    values["mcc"] = ratio(tp * tn - fp * fn, np.sqrt(1.0 * (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    for name in RATES:
        values[f"macro_{name}"] = (own[name] + other[name]) / 2
        values[f"weighted_{name}"] = (own[name] * (tp + fn) + other[name] * (fp + tn)) / size
    precision, recall = values["macro_precision"], values["macro_recall"]
    return values | {
        "balanced_accuracy": recall,
        "f1_of_macros": ratio(2 * precision * recall, precision + recall),
    }


def fits_when_rounded(printed, positives, negatives):
    tp, tn = np.indices((positives + 1, negatives + 1))
    values = textbook(tp, positives - tp, negatives - tn, tn)
    misses = [abs(100 * values[name] - float(text.rstrip("%"))) for name, text in printed.items()]
    return bool((np.max(misses, axis=0) <= 0.005 + 1e-7).any())
