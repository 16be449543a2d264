"""Nahid and Kong's residual CNN (their Figure 8). Model-1 adds inside a block, Model-2 multiplies."""

from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from histobench.core.sections import Share
from histobench.methods.shared.network import Network, layer_parameters

if TYPE_CHECKING:
    from keras import KerasTensor, Model

FILTERS, BLOCKS = 16, 5  # the paper's


class Settings(Network):
    separable = True

    kind: Literal["residual"] = "residual"
    merge: Literal["add", "multiply"]
    filters: PositiveInt = FILTERS
    blocks: PositiveInt = BLOCKS  # of each branch
    shared_branches: bool = False
    dropout: Share = 0.5
    initialiser: Literal["near_one", "plain"] = "near_one"

    @property
    def title(self) -> str:
        if self.merge == "add":
            return "Model-1"
        return "Model-2" if self.initialiser == "near_one" else "Model-2, plain initialiser"

    @property
    def size(self) -> str:
        differences = {
            f"{self.filters} filters of {FILTERS}": self.filters != FILTERS,
            f"{self.blocks} block{'s' * (self.blocks > 1)} of {BLOCKS}": self.blocks != BLOCKS,
            "shared branches": self.shared_branches,
        }
        return ", ".join(text for text, holds in differences.items() if holds)

    def build(self, shape: tuple[int, ...], classes: int) -> "Model":
        import keras
        from keras import layers

        self.require_matrix(shape)
        merge = layers.add if self.merge == "add" else layers.multiply

        def convolution(near_one: bool = False) -> layers.Layer:
            start = {}
            if near_one:  # bias 1 and a tenth of Glorot's kernel, or the product vanishes within five blocks
                small = keras.initializers.VarianceScaling(0.01, "fan_avg", "uniform")
                start = {"kernel_initializer": small, "bias_initializer": "ones"}
            return layers.Conv2D(self.filters, 5, padding="same", activation="relu", **start)

        def branch(x: "KerasTensor") -> "KerasTensor":
            for _ in range(self.blocks):
                c = convolution()(x)
                r = convolution(near_one=self.merge == "multiply" and self.initialiser == "near_one")(c)
                x = merge([c, r])  # the paper's outer ReLU is left out: neither term is ever negative
            return x

        matrix = keras.Input(shape)
        left = branch(matrix)
        right = left if self.shared_branches else branch(matrix)
        x = layers.Dropout(self.dropout)(layers.Flatten()(layers.concatenate([left, right])))
        return keras.Model(matrix, layers.Dense(classes, dtype="float32")(x), name="residual")

    def parameters(self, shape: tuple[int, ...], classes: int) -> int:
        layer, filters, (height, width, channels) = layer_parameters, self.filters, shape
        branch = layer(5, channels, filters) + (2 * self.blocks - 1) * layer(5, filters, filters)
        return (1 if self.shared_branches else 2) * branch + layer(1, height * width * 2 * filters, classes)
