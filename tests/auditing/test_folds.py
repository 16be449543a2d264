"""Means over folds, against brute force and mlscorecheck."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from histobench.auditing.arithmetic import folds as module
from histobench.auditing.arithmetic.folds import LINEAR, Folding, some_division_fits
from tests.auditing.truths import fold_problems, peer_fits_folds, we_fit_folds

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pulp")  # the peer's solver


def every_mean(folds):
    counts = np.array(list(product(*(range(count + 1) for fold in folds for count in fold))))
    tp, tn, (positives, negatives) = counts[:, ::2], counts[:, 1::2], np.array(folds).T
    recall, specificity = (tp / positives).mean(1), (tn / negatives).mean(1)
    accuracy = ((tp + tn) / (positives + negatives)).mean(1)
    return dict(zip(LINEAR, (accuracy, recall, specificity, (recall + specificity) / 2), strict=True))


@pytest.mark.parametrize("solver", ["listing", "HiGHS"])
def test_listed_folds_against_brute_force(solver, monkeypatch):
    if solver == "HiGHS":
        monkeypatch.setattr(module, "_MAX_POINTS", 0)
    random, answers = np.random.default_rng(0), Counter()
    for _ in range(150 if solver == "listing" else 40):
        folds = tuple(map(tuple, random.integers(1, 6, (3, 2)).tolist()))
        means = every_mean(folds)
        one = random.integers(len(means["recall"]))
        names = random.choice(LINEAR, random.integers(1, 5), replace=False)
        centres = {
            str(name): means[name][one] + random.choice([0, 0, random.normal(0, 0.03)]) for name in names
        }
        windows = {name: (centre - 0.0021, centre + 0.0021) for name, centre in centres.items()}
        fits = np.all([abs(means[name] - centre) <= 0.0021 for name, centre in centres.items()], axis=0).any()
        totals = tuple(np.sum(folds, axis=0).tolist())
        assert some_division_fits(Folding(3, listed=folds), totals, windows) == fits, (folds, windows)
        answers[fits] += 1
    assert min(answers.values()) > 5


@pytest.mark.parametrize(("positives", "negatives", "count"), [(7, 9, 3), (5, 6, 4), (10, 4, 2)])
def test_every_division_into_equal_folds_is_listed_once(positives, negatives, count):
    sizes = [len(part) for part in np.array_split(range(positives + negatives), count)]
    shares = (own for own in product(*(range(1, size) for size in sizes)) if sum(own) == positives)
    wanted = {tuple(sorted((p, size - p) for p, size in zip(own, sizes, strict=True))) for own in shares}
    found = Folding(count, "equal").divisions(positives, negatives, (1, 1))
    assert sorted(tuple(sorted(folds)) for folds in found) == sorted(wanted)


@pytest.mark.parametrize("kind", ["stratified", "equal"])
def test_mlscorecheck_agrees(kind):
    answers = Counter()
    for folds, means in fold_problems(30 if kind == "stratified" else 12, kind):
        answers[we_fit_folds(folds, means, kind), peer_fits_folds(folds, means, kind)] += 1
    assert set(answers) == {(True, True), (False, False)}


def test_scikit_learns_stratified_folds_are_among_ours():
    from sklearn.model_selection import StratifiedKFold

    for positives, negatives in product(range(11, 16), range(20, 25)):
        labels = np.repeat([1, 0], [positives, negatives])
        tests = (labels[test] for _, test in StratifiedKFold(5).split(labels, labels))
        folds = tuple(sorted((test.sum(), len(test) - test.sum()) for test in tests))
        assert folds in Folding(5, "stratified").divisions(positives, negatives, (1, 1))


COUNTS = {"positives": 38, "negatives": 262, "folds": 5}


@pytest.mark.parametrize(
    ("cells", "options", "verdict", "said"),
    [
        ("94.47,91.39,97.33", COUNTS, "undetermined", "--fold-sizes stratified settles it"),
        ("94.47,91.39,97.33", COUNTS | {"fold_sizes": "stratified"}, "impossible", "5 stratified folds"),
        ("94.47,91.39,97.33", COUNTS | {"fold_sizes": "equal"}, "impossible", "5 folds of equal size"),
        ("71.17,70.83,77.78", {"fold_sizes": "4+6,3+9"}, "impossible", "4+6, 3+9"),
        ("77.50,70.83,80.56", {"fold_sizes": "4+6,3+9"}, "possible", "whole counts"),
        ("80.00,75.00,83.33", {"fold_sizes": "8+12,4+6"}, "possible", "pooled"),
    ],
)
def test_the_command(audited, cells, options, verdict, said):
    output = audited(f"Accuracy,Recall,Specificity\n{cells}\n", as_json=False, **options)
    assert f"row 1  {verdict}" in output and said in output
