"""Building any network from a seed."""

import math
import random
from unittest.mock import patch

import keras
from keras.src.utils.naming import reset_uids

from histobench.methods.shared.network import Network


def build_network(settings: Network, shape: tuple[int, ...], classes: int, seed: int) -> keras.Model:
    keras.utils.set_random_seed(seed)
    reset_uids()  # stored weights hold the layers' names, which count this thread's earlier layers
    # Layers draw their seeds from Python's shared generator, and so do the other threads of a Dask worker.
    with patch("random.randint", random.Random(seed).randint):
        return settings.build(shape, classes)


def count_parameters(network: keras.Model) -> int:
    return sum(math.prod(weight.shape) for weight in network.weights)
