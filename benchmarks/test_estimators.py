"""The estimators with their search and refit, on generated features, both sides on one thread."""

from functools import cache, partial

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.estimators_baseline import grid_search, problem
from histobench.methods.shared.estimator import flat
from histobench.methods.shared.settings import Method

# Kind, images, features, classes, the target, and settings other than the defaults.
CASES = {
    "lda": ("lda", 1400, 961, 2, 5, {}),
    "svm": ("svm", 1400, 961, 2, 5, {}),
    "logistic": ("logistic", 5000, 384, 8, 3, {}),
    "knn": ("knn", 5000, 384, 8, 3, {}),
    "large_logistic": ("logistic", 20_000, 1024, 8, 3, {"c": [0.001, 0.1, 10]}),
    "large_knn": ("knn", 20_000, 1024, 8, 3, {"k": [20, 5, 1]}),
}
pytestmark = pytest.mark.parametrize("name", CASES)
OURS = {}


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@cache
def case(name):
    kind, images, features, classes, target, keys = CASES[name]
    settings = Method.parse({"kind": kind, "input": "df"} | keys)
    work = f"{settings.title} with its search, {images:,} x {features:,}, {classes} classes"
    return work, target, settings, *problem(images, features, classes)


def fit(name):
    _, _, settings, x, y, units, _ = case(name)
    return settings.fit(flat(x), y, units, 0)


def test_ours(measure, name):
    OURS[name] = measure(case(name)[0], "ours", partial(fit, name))


def test_grid_search(measure, name):
    work, target, settings, x, y, units, x_test = case(name)
    theirs, index, _ = measure(
        work, "GridSearchCV", partial(grid_search, settings, x, y, units), target=target
    )
    ours = OURS.get(name) or fit(name)
    assert ours.chosen == settings.grid[index]
    # The logistic solvers stop at different distances from the optimum.
    assert np.mean(ours.classifier.predict(flat(x_test)) == theirs.predict(x_test)) > 0.99
