import numpy as np
import pytest
from scipy import stats

from histobench.reproduction.rules import Prediction, predict_draw, reproduction_verdict, survival_verdict
from histobench.study.params_file import load_params
from tests.helpers import ROOT
from tests.reproduction import trials
from tests.reproduction.trials import TOLERANCE
from tests.scoring import simulate


def test_the_interval_ends_where_a_t_test_of_one_more_draw_turns_significant():
    draws = [0.91, 0.95, 0.93, 0.9, 0.94]
    mean, reach = predict_draw(draws)
    assert stats.ttest_ind(draws, [mean + reach]).pvalue == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("mean", "reach", "verdict"),
    [
        (0.87, 0.04, "reproduced"),
        (0.92, 0.001, "reproduced"),  # by the margin
        (0.921, 0.001, "higher"),
        (0.85, 0.04, "lower"),
        (0.9, 0.06, "inconclusive"),
        (0.7, 0.1, "lower"),
    ],
)
def test_reproduction(mean, reach, verdict):
    assert reproduction_verdict(Prediction(mean, reach), 0.9, TOLERANCE) == verdict


@pytest.mark.parametrize(
    ("gap", "low", "high", "verdict"),
    [
        (0.01, -0.02, 0.04, "survives"),
        (0.01, -0.04, 0.06, "inconclusive"),
        (0.03, -0.01, 0.045, "inconclusive"),
        (0.03, 0.01, 0.045, "drops"),
    ],
)
def test_survival(gap, low, high, verdict):
    assert survival_verdict(gap, low, high, TOLERANCE) == verdict


@pytest.mark.parametrize("protocol", ["cnet_split", "nahid_split"])
def test_with_the_paper_studys_repeats_true_claims_pass_and_false_ones_do_not(protocol):
    repeats = load_params(ROOT / "studies/paper/params.yaml").protocols[protocol].repeats
    true, false = (trials.reproductions(more, repeats, 3000, np.random.default_rng(0)) for more in (0, 0.06))
    assert true["reproduced"] >= 0.9
    assert true["lower"] + true["higher"] <= 0.05
    assert false["lower"] >= 0.85


def test_a_score_that_loses_nothing_survives_and_one_that_loses_much_drops():
    images, random = simulate.cohort([40] * 16, [27] * 54), np.random.default_rng(0)
    kept, lost = (trials.survivals(images, 0.95, loss, 60, random) for loss in (0, 0.1))
    assert kept["survives"] >= 0.9
    assert lost["drops"] >= 0.9
