"""The audit's rates of false accusation, detection and blame, and its agreement with mlscorecheck.

Run from the repository's root: python -m benchmarks.audit_rates [PART]...
The parts are detection, classes, folds, agreement, accusations and undeclared.
"""

import re
import sys
from collections import Counter
from random import Random

import numpy as np
from tabulate import tabulate

from histobench import audit
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.arithmetic.verdicts import UNLESS_UNLIKE, judge, judge_table
from tests.auditing import printing, truths
from tests.auditing.printing import (
    CNET,
    CONVENTIONS,
    NAHID,
    USUAL,
    class_counts,
    print_row,
    random_matrix,
    verdict_of,
)

MISSES = ((0.1, 5), (5, 15))  # points
ASKED = (truths.peer_fits_folds, truths.we_fit_folds, truths.verdict_on_folds)
KNOWLEDGE = {
    "class counts": class_counts,
    "test size": lambda matrix: {"test_size": sum(matrix)},
    "at most 2,000": lambda matrix: {"max_size": 2000},
}


def false_accusations(matrices=2000):
    """The conventions take turns."""
    random, verdicts = Random(1), {name: Counter() for name in KNOWLEDGE}
    for number in range(matrices):
        matrix, columns = random_matrix(random), random.choice([CNET, NAHID, USUAL])
        row = print_row(matrix, columns, CONVENTIONS[number % len(CONVENTIONS)], random)
        for name, sizes in KNOWLEDGE.items():
            verdicts[name][verdict_of(row, **sizes(matrix))["verdict"]] += 1
    return verdicts


def detection(columns, known, least, most, rows=200):
    """Shares of the rows: found impossible; and of those, with the cell among the suspects, and alone."""
    random, found, among, alone = Random(2), 0, 0, 0
    for _ in range(rows):
        matrix = random_matrix(random)
        row, column = printing.altered(print_row(matrix, columns), random, least, most)
        verdict = verdict_of(row, **KNOWLEDGE[known](matrix))
        found += verdict["verdict"] == "impossible"
        among += column in verdict["suspects"]
        alone += verdict["suspects"] == [column]
    return [f"{share:.0%}" for share in (found / rows, among / found, alone / found)]


def print_detection():
    table = [
        [len(columns), known, *detection(columns, known, 0.02, 0.09), *detection(columns, known, 0.1, 5)]
        for columns in (CNET, USUAL)
        for known in KNOWLEDGE
    ]
    shares = ["found", "among suspects", "sole suspect"]
    print("One cell altered by 0.02 to 0.09 points, then by 0.1 to 5")
    print(tabulate(table, ["metrics", "known", *shares, *shares], "github"))


def print_agreement():
    outcomes = Counter((ours, theirs) for *_, ours, theirs in printing.beside_peer(1000))
    table = [[*key, rows] for key, rows in sorted(outcomes.items())]
    print(tabulate(table, ["fits our strict reading", "fits mlscorecheck", "rows"], "github"))


def print_accusations():
    for known, verdicts in false_accusations().items():
        print(f"True rows, given {known}: {dict(verdicts)}")


def print_undeclared():
    """In tables of four, so that rows which fit may speak against their neighbours."""
    tables = (table for *_, table in truths.true_tables(2500, 4, seed=2))
    verdicts = Counter(v.verdict for table in tables for v in judge_table(list(map(truths.row_of, table))))
    print(f"True rows of 2 to 10 classes, single or means, with nothing declared: {dict(verdicts)}")


def found_without_a_matrix(many, folds, average, least, most, rows=200):
    """The shares of altered rows found, and only questioned, given classes, folds and one test's size."""
    random, generator, found, questioned = Random(4), np.random.default_rng(4), 0, 0
    for _ in range(rows):
        classes = random.randint(3, 10) if many else 2
        matrices = truths.random_folds(generator, classes, folds)
        printed, _ = printing.altered(truths.printed_mean(matrices, average, USUAL), random, least, most)
        sizes = Sizes(test_size=int(matrices[0].sum())) if folds == 1 else Sizes()
        row = truths.row_of(printed, sizes, classes=classes, folds=folds, mean=folds > 1)
        verdict = judge(row)
        found += verdict.verdict == "impossible"
        questioned += verdict.reason.endswith(UNLESS_UNLIKE)
    return f"{found / rows:.0%} + {questioned / rows:.0%}"


def found_in_reports(least, most, rows=100):
    random, generator, found = Random(5), np.random.default_rng(5), 0
    for _ in range(rows):
        (matrix,) = truths.random_folds(generator, random.randint(3, 8), 1)
        text = truths.report(matrix, digits=4)
        cell = random.choice(list(re.finditer(r"\d\.\d{4}", text)))
        altered = printing.altered({"cell": f"{float(cell[0]):.2%}"}, random, least, most)[0]["cell"]
        (row,) = audit(f"{text[: cell.start()]}{float(altered[:-1]) / 100:.4f}{text[cell.end() :]}")
        found += row["verdict"] == "impossible"
    return f"{found / rows:.0%}"


def print_classes():
    kinds = [
        (True, 1, "macro"),
        (True, 1, "weighted"),
        (True, 5, "macro"),
        (True, 5, "weighted"),
        (False, 5, "one"),
    ]
    table = [[*kind, *(found_without_a_matrix(*kind, *miss) for miss in MISSES)] for kind in kinds]
    table.append([True, 1, "report", *(found_in_reports(*miss) for miss in MISSES)])
    print(tabulate(table, ["3 to 10 classes", "folds", "averaging", *map(str, MISSES)], "github"))


def print_folds():
    for kind in ("stratified", "listed", "equal"):
        outcomes = Counter(
            (bool(number % 2), *(ask(*problem, kind) for ask in ASKED))
            for number, problem in enumerate(truths.fold_problems(200, kind))
        )
        table = [[*key, rows] for key, rows in sorted(outcomes.items())]
        print(
            tabulate(
                table,
                [f"{kind}: altered", "fits mlscorecheck", "fits ours alike", "verdict", "rows"],
                "github",
            )
        )


if __name__ == "__main__":
    parts = {
        "detection": print_detection,
        "classes": print_classes,
        "folds": print_folds,
        "agreement": print_agreement,
        "accusations": print_accusations,
        "undeclared": print_undeclared,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
