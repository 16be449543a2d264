"""The audit's rates of false accusation, detection and blame, and its agreement with mlscorecheck.

Run from the repository's root: python -m benchmarks.audit_rates [detection] [agreement] [accusations]
"""

import sys
from collections import Counter
from random import Random

from tabulate import tabulate

from tests.auditing import printing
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

KNOWLEDGE = {
    "class counts": class_counts,
    "test size": lambda matrix: {"test_size": sum(matrix)},
    "at most 2,000": lambda matrix: {"max_size": 2000},
}


def false_accusations(matrices=2000):
    """The conventions take turns. The tests run every one on 10,000 matrices with known class counts."""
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


if __name__ == "__main__":
    parts = {"detection": print_detection, "agreement": print_agreement, "accusations": print_accusations}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
