import numpy as np
import pandas as pd
import pytest
from scipy import stats

from histobench.scoring.paired import Difference, difference, drop, holm, judge, same_images
from histobench.scoring.resampling import resample
from tests.scoring import simulate, trials

IMAGES = simulate.cohort([20] * 16, [20] * 30)


def compare_predictions(first, second, resamples=2000):
    one, other = resample(first, resamples), resample(second, resamples)
    return {metric: difference(one, other, metric).as_json() for metric in one.metrics}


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
            IMAGES.assign(
                seed=seed, predicted=(IMAGES["image"] % 20 < wrong).astype(int), score=0.0, margin=0.0
            )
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
    right = IMAGES.assign(predicted=IMAGES["label"], score=0.0, margin=0.0)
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


def test_the_leakage_gap_is_covered_on_ten_slides_of_several_classes():
    slides = simulate.slides(simulate.KATHER // 5)
    found = trials.gap_coverage(slides, (0.87, 0.63), (0.5, 1.5), 150, np.random.default_rng(0))
    for covered, relative_width in found.values():
        assert covered >= 0.92
        assert relative_width < 1.6


def test_a_drop_allows_for_one_more_patient_like_the_worst():
    """One of 46 equal patients is lost. A second would take 1/46 of the remaining 45/46."""
    right = IMAGES.assign(predicted=IMAGES["label"])
    sides = [
        resample(rows, auc=False)
        for rows in (right, right.assign(predicted=right["label"] | (right["group"] == 0)))
    ]
    plain, cautious = difference(*sides, "accuracy"), drop(*sides, "accuracy")
    worst = 45 / 46**2
    reach = np.hypot(plain.high - plain.value, stats.t.ppf(0.975, 15) * worst)
    assert (cautious.low, cautious.high) == pytest.approx((plain.low, 1 / 46 + worst + reach))


def test_one_seed_raises_few_false_alarms_though_runs_vary_or_collapse():
    noise, _ = trials.diff_calls(
        IMAGES, (0.9, 0.9), 1, 0.6, 100, np.random.default_rng(0), folds=3, collapse=0.2
    )
    assert noise["within noise"] >= 0.95


def test_diff_rarely_passes_a_drop_of_the_tolerance_and_can_pass_none():
    random, images = np.random.default_rng(0), simulate.cohort([20] * 40, [20] * 40)
    dropped, _ = trials.diff_calls(images, (0.9, 0.85), 1, 0.1, 80, random, tolerance=0.05, folds=5)
    same, _ = trials.diff_calls(images, (0.9, 0.9), 1, 0.1, 20, random, tolerance=0.05, folds=5)
    assert dropped["passes"] <= 0.05
    assert same["passes"] >= 0.3
