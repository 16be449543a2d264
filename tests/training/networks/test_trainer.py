from dataclasses import replace
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from scipy.special import expit
from sklearn.utils.class_weight import compute_class_weight

from histobench.methods.shared.building import build_network
from histobench.methods.shared.saved_network import load_network, save_network, with_probabilities
from histobench.methods.shared.scaling import fit_scaling
from histobench.study.training_params import Training
from histobench.training import batches, trainer
from histobench.training.job import Examples
from histobench.training.runtime import start_keras
from histobench.training.steps import Steps, assign_state, initial_state
from histobench.training.trainer import train_network
from tests.helpers import model_settings
from tests.training.networks.own import own

SMALL = model_settings("model1_ch", filters=3, blocks=1, epochs=4, batch_size=8)


def examples(count=120, shape=(8, 8, 1), signal=0.6, classes=2):
    """Noise, brighter with each class."""
    rows = np.arange(count)
    noise = np.random.default_rng(0).normal(size=(count, *shape))
    features = (noise + signal * (rows % classes)[:, None, None, None]).astype("float32")
    return Examples(rows, rows % classes, rows, features=features)


def parts(data):
    return data.take(np.arange(60)), data.take(np.arange(60, 90)), data.take(np.arange(90, len(data)))


def log_odds(trained, part):
    return np.diff(trained.evidence(part))[:, 0]


def weights(trained):
    return np.concatenate([weight.ravel() for weight in trained.network.get_weights()])


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        (model_settings("model1_ch", dropout=0, batch_size=8), (12, 12, 1)),
        (model_settings("model2_df", dropout=0, batch_size=8), (12, 12, 3)),
        (
            model_settings(
                "cnet", dropout=0, batch_size=8, width=2, depths=[1] * 4, augmentation=None, warmup=0
            ),
            (64, 64, 3),
        ),
    ],
    ids=["model1", "model2", "cnet"],
)
def test_weights_match_plain_fit(settings, shape):
    data = examples(29, shape, classes=3)  # the last batch is short
    scaling = fit_scaling(data.features, data.rows, False)
    ours, stock = (build_network(settings, shape, 3, seed=3) for _ in range(2))
    start = initial_state(ours)
    state, outputs = Steps(ours, settings).train(start, data, scaling, settings.learning_rate, np.ones(3))
    assign_state(ours, state)

    loss = (
        keras.losses.BinaryCrossentropy if settings.kind == "cnet" else keras.losses.CategoricalCrossentropy
    )
    stock.compile(keras.optimizers.Adam(settings.learning_rate), loss(from_logits=True))
    x = (data.features - data.features.mean(axis=0)) / data.features.std(axis=0)
    history = stock.fit(x, np.eye(3)[data.targets], batch_size=8, shuffle=False, verbose=0).history

    moved, expected = (initial_state(network).weights - start.weights for network in (ours, stock))
    assert np.linalg.norm(moved - expected) < 0.005 * np.linalg.norm(expected)
    assert outputs.loss.mean() == pytest.approx(history["loss"][0], rel=1e-4)


def test_an_own_model_trains_as_under_fit(tmp_path):
    """With a constraint, penalties, a frozen layer, batch statistics, class weights and a short batch."""
    layers = (
        "Flatten(), Dense(6, trainable=False), BatchNormalization(center=False, scale=False), "
        "Dense(5, 'tanh', kernel_constraint=keras.constraints.MaxNorm(0.3), activity_regularizer='l1'), "
        "Dense(2, kernel_regularizer=keras.regularizers.L2(0.3), bias_constraint='non_neg')"
    )
    settings = own(tmp_path, f"keras.Sequential([keras.Input(shape), {layers}])")
    data = examples(29)
    data = replace(data, targets=(data.rows % 4 == 0).astype(int))
    ours = train_network(settings, data, data, 2, seed=3).network

    stock = build_network(settings, (8, 8, 1), 2, seed=3)
    stock.compile(keras.optimizers.Adam(0.01), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    x = (data.features - data.features.mean(axis=0)) / data.features.std(axis=0)
    order = np.random.default_rng([3, 1]).permutation(29)
    balanced = dict(enumerate(compute_class_weight("balanced", classes=np.arange(2), y=data.targets)))
    stock.fit(x[order], data.targets[order], batch_size=8, shuffle=False, class_weight=balanced, verbose=0)
    for found, expected in zip(ours.get_weights(), stock.get_weights(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_an_own_model_may_hold_random_layers(tmp_path):
    layers = "RandomFlip(), RandomRotation(0.1), GaussianNoise(0.1), Flatten(), Dense(1, 'sigmoid')"
    settings = own(tmp_path, f"keras.Sequential([keras.Input(shape), {layers}])")
    train, validation, test = parts(examples(116))
    trained = train_network(
        settings.model_copy(update={"epochs": 5}), train.take(np.arange(56)), validation, 2, seed=1
    )
    assert np.mean((log_odds(trained, test) > 0) == test.targets) > 0.85
    np.testing.assert_array_equal(trained.evidence(test), trained.evidence(test))


def test_the_rate_rises_over_the_warm_up():
    """Adam's first step moves a weight by the rate."""
    data, settings = examples(8), SMALL.model_copy(update={"warmup": 20})
    network = build_network(settings, (8, 8, 1), 2, seed=1)
    start, scaling = initial_state(network), fit_scaling(data.features, data.rows, False)
    state, _ = Steps(network, settings).train(start, data, scaling, 0.1, np.ones(2))
    assert np.abs(state.weights - start.weights).max() == pytest.approx(0.1 / 20, rel=0.01)


def test_data_on_the_device_gives_the_same_run(monkeypatch):
    validation, train, _ = parts(examples())
    from_host = train_network(SMALL, train, validation, 2, seed=1)
    moved = batches.on_device(train)
    assert not isinstance(moved.features, np.ndarray)
    monkeypatch.setattr(trainer.backend, "gpu_name", lambda: "a stand-in")
    np.testing.assert_array_equal(
        weights(train_network(SMALL, train, validation, 2, seed=1)), weights(from_host)
    )
    monkeypatch.setattr(batches, "DEVICE_BYTES", 100)
    assert batches.on_device(train) is train


def test_training_stops_early_unless_told_not_to():
    train, validation, _ = parts(examples())
    patient, endless = (
        train_network(
            SMALL.model_copy(update={"epochs": 60, "patience": steps}), train, validation, 2, seed=1
        )
        for steps in (40, None)
    )
    assert patient.converged
    assert len(patient.progress.epoch_seconds) < 40
    assert len(endless.progress.epoch_seconds) == 60
    assert not train_network(SMALL, train, validation, 2, seed=1).converged


def test_an_epoch_longer_than_one_call_sees_every_image_once(monkeypatch):
    data, network = examples(45), build_network(SMALL, (8, 8, 1), 2, seed=1)
    arguments = (
        initial_state(network),
        data,
        fit_scaling(data.features, data.rows, False),
        0.001,
        np.ones(2),
    )
    whole, whole_outputs = Steps(network, SMALL).train(*arguments)
    monkeypatch.setattr(batches, "BATCHES_PER_BLOCK", 2)
    pieces, outputs = Steps(network, SMALL).train(*arguments)
    assert float(pieces.step) == 6
    np.testing.assert_allclose(pieces.weights, whole.weights, atol=1e-6)
    np.testing.assert_allclose(outputs.loss, whole_outputs.loss, atol=1e-5)


def test_a_run_depends_on_its_seed_and_not_on_the_runs_before_it():
    train, validation, test = parts(examples())
    trainer._latest_steps.clear()
    alone = train_network(SMALL, train, validation, 2, seed=1)
    trainer._latest_steps.clear()
    other_seed = train_network(SMALL, train, validation, 2, seed=2)
    train_network(SMALL, test, train, 2, seed=5)
    after_others = train_network(SMALL, train, validation, 2, seed=1)
    assert after_others.steps is other_seed.steps
    np.testing.assert_array_equal(weights(after_others), weights(alone))
    np.testing.assert_array_equal(log_odds(after_others, test), log_odds(alone, test))
    assert not np.allclose(weights(other_seed), weights(alone))


def test_it_learns_and_keeps_the_best_validation_epoch():
    train, validation, test = parts(examples(300))
    trained = train_network(SMALL.model_copy(update={"epochs": 15}), train, validation, 2, seed=1)
    scores = [row["balanced_accuracy"] for row in trained.progress.history if row["part"] == "validation"]
    assert np.mean((log_odds(trained, validation) > 0) == validation.targets) == pytest.approx(max(scores))
    assert np.mean((log_odds(trained, test) > 0) == test.targets) > 0.85


def test_shuffled_labels_score_at_chance():
    data = examples(1090)
    data = replace(data, targets=np.random.default_rng(1).permutation(data.targets))
    train, validation, test = parts(data)
    trained = train_network(SMALL.model_copy(update={"epochs": 15}), train, validation, 2, seed=1)
    assert np.mean((log_odds(trained, test) > 0) == test.targets) == pytest.approx(0.5, abs=0.05)


def test_a_checkpoint_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "CHECKPOINT_SHARE", np.inf)
    train, validation, _ = parts(examples())
    settings = model_settings(
        "model1_ch", filters=3, blocks=1, augmentation=model_settings("cnet").augmentation, patience=None
    )
    whole = train_network(settings, train, validation, 2, seed=1)
    checkpoint = tmp_path / "checkpoint.npz"
    begun = train_network(
        settings.model_copy(update={"epochs": 2}), train, validation, 2, 1, checkpoint=checkpoint
    )
    resumed = train_network(settings, train, validation, 2, 1, checkpoint=checkpoint)
    assert resumed.progress.epoch_seconds[:2] == begun.progress.epoch_seconds
    assert resumed.progress.history == whole.progress.history
    np.testing.assert_array_equal(weights(resumed), weights(whole))


def test_a_slow_checkpoint_is_written_rarely(tmp_path, monkeypatch):
    """Each epoch takes 10 s of a made-up clock, and each checkpoint 8 s."""
    now, saved = [0], []

    def spend(seconds):
        now[0] += seconds

    scores = trainer._scores
    monkeypatch.setattr(trainer, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(trainer, "_scores", lambda *arguments: spend(5) or scores(*arguments))
    monkeypatch.setattr(trainer, "_save", lambda *_: saved.append(spend(8)))
    train, validation, _ = parts(examples())
    settings = SMALL.model_copy(update={"epochs": 60, "patience": None})
    train_network(settings, train, validation, 2, seed=1, checkpoint=tmp_path / "checkpoint.npz")
    assert 0 < 8 * len(saved) < 0.05 * now[0]


def test_a_diverged_run_is_marked_and_keeps_finite_weights():
    train, validation, test = parts(examples())
    trained = train_network(SMALL.model_copy(update={"learning_rate": 1e30}), train, validation, 2, seed=1)
    assert trained.diverged
    assert np.isfinite(log_odds(trained, test)).all()


def test_an_input_far_outside_the_training_range_overflows_nothing():
    data = examples()
    data.features[[60, 90], 3, 3] = 1e30
    train, validation, test = parts(data)
    trained = train_network(SMALL.model_copy(update={"merge": "multiply"}), train, validation, 2, seed=1)
    assert not trained.diverged
    assert np.abs(log_odds(trained, test)).max() < 100


def test_a_saved_network_gives_the_same_probabilities_from_raw_inputs(tmp_path):
    train, validation, test = parts(examples())
    test.features[90, 3, 3] = 50  # is clipped
    trained = train_network(SMALL, train, validation, 2, seed=1)
    save_network(tmp_path, trained.network, trained.scaling)
    with_probabilities(load_network(tmp_path, (8, 8, 1), SMALL, 2)).save(tmp_path / "model.keras")
    found = keras.saving.load_model(tmp_path / "model.keras")(test.features[test.rows])
    np.testing.assert_allclose(found, expit(log_odds(trained, test)), atol=1e-5)


def test_bfloat16_follows_float32():
    train, validation, test = parts(examples())
    exact = log_odds(train_network(SMALL, train, validation, 2, seed=1), test)
    try:
        assert start_keras(Training(seed=0, seeds=1, precision="bfloat16"))["precision"] == "bfloat16"
        rough = log_odds(train_network(SMALL, train, validation, 2, seed=1), test)
    finally:
        start_keras(Training(seed=0, seeds=1))
    assert not np.array_equal(rough, exact)
    assert np.corrcoef(rough, exact)[0, 1] > 0.95


def test_stored_weights_do_not_show_how_many_networks_were_built_before(tmp_path):
    data = examples(8)
    for name in "ab":
        network = build_network(SMALL, (8, 8, 1), 2, seed=1)
        save_network(tmp_path / name, network, fit_scaling(data.features, data.rows, False))
    assert (tmp_path / "a/model.weights.h5").read_bytes() == (tmp_path / "b/model.weights.h5").read_bytes()
