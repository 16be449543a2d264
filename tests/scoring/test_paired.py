import numpy as np
import pandas as pd
import pytest
from scipy import stats

from histobench.scoring.paired import Difference, difference, holm, judge, same_images
from histobench.scoring.resampling import resample
from tests.scoring import simulate, trials

IMAGES = simulate.cohort([20] * 16, [20] * 30)


def compare_predictions(first, second, resamples=2000):
    one, other = resample(first, resamples), resample(second, resamples)
    return {metric: difference(one, other, metric).as_json() for metric in one.draws}


def specificities(rows, *keys):
    benign = rows.query("label == 0")
    return (benign["predicted"] == 0).groupby([benign[key] for key in keys]).mean()


def pair(seeds=1, **options):
    return simulate.two_revisions(IMAGES, (0.85, 0.78), seeds, np.random.default_rng(0), **options)


def test_equal_groups_give_the_paired_t_test():
    first, second = pair()
    expected = stats.ttest_rel(specificities(first, "group"), specificities(second, "group"))
    found = compare_predictions(first, second, resamples=20000)["specificity"]
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval(), abs=0.002)
    assert found["p"] == pytest.approx(expected.pvalue, rel=0.15)


def test_where_only_seeds_vary_it_is_welchs_test():
    sides = [
        pd.concat(
            IMAGES.assign(seed=seed, predicted=(IMAGES["image"] % 20 < wrong).astype(int), score=0.0)
            for seed, wrong in enumerate(errors)
        )
        for errors in ((1, 3, 8), (6, 9, 10, 15))
    ]
    expected = stats.ttest_ind(*(specificities(side, "seed") for side in sides), equal_var=False)
    found = compare_predictions(*sides)["specificity"]
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval(), abs=0.001)
    assert found["p"] == pytest.approx(expected.pvalue, rel=0.01)


def test_pairing_goes_by_image_not_by_row():
    first, second = pair()
    shuffled = second.sample(frac=1, random_state=0)
    assert compare_predictions(first, shuffled) == compare_predictions(first, second)


def test_equal_answers_differ_by_nothing_but_leave_doubt():
    first, _ = pair()
    for found in compare_predictions(first, first).values():
        assert (found["value"], found["p"]) == (0, 1)
        assert found["low"] < 0 < found["high"]


def test_one_patient_alone_makes_no_difference_real():
    right = IMAGES.assign(predicted=IMAGES["label"], score=0.0)
    found = compare_predictions(right, right.assign(predicted=right["label"] | (right["group"] == 0)))
    assert found["accuracy"]["value"] > 0.02
    assert found["accuracy"]["p"] > 0.2


@pytest.mark.parametrize("column", ["image", "label", "group"])
def test_other_images_labels_or_groups_are_not_paired(column):
    first, second = pair()
    assert same_images(first, second)
    second.loc[0, column] += 1
    assert not same_images(first, second)


def test_holm_by_a_worked_example():
    """In order: 0.005 * 4, 0.01 * 3, 0.03 * 2, and 0.04 raised to the one before it."""
    np.testing.assert_allclose(holm([0.01, 0.04, np.nan, 0.03, 0.005]), [0.03, 0.06, np.nan, 0.06, 0.02])
    assert holm([0.6, 0.7]).tolist() == [1, 1]
    assert holm([]).size == 0


def test_verdicts_follow_the_corrected_p():
    family = [
        Difference(0.1, p=0.001),
        Difference(-0.1, p=0.01),
        Difference(0.1, p=0.03),
        Difference(0, p=0.9),
    ]
    verdicts = [each["verdict"] for each in judge([*family, Difference(0.5)])]
    assert verdicts == ["better", "worse", "within noise", "within noise", "undetermined"]


def test_the_leakage_gap_is_covered():
    found = trials.gap_coverage(IMAGES, (0.95, 0.8), (1, 2), 200, np.random.default_rng(0))
    for covered, relative_width in found.values():
        assert covered >= 0.92
        assert relative_width < 1.4


def test_diff_rarely_calls_seeds_real_and_catches_a_ten_point_drop():
    random = np.random.default_rng(0)
    noise, _ = trials.diff_calls(IMAGES, (0.9, 0.9), 3, 0.3, 120, random)
    drop, _ = trials.diff_calls(IMAGES, (0.9, 0.8), 3, 0.1, 30, random)
    assert noise["within noise"] >= 0.94
    assert drop["worse"] >= 0.9
