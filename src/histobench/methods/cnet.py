"""C-Net (Barzekar and Yu, Figure 3): four outer networks feed two middle ones, which feed the inner one."""

import keras
from keras import KerasTensor, layers

from histobench.methods.shared.settings import CNet


def build_cnet(shape: tuple[int, ...], settings: CNet) -> keras.Model:
    """Map images to the logits of two sigmoid units, negative class first."""
    wide = 4 * settings.width
    he = settings.initialiser == "he"
    start = "he_normal" if he else "glorot_uniform"

    def convolve(x: KerasTensor, filters: int, kernels: list[int]) -> KerasTensor:
        for kernel in kernels:
            x = layers.Conv2D(filters, kernel, padding="same", activation="relu", kernel_initializer=start)(x)
        return x

    def outer(x: KerasTensor) -> KerasTensor:
        for filters, depth in zip((settings.width, 2 * settings.width, wide), settings.depths, strict=False):
            x = layers.MaxPooling2D()(convolve(x, filters, [3] * depth))
        return convolve(x, wide, [3] * settings.depths[3])

    def middle(*pair: KerasTensor) -> KerasTensor:
        x = layers.concatenate(list(pair))
        for _ in range(2):
            x = layers.MaxPooling2D()(convolve(x, wide, [3, 3, 3, 3, 1]))
            x = layers.Dropout(settings.dropout)(x)
        return x

    def inner(*pair: KerasTensor) -> KerasTensor:
        x = layers.MaxPooling2D()(convolve(layers.concatenate(list(pair)), wide, [3, 3, 1]))
        x = layers.Flatten()(x)
        for _ in range(2):
            x = layers.Dense(16 * settings.width, activation="relu", kernel_initializer=start)(x)
            x = layers.Dropout(settings.dropout)(x)
        return layers.Dense(2, kernel_initializer="zeros" if he else start, dtype="float32")(x)

    image = keras.Input(shape)
    logits = inner(middle(outer(image), outer(image)), middle(outer(image), outer(image)))
    return keras.Model(image, logits, name="cnet")
