from itertools import product

import numpy as np
import pytest
import skops.io

from benchmarks.classical_baseline import grid_search, problem
from histobench.core.errors import InputError
from histobench.methods import svm
from histobench.methods.shared.classical import fit_classical
from histobench.methods.shared.settings import Lda, Svm

LDA = Lda(kind="lda", input="df", shrinkage=[0.01, 0.1, 0.5, 0.9, 1])
SVM = Svm(kind="svm", input="df", c=[0.1, 1, 10], gamma=[0.1, 1, 3])
both = pytest.mark.parametrize("settings", [LDA, SVM], ids=["lda", "svm"])


def grid(settings):
    if settings.kind == "lda":
        return [{"shrinkage": shrinkage} for shrinkage in settings.shrinkage]
    return [{"c": c, "gamma": gamma} for c, gamma in product(settings.c, settings.gamma)]


def assert_like_grid_search(settings, train, validation, x_test):
    ours, chosen = fit_classical(settings, *train, *validation)
    theirs, index = grid_search(settings, *train, *validation)
    assert chosen == grid(settings)[index]
    assert ours[-1].get_params() == theirs[-1].get_params()
    np.testing.assert_array_equal(ours.predict(x_test), theirs.predict(x_test))
    np.testing.assert_allclose(ours.decision_function(x_test), theirs.decision_function(x_test), atol=1e-6)
    if settings.kind == "lda":
        np.testing.assert_allclose(ours.predict_proba(x_test), theirs.predict_proba(x_test), atol=1e-6)


@both
@pytest.mark.parametrize(("images", "features"), [(40, 300), (200, 30), (100, 80), (60, 1)])
def test_equals_grid_search(settings, images, features):
    parts = [(x.astype(float), y) for x, y in problem(images, features)]
    for x, _ in parts:
        x[:, 1:3] = 7  # constant features
    assert_like_grid_search(settings, parts[0], parts[1], parts[2][0])


def test_svm_past_the_gram_limit_equals_grid_search(monkeypatch):
    monkeypatch.setattr(svm, "GRAM_LIMIT", 10)
    monkeypatch.delattr(svm, "_on_gram_matrix")
    train, validation, (x_test, _) = problem(80, 20)
    assert_like_grid_search(SVM, train, validation, x_test)


@both
def test_constant_features_give_the_majority_class_and_the_first_settings(settings):
    x, y = np.full((12, 5), 3, np.uint8), np.array([0, 1, 1] * 4)
    estimator, chosen = fit_classical(settings, x, y, x, y)
    assert chosen == grid(settings)[0]
    assert np.isfinite(estimator.decision_function(x)).all()
    assert estimator.predict(x).all()


@both
def test_the_validation_part_only_chooses(settings):
    settings = settings.model_copy(update={key: [value] for key, value in grid(settings)[-1].items()})
    train, (x_val, y_val), (x_test, _) = problem(60, 20)
    first, _ = fit_classical(settings, *train, x_val, y_val)
    second, _ = fit_classical(settings, *train, 100 * x_val + 5, np.ones_like(y_val))
    np.testing.assert_array_equal(first.decision_function(x_test), second.decision_function(x_test))


@both
def test_skops_loads_it_trusting_nothing(settings):
    train, validation, (x_test, _) = problem(60, 100)
    estimator, _ = fit_classical(settings, *train, *validation)
    stored = skops.io.dumps(estimator)
    assert b"histobench" not in stored
    loaded = skops.io.loads(stored)
    np.testing.assert_array_equal(loaded.decision_function(x_test), estimator.decision_function(x_test))
    assert hasattr(loaded, "predict_proba") == (settings.kind == "lda")


@both
def test_one_training_class_is_refused(settings):
    (x, y), validation, _ = problem(30, 4)
    with pytest.raises(InputError, match="two classes"):
        fit_classical(settings, x, np.ones_like(y), *validation)
