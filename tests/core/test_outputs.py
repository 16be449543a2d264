import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax

from histobench.core.outputs import Outputs


@pytest.mark.parametrize("classes", [2, 5])
def test_logits_give_softmax_and_log_odds_which_a_table_keeps(classes):
    logits = np.random.default_rng(0).normal(0, 3, (20, classes))
    stored = pd.DataFrame(Outputs.of_logits(logits).columns())
    outputs = Outputs.of_rows(stored, classes, probabilities=True)
    np.testing.assert_allclose(outputs.probabilities, softmax(logits, axis=1), atol=1e-12)
    np.testing.assert_allclose(outputs.margins, logit(softmax(logits, axis=1)), atol=1e-8)
    assert list(outputs.predicted) == list(logits.argmax(axis=1))


def test_margins_rank_where_probabilities_have_rounded_to_one():
    columns = Outputs.of_logits(np.array([[0, 900], [0, 800]])).columns()
    assert (list(columns["score"]), list(columns["margin"])) == ([1, 1], [900, 800])
