import pytest

from histobench.training.stopping import standing
from tests.helpers import model_settings

RISE = [0.6, 0.7, 0.8, 0.9]


def after(validation, train=None, images=100, **changes):
    """Ten steps an epoch, and a patience of ten epochs."""
    keys = {"learning_rate": 1, "batch_size": 10, "patience": 100, "epochs": 1000} | changes
    pairs = zip(train or [1] * len(validation), validation, strict=True)
    history = [{"balanced_accuracy": score} for pair in pairs for score in pair]
    return tuple(standing(history, model_settings("cnet", **keys), images, classes=2))


@pytest.mark.parametrize(
    ("flat", "expected"), [(9, (1, False)), (10, (0.1, False)), (14, (0.1, False)), (15, (0.1, True))]
)
def test_a_plateau_lowers_the_rate_and_then_ends_the_run(flat, expected):
    assert after(RISE + [0.9] * flat) == expected


def test_a_real_gain_at_the_slow_rate_prolongs_the_run():
    assert after(RISE + [0.9] * 12 + [0.93] * 5) == (0.1, False)
    assert after(RISE + [0.9] * 12 + [0.93] * 6) == (0.1, True)


def test_a_network_at_chance_is_neither_slowed_nor_converged():
    assert after([0.5] * 100, [0.52] * 100, epochs=100) == (1, False)
    assert after([0.5] * 60, [0.52] * 55 + [0.7] * 5) == (1, False)


def test_the_patience_is_in_steps_but_never_under_four_epochs():
    assert after(RISE + [0.9] * 15, images=20) == (1, False)
    assert after(RISE + [0.9] * 3, images=10**6) == (1, False)
    assert after(RISE + [0.9] * 6, images=10**6) == (0.1, True)


def test_a_short_run_ends_slowly_but_has_not_converged():
    assert after(RISE, epochs=5) == (0.1, False)
    assert after([*RISE, 0.9], epochs=5) == (0.1, False)


def test_without_a_patience_the_rate_stays():
    assert after(RISE + [0.9] * 10, patience=None, epochs=14) == (1, False)
    assert after(RISE + [0.9] * 100, patience=None) == (1, True)
