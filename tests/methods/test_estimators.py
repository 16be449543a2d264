from itertools import combinations

import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.estimators_baseline import grid_search, problem
from histobench.methods import svm
from histobench.methods.shared.estimator import flat
from histobench.methods.shared.search import Search, inner_folds
from histobench.methods.shared.settings import Method

GRIDS = {
    "lda": {"shrinkage": [0.01, 0.5, 1]},
    "svm": {"c": [100, 0.1, 10], "gamma": [0.1, 3]},
    "logistic": {"c": [1, 0.01]},
    "knn": {"k": [1, 15, 5]},
}
each_kind = pytest.mark.parametrize("kind", GRIDS)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def method(kind, **keys):
    return Method.parse({"kind": kind, "input": "df"} | GRIDS.get(kind, {}) | keys)


def rows(images, features, classes=2):
    x, y, units, x_test = problem(images, features, classes)
    return flat(x), y, units, flat(x_test)


@each_kind
@pytest.mark.parametrize(
    ("images", "features", "classes", "weighed"),
    [(48, 150, 2, True), (200, 30, 4, True), (100, 80, 3, False), (60, 1, 2, False)],
)
def test_equals_grid_search(kind, images, features, classes, weighed):
    x, y, units, x_test = rows(images, features, classes)
    x[:, 1:3] = x_test[:, 1:3] = 7  # constant features
    settings = method(kind, class_weights=weighed)
    ours = settings.fit(x, y, units, 0)
    theirs, index, score = grid_search(settings, x, y, units, tol=1e-8)
    assert ours.chosen == settings.grid[index]
    assert (np.diag(ours.inner_counts) / np.bincount(y)).mean() == pytest.approx(score)
    answer = settings.answer(ours.classifier, x_test)
    np.testing.assert_array_equal(answer.predicted, theirs.predict(x_test))
    np.testing.assert_array_equal(ours.classifier.predict(x_test), theirs.predict(x_test))
    tolerance = 1e-6 if kind == "lda" else 5e-3  # where the iterative solvers stop
    if settings.gives_probabilities:
        np.testing.assert_allclose(answer.probabilities, theirs.predict_proba(x_test), atol=tolerance)
        np.testing.assert_allclose(ours.classifier.predict_proba(x_test), answer.probabilities, atol=1e-9)
    if kind in ("lda", "svm"):
        assert ours.classifier[-1].get_params() == theirs[-1].get_params()
        decisions = theirs.decision_function(x_test)
        np.testing.assert_allclose(ours.classifier.decision_function(x_test), decisions, atol=tolerance)
        if classes == 2 or kind == "svm":
            margins = answer.margins[:, 1] if classes == 2 else answer.margins
            np.testing.assert_allclose(margins, decisions, atol=tolerance)


@each_kind
def test_constant_features_give_the_first_settings_and_unweighed_the_majority_class(kind):
    x, y = np.full((24, 5), 3.0), np.array([1, 1, 0] * 8)
    settings = method(kind, class_weights=False, **({"k": [15, 13]} if kind == "knn" else {}))
    trained = settings.fit(x, y, np.arange(24), 0)
    assert trained.chosen == settings.grid[0]
    answer = settings.answer(trained.classifier, x)
    assert np.isfinite(answer.margins).all()
    assert answer.predicted.all()


@each_kind
def test_a_rare_class_is_found_as_often_as_a_common_one(kind):
    random = np.random.default_rng(0)
    y, label = np.arange(600) % 10 == 0, np.arange(1000) % 2
    x, x_test = (random.normal(size=(len(each), 2)) + each[:, None] for each in (y, label))

    def recall(weighed):
        settings = method(kind, class_weights=weighed, **{"svm": {"c": 1}, "knn": {"k": 20}}.get(kind, {}))
        return settings.fit(x, y.astype(int), np.arange(600), 0).classifier.predict(x_test[label == 1]).mean()

    assert recall(weighed=False) < 0.4 < 0.65 < recall(weighed=True)


def test_inner_folds_by_group_do_not_reward_recognising_the_group():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(300), 6)
    y = group % 2
    x = random.normal(size=(300, 3))[group] + 0.01 * random.normal(size=(1800, 3)) + 0.7 * y[:, None]
    settings = method("knn", k=[1, 91])
    assert settings.fit(x, y, np.arange(1800), 0).chosen == {"k": 1}
    assert settings.fit(x, y, group, 0).chosen == {"k": 91}


@given(st.lists(st.integers(0, 3), min_size=6, max_size=30).filter(lambda labels: len(set(labels)) > 2))
def test_inner_folds_keep_units_whole_and_spread_each_class(labels):
    units = np.repeat(np.arange(len(labels)), np.arange(len(labels)) % 3 + 1)
    y = np.array(labels)[units]
    for train, held in inner_folds(y, units, 3):
        assert sorted([*train, *held]) == list(range(len(y)))
        assert not set(units[train]) & set(units[held])
        for label in set(labels):
            assert abs(len(set(units[held][y[held] == label])) - labels.count(label) / 3) < 1


def test_two_groups_of_one_class_each_are_searched_by_row():
    y = np.repeat([0, 1], 6)
    assert [sorted(y[held]) for _, held in inner_folds(y, y, 3)] == [[0, 0, 1, 1]] * 3


def test_a_grid_of_one_point_is_not_searched():
    search = Search([{"c": 1}], np.arange(6) % 2, np.arange(6), 3)
    assert search.choose(lambda train, held: pytest.fail("searched")) == {"c": 1}


def test_a_large_svm_searches_on_some_rows_and_fits_all_on_the_kernel_matrix(monkeypatch):
    x, y, units, x_test = rows(120, 20)
    fits, fit = [], SVC.fit
    with monkeypatch.context() as patch:
        patch.setattr(svm, "SEARCHED_ROWS", 60)
        patch.setattr(SVC, "fit", lambda self, x, y: fits.append((self.kernel, len(y))) or fit(self, x, y))
        trained = method("svm").fit(x, y, units, 0)
    assert trained.inner_counts.sum() == 60
    assert {kernel for kernel, _ in fits} == {"precomputed"}
    assert fits[-1][1] == 120
    theirs, *_ = grid_search(method("svm", **trained.chosen), x, y, units)
    np.testing.assert_allclose(
        trained.classifier.decision_function(x_test), theirs.decision_function(x_test), atol=1e-6
    )


@pytest.mark.parametrize("kind", [*GRIDS, "pairwise_svm"])
def test_skops_loads_it_trusting_nothing(kind):
    x, y, units, x_test = rows(60, 100, 3)
    classifier = method(kind).fit(x, y, units, 0).classifier
    stored = skops.io.dumps(classifier)
    assert b"histobench" not in stored
    loaded = skops.io.loads(stored)
    np.testing.assert_array_equal(loaded.decision_function(x_test), classifier.decision_function(x_test))
    assert hasattr(loaded, "predict_proba") == method(kind).gives_probabilities


@pytest.mark.parametrize("classes", [2, 4])
def test_the_pairwise_svm_standardises_each_pair_on_its_own(classes):
    x, y, units, x_test = rows(160, 8, classes)
    x[y == 3] *= 50  # one scaling for all would squeeze the other classes together
    votes = np.zeros((len(x_test), classes))
    for pair in combinations(range(classes), 2):
        own = np.isin(y, pair)
        mean, spread = x[own].mean(axis=0), x[own].std(axis=0)
        machine = SVC(C=1, gamma=1 / 8).fit((x[own] - mean) / spread, y[own])
        votes[np.arange(len(votes)), machine.predict((x_test - mean) / spread)] += 1
    settings = method("pairwise_svm")
    classifier = settings.fit(x, y, units, 0).classifier
    answer = settings.answer(classifier, x_test)
    assert (votes[np.arange(len(votes)), answer.predicted] == votes.max(axis=1)).all()
    np.testing.assert_array_equal(answer.predicted, classifier.predict(x_test))
    assert len(np.unique(answer.margins[:, 1])) == len(x_test)


def test_tied_neighbours_have_no_lead_and_answer_as_scikit_learn_does():
    random = np.random.default_rng(0)
    x, x_test, y = random.normal(size=(200, 3)), random.normal(size=(300, 3)), np.arange(200) % 2
    settings = method("knn", k=10)
    classifier = settings.fit(x, y, np.arange(200), 0).classifier
    theirs = make_pipeline(StandardScaler(), KNeighborsClassifier(10)).fit(x, y)
    answer = settings.answer(classifier, x_test)
    np.testing.assert_array_equal(answer.predicted, theirs.predict(x_test))
    np.testing.assert_array_equal(classifier.predict(x_test), answer.predicted)
    np.testing.assert_allclose(answer.margins[:, 1], 2 * theirs.predict_proba(x_test)[:, 1] - 1)
