import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from histobench.scoring.intervals import mean_over_splits, score_predictions
from histobench.scoring.resampling import MAX_UNITS, resample
from tests.scoring import oracle, simulate, trials

# As unequal as BreakHis's cases: few benign ones, and one of them large.
UNEVEN = simulate.cohort([130, *range(12, 57, 3)], list(range(10, 46, 2)) * 3)


def sample(images=UNEVEN, rate=0.8, spread=1.5):
    return simulate.predictions(images, rate, spread, np.random.default_rng(0))


def limits(rows, metric):
    found = score_predictions(rows)["metrics"][metric]
    return found["low"], found["high"]


def width(rows, metric="accuracy"):
    return np.ptp(limits(rows, metric))


def test_specificity_has_korn_and_graubards_limits():
    rows = sample(simulate.cohort([20] * 16, [20] * 30))
    rates = (rows.query("label == 0")["predicted"] == 0).groupby(rows["group"]).mean()
    p = rates.mean()
    n = p * (1 - p) / rates.sem() ** 2 * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 15)) ** 2
    expected = stats.beta.ppf(0.025, n * p, n - n * p + 1), stats.beta.ppf(0.975, n * p + 1, n - n * p)
    assert limits(rows, "specificity") == pytest.approx(expected, abs=0.005)


def test_independent_images_have_the_exact_binomial_limits():
    rows = sample(simulate.cohort([1] * 1500, [1] * 1500), spread=0).assign(group=None)
    exact = stats.binomtest(int((rows["label"] == rows["predicted"]).sum()), len(rows)).proportion_ci()
    assert limits(rows, "accuracy") == pytest.approx(exact, abs=0.002)
    assert score_predictions(rows)["groups"] is None


def test_resamples_vary_as_in_a_loop_over_scikit_learn():
    rows = sample(simulate.cohort([6] * 40, [6] * 40))
    expected = oracle.bootstrap(rows, 100, np.random.default_rng(0))
    scored = resample(rows)
    for metric in scored.metrics:
        draws = scored.draws[metric]
        assert draws.std() == pytest.approx(expected[metric].std(), rel=0.25), metric
        assert draws.mean() == pytest.approx(expected[metric].mean(), abs=0.02), metric


def test_bundles_of_many_groups_keep_the_variance():
    rows = sample(simulate.cohort([4] * (2 * MAX_UNITS + 70), [4] * 20))
    rates = (rows.query("label == 0")["predicted"] == 0).groupby(rows["group"]).mean()
    assert resample(rows).draws["specificity"].std() == pytest.approx(rates.sem(), rel=0.12)


def test_the_unit_is_the_patient():
    rows = sample()
    assert width(rows) > 3 * width(rows.assign(group=None))
    copies = pd.concat([rows.assign(image=rows["image"] + copy * len(rows)) for copy in range(5)])
    assert limits(copies, "accuracy") == limits(rows, "accuracy")


@pytest.mark.parametrize("key", ["repeat", "seed"])
@pytest.mark.parametrize("rate", [0.8, 0.999])
def test_testing_the_same_images_again_adds_no_certainty(key, rate):
    rows = sample(rate=rate)
    again = pd.concat([rows.assign(**{key: number}) for number in range(5)])
    assert score_predictions(again) == score_predictions(rows)


def test_overlapping_hold_outs_are_no_surer_than_all_their_images():
    rows = sample(spread=0).assign(group=None)
    held = pd.concat(rows.sample(frac=0.5, random_state=n).assign(repeat=n) for n in range(20))
    assert width(held) == pytest.approx(width(rows), rel=0.15)
    assert score_predictions(held)["images"] == held["image"].nunique()


def test_mean_over_splits_has_nadeau_and_bengios_limits():
    accuracies = np.array([0.7, 0.8, 0.75, 0.9, 0.85])
    images = simulate.cohort([], [200])
    rows = pd.concat(
        images.assign(repeat=n, predicted=(images["image"] < round(200 * each)).astype(int))
        for n, each in enumerate(accuracies)
    )
    reach = 2.776445 * accuracies.std(ddof=1) * np.sqrt(1 / 5 + 200 / 800)
    expected = {"value": 0.8, "low": 0.8 - reach, "high": 0.8 + reach, "sd": 0.079057, "splits": 5}
    assert mean_over_splits(rows, 1000) == pytest.approx(expected, abs=1e-6)
    assert mean_over_splits(rows.query("repeat == 0"), 1000)["low"] is None
    assert mean_over_splits(rows.assign(predicted=1), 1000)["low"] == pytest.approx(0.025 ** (1 / 200))


@pytest.mark.parametrize("right", [True, False])
def test_no_errors_or_only_errors_never_give_zero_width(right):
    answer = UNEVEN["label"] if right else 1 - UNEVEN["label"]
    for metric, found in score_predictions(UNEVEN.assign(predicted=answer, score=answer, margin=answer))[
        "metrics"
    ].items():
        assert found["high"] - found["low"] > 0.01, metric


@pytest.mark.parametrize(
    ("benign", "malignant", "reason"),
    [(4, 9, "negative class has 4 groups"), (9, 1, "positive class has 1 group,")],
)
def test_under_five_groups_in_a_class_gives_no_interval_and_says_why(benign, malignant, reason):
    scored = score_predictions(sample(simulate.cohort([50] * benign, [50] * malignant)))
    assert reason in scored["no_interval"]
    for found in scored["metrics"].values():
        assert found["value"] is not None
        assert (found["low"], found["high"]) == (None, None)


def test_five_groups_in_each_class_suffice():
    assert width(sample(simulate.cohort([9] * 5, [9] * 5))) > 0


def test_the_order_of_rows_is_immaterial():
    rows = sample()
    assert score_predictions(rows.sample(frac=1, random_state=0)) == score_predictions(rows)


@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.5, 0.9, 0.999]), st.booleans())
def test_limits_enclose_the_value_and_stay_in_range(seed, rate, mixed):
    random = np.random.default_rng(seed)
    images = simulate.cohort(random.integers(1, 9, 7), random.integers(1, 9, 7))
    rows = simulate.predictions(images, rate, 2, random)
    rows = rows.assign(group=rows["group"] % 7) if mixed else rows
    for metric, found in score_predictions(rows, resamples=100)["metrics"].items():
        if found["value"] is not None:
            assert (-1 if metric == "mcc" else 0) <= found["low"] <= found["value"] <= found["high"] <= 1
            assert found["low"] < found["high"]


@pytest.mark.parametrize(("rate", "spread"), [(0.7, 1), (0.95, 2)])
def test_intervals_cover_the_truth_and_are_not_needlessly_wide(rate, spread):
    found = trials.interval_coverage(UNEVEN, rate, spread, 300, np.random.default_rng(0))
    for metric in ("accuracy", "specificity", "balanced_accuracy"):
        covered, relative_width = found[metric]
        assert covered >= 0.92, metric
        assert relative_width < 1.5, metric


def test_slides_that_hold_both_classes_are_covered_too():
    """As in Osteosarcoma, where a hard slide is hard in both classes."""
    images = simulate.cohort([], range(5, 46, 2))
    images["label"] = (images["image"] % 5 < 1 + images["group"] % 4).astype(int)
    found = trials.interval_coverage(images, 0.8, 1.5, 300, np.random.default_rng(0))
    assert min(found[metric][0] for metric in ("accuracy", "specificity", "balanced_accuracy")) >= 0.92


@pytest.mark.parametrize(
    ("images", "rate", "spread"),
    [
        (simulate.subtypes(), 0.65, 1.5),
        (simulate.subtypes(), 0.9, 1),
        (simulate.slides(simulate.KATHER // 5), 0.65, 1.5),
    ],
)
def test_eight_classes_are_covered_on_seventy_patients_and_on_ten_slides(images, rate, spread):
    found = trials.interval_coverage(images, rate, spread, 200, np.random.default_rng(0))
    for metric, widest in (("accuracy", 1.5), ("balanced_accuracy", 2.2)):
        covered, relative_width = found[metric]
        assert covered >= 0.92, metric
        assert relative_width < widest, metric


def test_a_rare_class_has_no_interval_of_its_own_but_the_task_has():
    scored = score_predictions(sample(simulate.subtypes((1, 9, 3, 9))), classes=4)
    assert [each["recall"]["low"] is None for each in scored["per_class"]] == [True, False, True, False]
    assert scored["per_class"][2]["no_interval"] == "the class has 3 groups, and an interval needs 5"
    assert all(each["low"] < each["value"] < each["high"] for each in scored["metrics"].values())
    too_few = score_predictions(sample(simulate.subtypes((2, 9, 2))), classes=3)
    assert "outside its largest class, the test set has 4 groups" in too_few["no_interval"]
