import keras
import numpy as np
from scipy import ndimage

from histobench.methods.shared.network import Augmentation
from histobench.training.augmentation import draw_warps, warp

NONE = {"flip": False, "rotation": 0, "shear": 0, "zoom": 0, "shift": 0}
PAPER = Augmentation(flip=True, rotation=40, shear=0.2, zoom=0.2, shift=0.2)
SHAPE = (17, 22, 3)


def drawn(count=2000, **limits):
    return draw_warps(np.random.default_rng(0), count, SHAPE, Augmentation(**NONE | limits))


def test_the_warp_matches_scipy():
    rng = np.random.default_rng(0)
    images, matrices = rng.random((6, *SHAPE), np.float32), draw_warps(rng, 6, SHAPE, PAPER)
    ours = np.asarray(warp(keras.ops.convert_to_tensor(images), keras.ops.convert_to_tensor(matrices)))
    for image, matrix, result in zip(images, matrices, ours, strict=True):
        for channel in range(3):
            expected = ndimage.affine_transform(image[..., channel], matrix, order=1, mode="nearest")
            np.testing.assert_allclose(result[..., channel], expected, atol=1e-4)


def test_flips_alone_give_the_four_mirror_images():
    image = np.random.default_rng(0).random(SHAPE, np.float32)
    matrices = keras.ops.convert_to_tensor(drawn(40, flip=True))
    results = np.asarray(warp(keras.ops.convert_to_tensor(np.stack([image] * 40)), matrices))
    mirrors = [image, image[::-1], image[:, ::-1], image[::-1, ::-1]]
    assert {result.tobytes() for result in results} == {mirror.tobytes() for mirror in mirrors}


def test_each_limit_has_its_unit():
    turned, sheared = drawn(rotation=40), drawn(shear=0.2)
    assert 39.5 < np.degrees(np.arcsin(abs(turned[:, 1, 0]))).max() <= 40
    assert 0.19 < np.degrees(np.arcsin(abs(sheared[:, 0, 1]))).max() <= 0.2
    np.testing.assert_allclose(np.quantile(drawn(zoom=0.2)[:, 0, 0], [0, 1]), [0.8, 1.2], atol=0.01)
    np.testing.assert_allclose(abs(drawn(shift=0.2)[:, :, 2]).max(axis=0), [0.2 * 17, 0.2 * 22], rtol=0.01)
