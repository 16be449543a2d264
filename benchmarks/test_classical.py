"""LDA and SVM with their search, on generated features, both sides on one thread."""

from functools import cache, partial

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.classical_baseline import grid_search, problem
from histobench.methods.shared.classical import fit_classical
from tests.helpers import make_params

pytestmark = pytest.mark.parametrize(
    ("kind", "images", "features"),
    [(kind, *size) for kind in ("lda", "svm") for size in [(2000, 2883), (1400, 961)]],
)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@cache
def case(kind, images, features):
    train, validation, (x_test, _) = problem(images, features)
    work = f"{kind.upper()} with its search, {images:,} x {features:,}"
    return work, (make_params().models[f"{kind}_df"], *train, *validation), x_test


def test_ours(measure, kind, images, features):
    work, arguments, _ = case(kind, images, features)
    measure(work, "ours", partial(fit_classical, *arguments), rounds=3)


def test_grid_search(measure, kind, images, features):
    work, arguments, x_test = case(kind, images, features)
    theirs, _ = measure(work, "GridSearchCV", partial(grid_search, *arguments), target=5)
    ours, _ = fit_classical(*arguments)
    assert ours[-1].get_params() == theirs[-1].get_params()
    np.testing.assert_array_equal(ours.predict(x_test), theirs.predict(x_test))
