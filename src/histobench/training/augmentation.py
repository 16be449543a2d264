"""C-Net's augmentation as one affine warp: the host draws six numbers an image, the device moves pixels."""

import numpy as np
from keras import KerasTensor, ops

from histobench.methods.shared.network import Augmentation
from histobench.training import backend


def draw_warps(
    rng: np.random.Generator, count: int, shape: tuple[int, ...], limits: Augmentation
) -> np.ndarray:
    """Matrices (count, 2, 3) from an output pixel's (row, column, 1) to the place that it shows.

    Each limit means what it does in Keras's old ImageDataGenerator, where the paper's values come from.
    """
    sides = np.array(shape[:2])
    turn = np.radians(rng.uniform(-limits.rotation, limits.rotation, count))
    shear = np.radians(rng.uniform(-limits.shear, limits.shear, count))
    zoom = rng.uniform(1 - limits.zoom, 1 + limits.zoom, (count, 1, 2))
    shift = rng.uniform(-limits.shift, limits.shift, (count, 2, 1)) * sides[:, None]
    flip = rng.choice([-1, 1], (count, 1, 2)) if limits.flip else 1
    rotation = np.moveaxis(np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]), -1, 0)
    shearing = np.moveaxis(
        np.array([[np.ones(count), -np.sin(shear)], [np.zeros(count), np.cos(shear)]]), -1, 0
    )
    linear = rotation @ shearing * zoom * flip
    centre = (sides[:, None] - 1) / 2
    return np.concatenate([linear, centre + rotation @ shift - linear @ centre], axis=2).astype(np.float32)


def warp(images: KerasTensor, matrices: KerasTensor) -> KerasTensor:
    """Bilinear sampling; a place outside the image shows the nearest edge."""
    _, height, width, channels = images.shape
    index = "int32" if backend.JAX else "int64"  # TensorFlow does int32 arithmetic on the host
    rows, columns = np.indices((height, width), np.float32).reshape(2, 1, -1)

    def sources(axis: int, side: int) -> tuple[KerasTensor, KerasTensor]:
        # Not a matrix product, which a GPU would round to ten bits.
        line = matrices[:, axis]
        place = ops.clip(line[:, :1] * rows + line[:, 1:2] * columns + line[:, 2:], 0, side - 1)
        before = ops.minimum(ops.floor(place), side - 2)
        return ops.cast(before, index), (place - before)[..., None]

    top, down = sources(0, height)
    left, right = sources(1, width)
    first_pixel = ops.cast(ops.arange(ops.shape(images)[0]), index)[:, None] * (height * width)
    corner = first_pixel + top * width + left
    pixels = ops.reshape(images, (-1, channels))

    def blend(start: KerasTensor) -> KerasTensor:
        return ops.take(pixels, start, axis=0) * (1 - right) + ops.take(pixels, start + 1, axis=0) * right

    return ops.reshape(
        blend(corner) * (1 - down) + blend(corner + width) * down, (-1, height, width, channels)
    )
