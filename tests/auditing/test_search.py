"""The search and the verdicts against brute force, which lists every matrix."""

from itertools import product
from random import Random

import numpy as np
import pytest

from histobench.auditing.arithmetic.quantities import FORMULAS
from histobench.auditing.arithmetic.search import PROOF_WORK, find_matrix
from histobench.auditing.arithmetic.sizes import Sizes
from tests.auditing.brute_force import RATES, matrices_within, textbook
from tests.auditing.printing import verdict_of


@pytest.mark.parametrize(
    "known",
    [
        {"positives": 61, "negatives": 38},
        {"test_size": 90},
        {"max_size": 30},
        {"min_size": 45, "max_size": 50},
        {"positives": 9, "max_size": 40},
        {"negatives": 20, "min_size": 25, "max_size": 40},
    ],
    ids=str,
)
def test_the_search_finds_a_matrix_exactly_if_there_is_one(known):
    random, counts, found = Random(0), matrices_within(**known), 0
    values = textbook(*counts)
    values["positive_f1"] = values["f1"]
    for _ in range(200):
        index, width = random.randrange(counts.shape[1]), random.choice([0.0002, 0.002, 0.01])
        centres = {
            name: values[name][index] + random.uniform(-2, 2) * width
            for name in random.sample(list(FORMULAS), random.randint(2, 5))
        }
        bounds = tuple((name, centre - width, centre + width) for name, centre in centres.items())
        fits = np.all([(values[name] >= low) & (values[name] <= high) for name, low, high in bounds], axis=0)
        matrix = find_matrix(bounds, Sizes(**known), PROOF_WORK, random.random() < 0.5)
        assert (matrix is not None) == fits.any(), bounds
        if matrix:
            assert list(matrix) in counts[:, fits].T.tolist()
            found += 1
    assert 20 < found < 180


def every_reading(counts):
    plain = [textbook(*counts), textbook(*counts[::-1])]
    for values, average, count in product(plain, ["macro", "weighted"], [0, 2, 3, 5]):
        averaged = ("precision", "f1", "recall", "specificity", "npv")[:count]
        reading = values | {name: values[f"{average}_{name}"] for name in averaged}
        yield reading
        if (average, count) == ("macro", 3):
            yield reading | {"f1": values["f1_of_macros"]}
            yield values | dict.fromkeys(averaged, values["accuracy"])


@pytest.mark.parametrize(
    "known", [{"positives": 17, "negatives": 8}, {"test_size": 19}, {"max_size": 12}], ids=str
)
def test_verdicts_blame_the_fewest_cells(known):
    random, readings, blamed = Random(1), list(every_reading(matrices_within(**known))), []
    for _ in range(60):
        source = random.choice(readings)
        index = random.randrange(len(source["f1"]))
        row = {
            name: min(max(round(100 * source[name][index]) + random.choice([0, 0, 0, 0, -3, 5]), 2), 98)
            for name in random.sample([*RATES, "accuracy", "mcc"], 5)
        }

        def misses(reading, row=row):
            return sum(abs(100 * reading[name] - value - 0.25) > 0.75 + 1e-7 for name, value in row.items())

        fewest = min(misses(reading).min() for reading in readings)
        verdict = verdict_of({name: str(value) for name, value in row.items()}, **known)
        assert verdict["verdict"] == ("impossible" if fewest else "possible"), row
        assert all(len(choice["would_fit"]) == fewest for choice in verdict["explanations"])
        blamed.append(fewest)
    assert {0, 1, 2} <= set(blamed)
