"""Random confusion matrices, printed as authors print them. Written from the textbook formulas."""

import logging
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from math import sqrt
from random import Random

from histobench.auditing.arithmetic.fitting import fit_rounded
from histobench.auditing.arithmetic.rows import Row
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.arithmetic.verdicts import judge
from histobench.auditing.claims import Table
from histobench.auditing.reading.units import table_cells

CNET = ("accuracy", "precision", "npv", "recall", "specificity", "f1", "mcc")
NAHID = ("accuracy", "specificity", "fpr", "fnr", "recall", "precision", "f1")
USUAL = ("accuracy", "precision", "recall", "f1")
CONVENTIONS = (
    "rounded", "truncated", "cell by cell", "padded", "complement", "other class", "weighted", "macro",
    "all weighted", "all macro", "everything",
)  # fmt: skip
SHORT_NAMES = {"accuracy": "acc", "precision": "ppv", "recall": "sens", "specificity": "spec", "f1": "f1p"}


def ratio(part, whole):
    return part / whole if whole else 0.0


def metrics(tp, fn, fp, tn):
    recall, specificity = tp / (tp + fn), tn / (tn + fp)
    return {
        "accuracy": (tp + tn) / (tp + fn + fp + tn),
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "recall": recall,
        "specificity": specificity,
        "fpr": fp / (tn + fp),
        "fnr": fn / (tp + fn),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": ratio(tp * tn - fp * fn, sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def random_matrix(random, largest=1000):
    """Mostly a good classifier; now and then a perfect, a poor or a collapsed one."""
    positives, negatives = (random.randint(5, largest // 2) for _ in range(2))
    recall, specificity = (
        random.choices([random.uniform(0.7, 1), random.random(), 1, 0], [80, 10, 7, 3])[0] for _ in range(2)
    )
    tp, tn = round(recall * positives), round(specificity * negatives)
    return tp, positives - tp, negatives - tn, tn


def digits(value, decimals=2, rounding=ROUND_HALF_UP, scale=100):
    return (Decimal(repr(value)) * scale).quantize(Decimal(10) ** -decimals, rounding)


def print_row(matrix, columns, convention="rounded", random=None):
    """Percentages with two decimals, by column."""

    def uses(name):
        return convention == name or (convention == "everything" and random.random() < 0.4)

    matrix = matrix[::-1] if uses("other class") else matrix
    values, others = metrics(*matrix), metrics(*matrix[::-1])
    for name, weight in (("weighted", (matrix[0] + matrix[1]) / sum(matrix)), ("macro", 0.5)):
        averaged = ("precision", "f1") if uses(name) else ()
        if convention == f"all {name}":
            averaged = ("precision", "f1", "recall", "fnr") + ("specificity", "fpr") * ("fnr" in columns)
        if averaged:
            values |= {key: weight * values[key] + (1 - weight) * others[key] for key in averaged}
            break
    printed = {}
    for key, value in values.items():
        either = random and random.choice([ROUND_DOWN, ROUND_HALF_UP])
        rounding = {"truncated": ROUND_DOWN, "complement": ROUND_DOWN, "rounded": ROUND_HALF_UP}.get(
            convention, either
        )
        printed[key] = digits(value, random.choice([0, 1, 2]) if uses("padded") else 2, rounding)
    if uses("complement"):
        printed |= {"fpr": 100 - printed["specificity"], "fnr": 100 - printed["recall"]}
    return {column: f"{printed[column]:.2f}%" for column in columns}


def class_counts(matrix):
    return {"positives": matrix[0] + matrix[1], "negatives": matrix[2] + matrix[3]}


def cells_of(printed):
    table = Table(place="", columns=list(printed), rows=[{"name": "", "cells": list(printed.values())}])
    return table_cells(table)[0]


def verdict_of(printed, mean=False, **sizes):
    """With two classes declared, and one test set unless it is a mean."""
    return judge(Row(cells_of(printed), Sizes(**sizes), mean, 2, None if mean else 1)).model_dump()


def altered(printed, random, least, most):
    """One cell moved by `least` to `most` points, staying within 0 to 100. Returns the row and the column."""
    while True:
        column = random.choice(list(printed))
        value = float(printed[column].rstrip("%")) + random.choice([-1, 1]) * random.uniform(least, most)
        if 0 <= value <= 100:
            return printed | {column: f"{value:.2f}%"}, column


def peer_finds_consistent(printed, positives, negatives):
    from mlscorecheck.check.binary import check_1_testset_no_kfold

    logging.getLogger("mlscorecheck").setLevel(logging.WARNING)  # it logs every step
    scores = {SHORT_NAMES.get(key, key): float(text.rstrip("%")) / 100 for key, text in printed.items()}
    # Its default tolerance of 1e-6 would let a miss of one hundredth of a digit pass.
    result = check_1_testset_no_kfold(
        {"p": positives, "n": negatives}, scores, 5e-5, numerical_tolerance=1e-9
    )
    return not result["inconsistency"]


def beside_peer(rows):
    """Rows, half of them altered, their counts, and whether they fit our strict reading and the peer's."""
    random = Random(3)
    for number in range(rows):
        matrix = random_matrix(random)
        row, counts = print_row(matrix, CNET), class_counts(matrix)
        if number % 2:
            row, _ = altered(row, random, *random.choice([(0.01, 0.05), (0.1, 5)]))
        ours = fit_rounded(cells_of(row), Sizes(**counts)) is not None
        yield row, counts, ours, peer_finds_consistent(row, **counts)
