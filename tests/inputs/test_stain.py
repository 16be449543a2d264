import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchstain.base.normalizers import MacenkoNormalizer, ReinhardNormalizer

from histobench.images.files import find_images, read_rgb
from histobench.inputs.shared.stain import LAB_DEVIATIONS, LAB_MEANS, restain
from tests.inputs.pictures import noise, tissue

NORMALISERS = ["reinhard", "macenko"]


def distance(first, second):
    return np.abs(first.astype(int) - second)


def assert_equals_torchstain(rgb):
    reinhard = ReinhardNormalizer(backend="numpy")
    reinhard.target_means, reinhard.target_stds = LAB_MEANS, LAB_DEVIATIONS
    # It cuts fractions off where we round, and OpenCV interpolates CIELAB from a table.
    off = distance(restain(rgb, "reinhard"), reinhard.normalize(rgb))
    assert off.mean() < 1 and np.percentile(off, 99.9) <= 3
    macenko = MacenkoNormalizer(backend="numpy").normalize(rgb, stains=False)[0]
    assert distance(restain(rgb, "macenko"), macenko).max() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_made_up_tissue_equals_torchstain(seed):
    assert_equals_torchstain(tissue(seed))


def test_real_tissue_equals_torchstain(shared):
    for path in find_images(shared / "data" / "BreaKHis_v1")[::70]:
        assert_equals_torchstain(read_rgb(path)[:200, :200].copy())


def test_grey_equals_pillows():
    grey = np.asarray(Image.fromarray(tissue()).convert("L").convert("RGB"))
    assert distance(restain(tissue(), "grey"), grey).max() <= 1


@pytest.mark.parametrize("stain", NORMALISERS)
def test_two_laboratories_come_closer(stain):
    one, other = tissue(), tissue(stains=((0.55, 0.75, 0.36), (0.2, 0.8, 0.5)), strength=0.7)
    assert distance(restain(one, stain), restain(other, stain)).mean() < distance(one, other).mean() / 2


@pytest.mark.parametrize("stain", NORMALISERS)
@pytest.mark.parametrize("glass", [0, 180, 230, 250])
def test_blank_tiles_pass_through(stain, glass):
    rgb = glass + noise(150, 150, levels=4 if glass else 1)
    rgb[70:73, 70:73] = 0  # dust
    np.testing.assert_array_equal(restain(rgb, stain), rgb)


def test_macenko_leaves_an_image_of_one_stain():
    grey = restain(tissue(), "grey")
    np.testing.assert_array_equal(restain(grey, "macenko"), grey)


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 30), st.integers(1, 30), st.sampled_from([1, 2, 40, 256]), st.sampled_from(NORMALISERS))
def test_any_image_stays_an_image_of_its_size(height, width, levels, stain):
    rgb = noise(height, width, levels)
    restained = restain(rgb, stain)
    assert (restained.shape, restained.dtype) == (rgb.shape, np.uint8)
