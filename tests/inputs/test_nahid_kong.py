from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, ndimage
from skimage.feature import local_binary_pattern

from benchmarks.features_baseline import five_inputs
from histobench.images.files import find_images, read_rgb
from histobench.inputs.shared.histograms import FRACTION, local_binary_patterns
from histobench.inputs.shared.pixels import resize
from histobench.inputs.shared.settings import Input
from tests.inputs.pictures import noise

SHAPES = {"i": (31, 31, 3), "ch": (31, 31, 1), "cl": (31, 31, 1), "df": (31, 31, 3), "dc": (31, 31, 3)}
sides = st.integers(1, 70)


def inputs_of(rgb, levels=(0, 2, 3), spectrum="largest"):
    contourlet, spectral = {"contourlet_levels": levels}, {"spectrum": spectrum}
    keys = {"i": {}, "ch": contourlet, "cl": contourlet, "df": spectral, "dc": spectral}
    keys["image"] = {"image_size": 40}
    return {kind: Input.parse({"kind": kind, **keys[kind]}).compute(rgb) for kind in keys}


def striped(height, width):
    """Smooth, but for strong, fine stripes."""
    smooth = ndimage.gaussian_filter(noise(height, width).astype(float), (2, 2, 0), mode="wrap")
    rows, columns = np.indices((height, width))
    return (smooth + 3 * np.cos(2.2 * columns + rows)[..., None]).astype(np.uint8)


def test_real_images_equal_plain_libraries(shared):
    for path in find_images(shared / "data" / "BreaKHis_v1")[::150]:
        ours, theirs = inputs_of(read_rgb(path)), five_inputs(path)
        for name in ("ch", "df", "dc"):
            np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-4, atol=1e-6)
        np.testing.assert_array_equal(ours["cl"].flat[:192], ours["ch"].flat[:192])
        np.testing.assert_allclose(ours["cl"].flat[192:], theirs["cl"].flat[192:], atol=2e-3)  # ties


@given(sides, sides, st.sampled_from([3, 20, 256]))
def test_patterns_equal_scikit_images_but_for_ties(height, width, levels):
    rgb = noise(height, width, levels)
    for plane, ours in zip(rgb.T.swapaxes(1, 2), local_binary_patterns(rgb).T.swapaxes(1, 2), strict=True):
        expected = local_binary_pattern(plane, 8, 1).astype(np.uint8)
        framed = np.pad(plane.astype(int), 1)
        for bit, (down, across) in zip((1, 3, 5, 7), [(-1, 1), (-1, -1), (1, -1), (1, 1)], strict=True):
            corner, beside, other = (
                np.roll(framed, (-i, -j), (0, 1))[1:-1, 1:-1]
                for i, j in [(down, across), (down, 0), (0, across)]
            )
            # The interpolated neighbour equals the centre: rounding decides there, and the rule says 1.
            expected[(corner == plane) & (beside + other == 2 * corner)] |= 1 << bit
        np.testing.assert_array_equal(ours, expected)


def test_the_integer_weight_is_exact_for_every_difference():
    t = np.arange(-255, 256)
    np.testing.assert_array_equal(2 * t + (t * FRACTION >> 16), 70711 * t // (100_000 - 70711))


@pytest.mark.parametrize("spectrum", ["largest", "low_frequency"])
@pytest.mark.parametrize(
    "rgb",
    [
        striped(90, 300),
        striped(61, 257),
        noise(64, 200),
        striped(92, 700),
        noise(211, 997),  # primes
        noise(3, 1009),
        *(noise(*s) for s in product([1, 2, 7, 40], repeat=2)),
    ],
    ids=lambda rgb: str(rgb.shape[:2]),
)
def test_spectra_equal_scipys(rgb, spectrum):
    ours = inputs_of(rgb, spectrum=spectrum)
    for (name, transform), channel in product([("df", fft.fft2), ("dc", fft.dctn)], range(3)):
        magnitudes = np.abs(transform(rgb[..., channel].astype(float), norm="forward"))
        if spectrum == "largest":
            expected = np.sort(np.append(magnitudes, np.zeros(961)))[::-1][:961].reshape(31, 31)
        else:
            expected = np.pad(magnitudes, (0, 31))[:31, :31]
        np.testing.assert_allclose(ours[name][..., channel], expected, rtol=1e-5, atol=2e-5)


@given(sides, sides)
def test_spectra_of_any_size_equal_scipys(height, width):
    test_spectra_equal_scipys(noise(height, width), "largest")


@given(sides, sides, st.integers(1, 12))
def test_resizing_averages_areas(height, width, side):
    rgb = noise(height, width)
    exact = rgb.repeat(side, 0).repeat(side, 1).reshape(side, height, side, width, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(resize(rgb, side), exact, rtol=0, atol=0.501)


def test_resizing_agrees_with_opencv():
    rgb = noise(460, 700)
    expected = cv2.resize(rgb, (224, 224), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(resize(rgb, 224).astype(int), expected, rtol=0, atol=1)


@given(sides, sides)
def test_any_size_gives_finite_inputs_of_the_papers_shapes(height, width):
    inputs = inputs_of(noise(height, width))
    assert {name: value.shape for name, value in inputs.items()} == SHAPES | {"image": (40, 40, 3)}
    for name, value in inputs.items():
        assert value.dtype == (np.uint8 if name in ("i", "image") else np.float32)
        assert np.isfinite(value).all()


@pytest.mark.parametrize("grey", [0, 131, 255])
def test_a_flat_image_has_no_spread(grey):
    ch = inputs_of(np.full((48, 64, 3), grey, np.uint8))["ch"].ravel()
    assert np.isfinite(ch).all()
    assert not ch[:192].reshape(3, 4, 16)[:, 2:].any()
    np.testing.assert_array_equal(ch[192:960].reshape(3, 256), np.eye(256)[[grey] * 3])


@pytest.mark.parametrize(
    ("levels", "bands", "side"), [([], 1, 28), ([1, 2, 3], 15, 31), ([0, 1, 2, 3], 18, 32)]
)
def test_other_levels_give_the_smallest_square(levels, bands, side):
    ch = inputs_of(noise(50, 50), levels)["ch"]
    assert ch.shape == (side, side, 1)
    assert ch.ravel()[12 * bands :].sum() == pytest.approx(3)
    assert not ch.ravel()[12 * bands + 768 :].any()


@pytest.mark.parametrize("levels", [[23], [1] * 20])
def test_huge_levels_are_refused(levels):
    with pytest.raises(ValueError, match="contourlet_levels"):
        inputs_of(noise(8, 8), levels)
