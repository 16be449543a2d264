import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import features_baseline as plain
from histobench.inputs.shared.band_statistics import contourlet_statistics, suit_levels
from histobench.inputs.shared.contourlet import decompose

CASES = [(size, digits) for size in ("64x96", "128x128") for digits in ("0123", "123", "4", "33", "023")]


@pytest.mark.parametrize(("size", "digits"), [*CASES, ("60x92", "023")])
def test_bands_and_statistics_equal_the_reference(shared, size, digits):
    with np.load(shared / "contourlet" / "reference.npz") as reference:
        image, name = reference[f"x{size}"], f"x{size}_n{digits}"
        detail = sorted(key for key in reference if key.startswith(f"{name}_s") and "_b" in key)
        expected = [reference[key] for key in [f"{name}_low", *detail]]
        statistics = reference[f"{name}_stats"].T[[0, 1, 3, 2]]
    levels = list(map(int, digits))
    for ours, theirs in zip(decompose(image, levels), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9, strict=True)
    np.testing.assert_allclose(contourlet_statistics(image.astype(np.float32), levels), statistics, rtol=1e-5)


@given(st.integers(8, 90), st.integers(8, 420), st.lists(st.integers(0, 4), min_size=1, max_size=2))
def test_any_size_equals_plain_scipy_on_the_suited_image(height, width, levels):
    channel = np.random.default_rng(0).integers(0, 256, (height, width)).astype(float)
    expected = plain.contourlet_statistics(suit_levels(channel, levels), levels)
    np.testing.assert_allclose(contourlet_statistics(channel, levels), expected, rtol=1e-9, atol=1e-9)


def test_sides_are_cropped_or_mirrored_only_where_needed():
    image = np.arange(463 * 701).reshape(463, 701)
    np.testing.assert_array_equal(suit_levels(image, [0, 2, 3]), image[:460, :700])
    np.testing.assert_array_equal(suit_levels(image[:456, :700], [0, 2, 3]), image[:456, :700])
    np.testing.assert_array_equal(suit_levels(image[:12, :30], [0, 2, 3]), image[np.r_[:12, 11:-1:-1], :28])


def test_the_input_is_left_alone_and_its_layout_does_not_matter():
    image = np.random.default_rng(0).random((32, 48))
    turned = np.asfortranarray(image)
    for ours, theirs in zip(decompose(turned, [1, 3]), decompose(image, [1, 3]), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(image, turned)


@pytest.mark.parametrize(
    ("shape", "levels", "message"),
    [
        ((30, 32), [3], "divisible by 4"),
        ((8, 32), [1], "12 rows"),
        ((8, 8, 3), [0], "2-D"),
        ((8, 8), [-1], "-1"),
    ],
)
def test_unsuitable_arrays_are_refused(shape, levels, message):
    with pytest.raises(ValueError, match=message):
        decompose(np.zeros(shape), levels)
