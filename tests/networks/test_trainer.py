from dataclasses import replace

import keras
import numpy as np
import pytest
from scipy.special import expit

from histobench.methods.shared.networks import build_network
from histobench.methods.shared.saved_network import load_network, save_network
from histobench.methods.shared.scaling import fit_scaling
from histobench.study.training_params import Training
from histobench.training import trainer
from histobench.training.jobs import Examples
from histobench.training.runtime import start_keras
from histobench.training.steps import Steps, assign_state, initial_state
from histobench.training.trainer import train_network
from tests.helpers import model_settings

SMALL = model_settings("model1_ch", filters=3, blocks=1, epochs=4, batch_size=8)


def examples(count=120, shape=(8, 8, 1), signal=0.6):
    """Noise, brighter in the positive class."""
    targets = np.arange(count) % 2
    noise = np.random.default_rng(0).normal(size=(count, *shape))
    return Examples(
        (noise + signal * targets[:, None, None, None]).astype("float32"), np.arange(count), targets
    )


def parts(data):
    return data.take(np.arange(60)), data.take(np.arange(60, 90)), data.take(np.arange(90, len(data)))


def weights(trained):
    return np.concatenate([weight.ravel() for weight in trained.network.get_weights()])


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        (model_settings("model1_ch", dropout=0, batch_size=8), (12, 12, 1)),
        (model_settings("model2_df", dropout=0, batch_size=8), (12, 12, 3)),
        (
            model_settings("cnet", dropout=0, batch_size=8, width=2, depths=[1] * 4, augmentation=None),
            (64, 64, 3),
        ),
    ],
    ids=["model1", "model2", "cnet"],
)
def test_weights_match_plain_fit(settings, shape):
    data = examples(29, shape)  # the last batch is short
    scaling = fit_scaling(data.features, data.rows, "ch")
    ours, stock = (build_network(shape, settings, seed=3) for _ in range(2))
    start = initial_state(ours)
    state, outputs = Steps(ours, settings).train(start, data, scaling, None, settings.learning_rate)
    assign_state(ours, state)

    loss = (
        keras.losses.BinaryCrossentropy if settings.kind == "cnet" else keras.losses.CategoricalCrossentropy
    )
    stock.compile(keras.optimizers.Adam(settings.learning_rate), loss(from_logits=True))
    x = (data.features - data.features.mean(axis=0)) / data.features.std(axis=0)
    history = stock.fit(x, np.eye(2)[data.targets], batch_size=8, shuffle=False, verbose=0).history

    moved, expected = (initial_state(network).weights - start.weights for network in (ours, stock))
    assert np.linalg.norm(moved - expected) < 0.005 * np.linalg.norm(expected)
    assert outputs.loss.mean() == pytest.approx(history["loss"][0], rel=1e-4)


def test_an_epoch_longer_than_one_call_sees_every_image_once(monkeypatch):
    data, network = examples(45), build_network((8, 8, 1), SMALL, seed=1)
    arguments = (initial_state(network), data, fit_scaling(data.features, data.rows, "ch"), None, 0.001)
    whole, whole_outputs = Steps(network, SMALL).train(*arguments)
    monkeypatch.setattr("histobench.training.steps.BATCHES_PER_CALL", 2)
    pieces, outputs = Steps(network, SMALL).train(*arguments)
    assert float(pieces.step) == 6
    np.testing.assert_allclose(pieces.weights, whole.weights, atol=1e-6)
    np.testing.assert_allclose(outputs.loss, whole_outputs.loss, atol=1e-5)


def test_a_run_depends_on_its_seed_and_not_on_the_runs_before_it():
    train, validation, test = parts(examples())
    trainer._latest_steps.clear()
    alone = train_network(SMALL, train, validation, seed=1)
    trainer._latest_steps.clear()
    other_seed = train_network(SMALL, train, validation, seed=2)
    train_network(SMALL, test, train, seed=5)
    after_others = train_network(SMALL, train, validation, seed=1)
    assert after_others.steps is other_seed.steps
    np.testing.assert_array_equal(weights(after_others), weights(alone))
    np.testing.assert_array_equal(after_others.log_odds(test), alone.log_odds(test))
    assert not np.allclose(weights(other_seed), weights(alone))


def test_it_learns_and_keeps_the_best_validation_epoch():
    train, validation, test = parts(examples(300))
    trained = train_network(SMALL.model_copy(update={"epochs": 15}), train, validation, seed=1)
    scores = [row["balanced_accuracy"] for row in trained.progress.history if row["part"] == "validation"]
    assert np.mean((trained.log_odds(validation) > 0) == validation.targets) == pytest.approx(max(scores))
    assert np.mean((trained.log_odds(test) > 0) == test.targets) > 0.85


def test_shuffled_labels_score_at_chance():
    data = examples(1090)
    data = replace(data, targets=np.random.default_rng(1).permutation(data.targets))
    train, validation, test = parts(data)
    trained = train_network(SMALL.model_copy(update={"epochs": 15}), train, validation, seed=1)
    assert np.mean((trained.log_odds(test) > 0) == test.targets) == pytest.approx(0.5, abs=0.05)


def test_a_checkpoint_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    train, validation, _ = parts(examples())
    settings = model_settings(
        "model1_ch", filters=3, blocks=1, augmentation=model_settings("cnet").augmentation
    )
    whole = train_network(settings, train, validation, seed=1)
    checkpoint = tmp_path / "checkpoint.npz"
    begun = train_network(settings.model_copy(update={"epochs": 2}), train, validation, 1, checkpoint)
    resumed = train_network(settings, train, validation, 1, checkpoint)
    assert resumed.progress.epoch_seconds[:2] == begun.progress.epoch_seconds
    assert resumed.progress.history == whole.progress.history
    np.testing.assert_array_equal(weights(resumed), weights(whole))


def test_a_diverged_run_is_marked_and_keeps_finite_weights():
    train, validation, test = parts(examples())
    trained = train_network(SMALL.model_copy(update={"learning_rate": 1e30}), train, validation, seed=1)
    assert trained.diverged
    assert np.isfinite(trained.log_odds(test)).all()


def test_an_input_far_outside_the_training_range_overflows_nothing():
    data = examples()
    data.features[[60, 90], 3, 3] = 1e30
    train, validation, test = parts(data)
    trained = train_network(SMALL.model_copy(update={"merge": "multiply"}), train, validation, seed=1)
    assert not trained.diverged
    assert np.abs(trained.log_odds(test)).max() < 100


def test_a_saved_network_gives_the_same_probabilities_from_raw_inputs(tmp_path):
    train, validation, test = parts(examples())
    test.features[90, 3, 3] = 50  # is clipped
    trained = train_network(SMALL, train, validation, seed=1)
    save_network(tmp_path, trained.network, trained.scaling)
    load_network(tmp_path, (8, 8, 1), SMALL).save(tmp_path / "model.keras")
    found = keras.saving.load_model(tmp_path / "model.keras")(test.features[test.rows])
    np.testing.assert_allclose(found, expit(trained.log_odds(test)), atol=1e-5)


def test_bfloat16_follows_float32():
    train, validation, test = parts(examples())
    exact = train_network(SMALL, train, validation, seed=1).log_odds(test)
    try:
        assert start_keras(Training(seed=0, seeds=1, precision="bfloat16"))["precision"] == "bfloat16"
        rough = train_network(SMALL, train, validation, seed=1).log_odds(test)
    finally:
        start_keras(Training(seed=0, seeds=1))
    assert not np.array_equal(rough, exact)
    assert np.corrcoef(rough, exact)[0, 1] > 0.95
