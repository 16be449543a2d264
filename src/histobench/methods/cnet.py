"""C-Net (Barzekar and Yu, Figure 3): four outer networks feed two middle ones, which feed the inner one."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import PositiveInt

from histobench.core.errors import InputError
from histobench.core.sections import Share
from histobench.methods.shared.network import Network, layer_parameters

if TYPE_CHECKING:
    from keras import KerasTensor, Model

WIDTH, DEPTHS = 64, (2, 2, 4, 4)  # the paper's
NOISE = 0.1  # the share of a random kernel that an identity keeps
SHRINKING = 64  # of each side, by six poolings


class Settings(Network):
    separable = True

    kind: Literal["cnet"] = "cnet"
    width: PositiveInt = WIDTH  # filters of the first block; every other layer keeps its proportion
    depths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = DEPTHS
    dropout: Share = 0.2
    initialiser: Literal["identity", "he", "plain"] = "identity"

    @property
    def title(self) -> str:
        return "C-Net, plain initialiser" if self.initialiser == "plain" else "C-Net"

    @property
    def size(self) -> str:
        width = [f"width {self.width} of {WIDTH}"] * (self.width != WIDTH)
        return ", ".join(width + [f"depths {'-'.join(map(str, self.depths))}"] * (self.depths != DEPTHS))

    def build(self, shape: tuple[int, ...], classes: int) -> "Model":
        import keras
        from keras import layers

        self.require_matrix(shape)
        if min(shape[:2]) < SHRINKING:
            raise InputError(
                f"params.yaml: C-Net needs sides of at least {SHRINKING}, but input '{self.input}' "
                f"has {shape[0]}. Use `input: image` and raise the data set's image_size"
            )
        wide = 4 * self.width
        start = "glorot_uniform" if self.initialiser == "plain" else "he_normal"
        last = "zeros" if self.initialiser == "he" else "glorot_uniform"

        def convolve(x: "KerasTensor", filters: int, kernels: list[int]) -> "KerasTensor":
            for side in kernels:
                layer = layers.Conv2D(
                    filters, side, padding="same", activation="relu", kernel_initializer=start
                )
                x = layer(x)
                if self.initialiser == "identity":
                    layer.kernel.assign(_near_identity(layer.kernel.numpy()))
            return x

        def outer(x: "KerasTensor") -> "KerasTensor":
            for filters, depth in zip((self.width, 2 * self.width, wide), self.depths, strict=False):
                x = layers.MaxPooling2D()(convolve(x, filters, [3] * depth))
            return convolve(x, wide, [3] * self.depths[3])

        def middle(*pair: "KerasTensor") -> "KerasTensor":
            x = layers.concatenate(list(pair))
            for _ in range(2):
                x = layers.MaxPooling2D()(convolve(x, wide, [3, 3, 3, 3, 1]))
                x = layers.Dropout(self.dropout)(x)
            return x

        def inner(*pair: "KerasTensor") -> "KerasTensor":
            x = layers.MaxPooling2D()(convolve(layers.concatenate(list(pair)), wide, [3, 3, 1]))
            x = layers.Flatten()(x)
            for _ in range(2):
                x = layers.Dense(16 * self.width, activation="relu", kernel_initializer=start)(x)
                x = layers.Dropout(self.dropout)(x)
            return layers.Dense(classes, kernel_initializer=last, dtype="float32")(x)

        image = keras.Input(shape)
        logits = inner(middle(outer(image), outer(image)), middle(outer(image), outer(image)))
        return keras.Model(image, logits, name="cnet")

    def losses(self, logits: "KerasTensor", wanted: "KerasTensor") -> "KerasTensor":
        """Each class has a sigmoid unit, with its own binary cross-entropy."""
        from keras import ops

        return ops.mean(ops.softplus(logits) - wanted * logits, axis=-1)

    def evidence(self, logits: "KerasTensor") -> "KerasTensor":
        """A class's probability is its unit's share of all the sigmoids."""
        from keras import ops

        return ops.log_sigmoid(logits)

    def parameters(self, shape: tuple[int, ...], classes: int) -> int:
        layer, wide, units = layer_parameters, 4 * self.width, 16 * self.width
        blocks = zip((self.width, 2 * self.width, wide, wide), self.depths, strict=True)
        filters = [count for count, depth in blocks for _ in range(depth)]
        outer = sum(layer(3, *pair) for pair in zip([shape[2], *filters], filters, strict=False))
        middle = layer(3, 2 * wide, wide) + 7 * layer(3, wide, wide) + 2 * layer(1, wide, wide)
        inner = layer(3, 2 * wide, wide) + layer(3, wide, wide) + layer(1, wide, wide)
        flat = (shape[0] // SHRINKING) * (shape[1] // SHRINKING) * wide
        head = layer(1, flat, units) + layer(1, units, units) + layer(1, units, classes)
        return 4 * outer + 2 * middle + inner + head


def _near_identity(kernel: np.ndarray) -> np.ndarray:
    """A kernel that passes its input on, with a little of `kernel` as noise, if it keeps the filter count.

    The network then starts as a shallow one. Behind 27 random layers, all images look alike.
    """
    side, _, before, after = kernel.shape
    if before != after:
        return kernel
    near = NOISE * kernel
    near[side // 2, side // 2] += np.eye(after, dtype=kernel.dtype)
    return near
