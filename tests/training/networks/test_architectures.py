import random
import threading

import keras
import numpy as np
import pytest

from histobench.core.errors import InputError
from histobench.methods.shared.building import build_network, count_parameters
from tests.helpers import model_settings
from tests.training.networks.own import own

COMPILED = "(m := keras.Sequential([Dense(1, 'sigmoid')])).compile"


@pytest.mark.parametrize(
    ("size", "depths", "expected"),
    [(224, [2, 2, 4, 4], 34_875_394), (375, [2, 2, 4, 4], 39_069_698), (224, [2, 2, 2, 2], 25_434_114)],
)
def test_cnet_parameter_counts(size, depths, expected):
    settings = model_settings("cnet", width=64, depths=depths, initialiser="he")
    with keras.StatelessScope(initialize_variables=False):  # draws no weights
        network = settings.build((size, size, 3), 2)
    assert count_parameters(network) == settings.parameters((size, size, 3), 2) == expected


@pytest.mark.parametrize("name", ["cnet", "model1_ch"])
def test_counts_follow_the_classes_and_the_input(name):
    settings, shape = model_settings(name), (64, 128, 1)
    network = build_network(settings, shape, 8, seed=1)
    assert (network.output_shape[1], count_parameters(network)) == (8, settings.parameters(shape, 8))


@pytest.mark.parametrize("name", ["model1_ch", "model2_ch"])
@pytest.mark.parametrize(
    ("channels", "shared", "expected"),
    [(1, False, 177_826), (3, False, 179_426), (1, True, 119_666), (3, True, 120_466)],
)
def test_residual_parameter_counts(name, channels, shared, expected):
    settings = model_settings(name, filters=16, blocks=5, shared_branches=shared)
    network = build_network(settings, (31, 31, channels), 2, seed=1)
    assert count_parameters(network) == settings.parameters((31, 31, channels), 2) == expected


@pytest.mark.parametrize(("name", "merge"), [("model1_ch", np.add), ("model2_ch", np.multiply)])
def test_a_block_follows_the_papers_equation(name, merge):
    from scipy.signal import correlate

    settings = model_settings(name, filters=2, blocks=1, shared_branches=True)
    network = build_network(settings, (7, 7, 1), 2, seed=1)
    c_kernel, c_bias, r_kernel, r_bias, dense, dense_bias = network.get_weights()
    x = np.random.default_rng(0).normal(size=(7, 7, 1)).astype(np.float32)

    def convolve(x, kernel, bias):
        padded = np.pad(x, [(2, 2), (2, 2), (0, 0)])
        maps = [correlate(padded, kernel[..., k], "valid")[..., 0] for k in range(2)]
        return np.maximum(np.stack(maps, -1) + bias, 0)

    c = convolve(x, c_kernel, c_bias)
    block = np.maximum(merge(convolve(c, r_kernel, r_bias), c), 0)
    expected = np.concatenate([block, block], -1).ravel() @ dense + dense_bias
    np.testing.assert_allclose(np.asarray(network(x[None]))[0], expected, atol=1e-5)


def test_cnets_identity_start_passes_on_the_input_of_each_convolution_that_keeps_its_filters():
    network = build_network(model_settings("cnet", initialiser="identity"), (64, 64, 3), 2, seed=1)
    passed_on = []
    for layer in network.layers:
        if isinstance(layer, keras.layers.Conv2D) and layer.input.shape[-1] == layer.filters:
            x = np.random.default_rng(0).random((1, 6, 6, layer.filters), "float32")
            passed_on.append(0 < np.linalg.norm(np.asarray(layer(x)) - x) / np.linalg.norm(x) < 0.4)
    assert passed_on == [True] * (4 * 9 + 2 * 9 + 2)  # outer, middle and inner networks


def test_cnet_scores_two_sigmoid_units_with_binary_cross_entropy():
    settings = model_settings("cnet")
    logits, target = np.array([[0.3, 2.0], [1.0, -4.0]], np.float32), [1, 1]
    units = 1 / (1 + np.exp(-logits))
    expected = keras.losses.binary_crossentropy(np.array([[0, 1], [0, 1]]), units)
    np.testing.assert_allclose(
        settings.losses(logits, np.eye(2, dtype="float32")[target]), expected, rtol=1e-4
    )
    np.testing.assert_allclose(settings.evidence(logits), np.log(units), rtol=1e-5)


@pytest.mark.parametrize(("shape", "cause"), [((31, 31, 1), "at least 64"), ((384,), "is a vector")])
def test_cnet_refuses_inputs_that_it_cannot_take(shape, cause):
    with pytest.raises(InputError, match=cause):
        build_network(model_settings("cnet"), shape, 2, seed=1)


@pytest.mark.parametrize(
    "ending", ["Dense(1, 'sigmoid')", "Dense(2, 'softmax')", "Dense(2), Softmax()", "Dense(1)", "Dense(2)"]
)
def test_every_usual_ending_of_an_own_model_gives_the_same_meaning(tmp_path, ending):
    settings = own(tmp_path, f"keras.Sequential([keras.Input(shape), {ending}])")
    network = build_network(settings, (4,), 2, seed=1)
    x = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)
    raw = x @ network.get_weights()[0]
    expected = raw[:, 0] if raw.shape[1] == 1 else raw[:, 1] - raw[:, 0]
    np.testing.assert_allclose(np.diff(network(x))[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("3", "returns int"),
        ("1 / 0", r"mine.py, line 4: ZeroDivisionError"),
        ("keras.Sequential([Dense(3, 'softmax')])", "must end in"),
        ("keras.Model(x := keras.Input(shape), keras.ops.sigmoid(Dense(1)(x)))", "not in Sigmoid"),
        ("type('Mine', (keras.Model,), {'call': lambda self, x: x[:, :1]})()", "subclassed"),
        ("keras.Sequential([keras.Input((9,)), Dense(2)])", "does not take"),
        (f"{COMPILED}('sgd', 'binary_crossentropy') or m", "optimizer SGD"),
        (f"{COMPILED}(keras.optimizers.Adam(clipnorm=1), 'binary_crossentropy') or m", r"Adam\(clipnorm"),
        (f"{COMPILED}('adam', 'binary_focal_crossentropy') or m", "the loss"),
        (f"{COMPILED}('adam', keras.losses.BinaryCrossentropy(label_smoothing=0.1)) or m", "the loss"),
        ("type('Mine', (keras.Sequential,), {'train_step': print})([Dense(2)])", "own train_step"),
    ],
)
def test_a_faulty_own_model_is_named(tmp_path, body, cause):
    with pytest.raises(InputError, match=cause):
        build_network(own(tmp_path, body), (4,), 2, seed=1)


def test_an_own_model_may_be_compiled_as_the_trainer_would(tmp_path):
    body = f"{COMPILED}(keras.optimizers.Adam(0.1), keras.losses.BinaryCrossentropy(), metrics=['auc']) or m"
    assert build_network(own(tmp_path, body), (4,), 2, seed=1).output_shape == (None, 2)


def test_an_own_model_is_told_the_number_of_classes(tmp_path):
    body = "keras.Sequential([Dense(classes, 'softmax')])"
    assert build_network(own(tmp_path, body, "shape, classes"), (4,), 5, seed=1).output_shape == (None, 5)
    with pytest.raises(InputError, match="5 softmax units"):
        build_network(own(tmp_path, "keras.Sequential([Dense(1, 'sigmoid')])"), (4,), 5, seed=1)


def test_another_threads_random_numbers_change_no_initial_weight():
    settings = model_settings("model1_ch")
    alone = build_network(settings, (31, 31, 1), 2, seed=1)
    done = threading.Event()

    def draw():
        while not done.wait(0.001):
            random.random()

    threading.Thread(target=draw).start()
    try:
        disturbed = build_network(settings, (31, 31, 1), 2, seed=1)
    finally:
        done.set()
    for ours, expected in zip(disturbed.variables, alone.variables, strict=True):
        np.testing.assert_array_equal(ours.numpy(), expected.numpy())
