"""Nahid and Kong's residual CNN (their Figure 8). Model-1 adds inside a block, Model-2 multiplies."""

from typing import Any

import keras
from keras import KerasTensor, layers

from histobench.methods.shared.settings import Residual


def build_residual(shape: tuple[int, ...], settings: Residual) -> keras.Model:
    """Map a feature matrix to the logits of a softmax, negative class first."""
    merge = layers.add if settings.merge == "add" else layers.multiply

    def convolution(near_one: bool = False) -> layers.Layer:
        start: dict[str, Any] = {}
        if near_one:  # bias 1 and a tenth of Glorot's kernel, or the product vanishes within five blocks
            small = keras.initializers.VarianceScaling(0.01, "fan_avg", "uniform")
            start = {"kernel_initializer": small, "bias_initializer": "ones"}
        return layers.Conv2D(settings.filters, 5, padding="same", activation="relu", **start)

    def branch(x: KerasTensor) -> KerasTensor:
        for _ in range(settings.blocks):
            c = convolution()(x)
            r = convolution(near_one=settings.merge == "multiply" and settings.initialiser == "near_one")(c)
            x = merge([c, r])  # the paper's outer ReLU is left out: neither term is ever negative
        return x

    matrix = keras.Input(shape)
    left = branch(matrix)
    right = left if settings.shared_branches else branch(matrix)
    x = layers.Dropout(settings.dropout)(layers.Flatten()(layers.concatenate([left, right])))
    return keras.Model(matrix, layers.Dense(2, dtype="float32")(x), name="residual")
