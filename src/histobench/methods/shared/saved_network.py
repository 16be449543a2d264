"""A trained network on disk, and as one Keras model from raw inputs to its answer."""

from pathlib import Path

import keras
import numpy as np
from keras import ops

from histobench.core.errors import stored_file
from histobench.core.files import atomic
from histobench.methods.shared.building import build_network
from histobench.methods.shared.network import Network
from histobench.methods.shared.scaling import Scaling

# Unlike a .keras file, these two have the same bytes after identical runs.
WEIGHTS = "model.weights.h5"
SCALING = "scaling.npy"


def save_network(folder: Path, network: keras.Model, scaling: Scaling) -> None:
    with atomic(folder / WEIGHTS) as partial:
        network.save_weights(partial)
    with atomic(folder / SCALING) as partial:
        np.save(partial, np.stack([scaling.mean, scaling.spread, np.full_like(scaling.mean, scaling.limit)]))


def load_network(folder: Path, shape: tuple[int, ...], settings: Network, classes: int) -> keras.Model:
    """From raw inputs to values whose softmax is the classes' probabilities."""
    network = build_network(settings, shape, classes, seed=0)
    with stored_file(folder / WEIGHTS, OSError):
        network.load_weights(folder / WEIGHTS)
    with stored_file(folder / SCALING, EOFError):
        mean, spread, limits = np.load(folder / SCALING)
    limit = float(limits.max())
    inputs = keras.Input(shape)
    # Rescaling keeps its numbers in the model's configuration, so an exported model needs nothing else.
    centred = keras.layers.Rescaling(1, (-mean).tolist(), dtype="float32")(inputs)
    scaled = keras.layers.Rescaling((1 / spread).tolist(), dtype="float32")(centred)
    return keras.Model(inputs, settings.evidence(network(ops.clip(scaled, -limit, limit))))


def with_probabilities(model: keras.Model) -> keras.Model:
    """A loaded network that answers with each class's probability, or of two classes with class 1's."""
    evidence = model.output
    two = evidence.shape[1] == 2
    return keras.Model(
        model.input, ops.sigmoid(evidence[:, 1] - evidence[:, 0]) if two else ops.softmax(evidence)
    )
