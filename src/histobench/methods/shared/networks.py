"""Every network behind one contract: scaled inputs in, two logits out, negative class first."""

import math
import random
from unittest.mock import patch

import keras
from keras import KerasTensor, layers, ops

from histobench.core.errors import InputError
from histobench.methods.cnet import build_cnet
from histobench.methods.residual import build_residual
from histobench.methods.shared.network import Network
from histobench.methods.shared.own import call_builder
from histobench.methods.shared.settings import CNet, OwnKeras, Residual

CNET_SMALLEST_SIDE = 64  # six poolings


def build_network(shape: tuple[int, ...], settings: Network, seed: int) -> keras.Model:
    keras.utils.set_random_seed(seed)
    # Layers draw their seeds from Python's shared generator, and so do the other threads of a Dask worker.
    with patch("random.randint", random.Random(seed).randint):
        return _build(shape, settings)


def _build(shape: tuple[int, ...], settings: Network) -> keras.Model:
    if isinstance(settings, OwnKeras):
        return _build_own(shape, settings)
    if len(shape) != 3:
        raise InputError(f"params.yaml: input '{settings.input}' is a vector, and a CNN needs a matrix")
    if isinstance(settings, Residual):
        return build_residual(shape, settings)
    assert isinstance(settings, CNet)
    if min(shape[:2]) < CNET_SMALLEST_SIDE:
        raise InputError(
            f"params.yaml: C-Net needs sides of at least {CNET_SMALLEST_SIDE}, but input '{settings.input}' "
            f"has {shape[0]}. Use `input: image` and raise the data set's image_size"
        )
    return build_cnet(shape, settings)


def losses(logits: KerasTensor, target: KerasTensor, settings: Network) -> KerasTensor:
    """Each image's cross-entropy: over two sigmoid units for C-Net, else over a softmax."""
    wanted = ops.stack([1 - target, target], axis=-1)
    if isinstance(settings, CNet):
        return ops.mean(ops.softplus(logits) - wanted * logits, axis=-1)
    return -ops.sum(wanted * ops.log_softmax(logits), axis=-1)


def log_odds(logits: KerasTensor, settings: Network) -> KerasTensor:
    """Of the positive class. C-Net's probability is the positive unit's share of both sigmoids."""
    if isinstance(settings, CNet):
        logits = ops.log_sigmoid(logits)
    return logits[:, 1] - logits[:, 0]


def count_parameters(network: keras.Model) -> int:
    return sum(math.prod(weight.shape) for weight in network.weights)


def _build_own(shape: tuple[int, ...], settings: OwnKeras) -> keras.Model:
    model = call_builder(settings, shape)
    where = f"{settings.file}: {settings.function}"
    if not isinstance(model, keras.Model):
        raise InputError(f"{where} returns {type(model).__name__}, not a Keras model")
    inputs = keras.Input(shape)
    try:
        output = ops.cast(model(inputs), "float32")
    except ValueError as error:
        raise InputError(f"{where}: the model does not take inputs of shape {shape}: {error}") from None
    last = model
    while isinstance(last, keras.Sequential | keras.Function):
        last = last.layers[-1] if isinstance(last, keras.Sequential) else last.operations[-1]
    if isinstance(last, keras.Model):
        raise InputError(
            f"{where}: what a subclassed model returns cannot be seen. Leave its last Dense layer out, and "
            "return keras.Sequential([model, that layer])"
        )
    activation = "softmax" if isinstance(last, layers.Softmax) else last.get_config().get("activation")
    ending = (activation, *output.shape[1:])
    if ending == ("sigmoid", 1):
        logits = _log(ops.concatenate([1 - output, output], axis=-1))
    elif ending == ("softmax", 2):
        logits = _log(output)
    elif ending == ("linear", 1):
        logits = ops.concatenate([0 * output, output], axis=-1)
    elif ending == ("linear", 2):
        logits = output
    else:
        raise InputError(
            f"{where}: the model must end in a layer of one sigmoid unit, two softmax units, or one "
            f"or two logits, not in {type(last).__name__} of shape {output.shape[1:]}"
        )
    return keras.Model(inputs, logits)


def _log(probabilities: KerasTensor) -> KerasTensor:
    return ops.log(probabilities + keras.config.epsilon())
