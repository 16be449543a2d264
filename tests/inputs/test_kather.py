import numpy as np
import pytest
from scipy import ndimage, stats
from skimage.feature import local_binary_pattern

from histobench.inputs.shared.settings import Input
from tests.inputs.pictures import noise, tissue

BEST2, BEST3 = (Input.parse({"kind": kind}) for kind in ("best2", "best3"))


def grey_levels(rgb):
    return np.floor(rgb @ [0.298936, 0.587043, 0.114021] + 0.5).astype(np.uint8)


def fourier_features(codes):
    """Of patterns as rows of eight bits."""
    ones = codes.sum(1)
    starts = codes > np.roll(codes, 1, axis=1)
    uniform = starts.sum(1) == 1
    orbits = [np.mean(starts & (uniform & (ones == count))[:, None], axis=0) for count in range(1, 8)]
    return np.r_[
        np.abs(np.fft.fft(orbits))[:, :5].ravel(),
        np.mean(ones == 0),
        np.mean(ones == 8),
        np.mean(starts.sum(1) > 1),
    ]


def test_moments_equal_scipys():
    grey = grey_levels(tissue()).ravel() / 255
    first = [grey.mean(), grey.var(ddof=1), stats.skew(grey), stats.kurtosis(grey, fisher=False)]
    best2, best3 = BEST2.compute(tissue()), BEST3.compute(tissue())
    np.testing.assert_allclose(
        np.r_[best3[:5], best3[43:]], [*first, *stats.moment(grey, range(5, 12))], rtol=1e-6
    )
    np.testing.assert_array_equal(best2, best3[:43])


def test_patterns_equal_scikit_images_but_for_ties():
    rgb = noise(150, 150)
    codes = local_binary_pattern(grey_levels(rgb), 8, 1)[1:-1, 1:-1].astype(np.uint8).reshape(-1, 1)
    np.testing.assert_allclose(
        BEST2.compute(rgb)[5:], fourier_features(np.unpackbits(codes, axis=1)), atol=5e-4
    )


@pytest.mark.parametrize("rgb", [tissue(), 238 + noise(50, 40, levels=3)], ids=["tissue", "glass"])
def test_ties_follow_the_authors_rounding(rgb):
    grey = grey_levels(rgb) / 255
    rows, columns = (axis.ravel() + 1 for axis in np.indices(np.subtract(grey.shape, 2)))
    bits = []
    for step, angle in enumerate(np.arange(8) * np.pi / 4):
        places = rows - np.sin(angle), columns + np.cos(angle)
        neighbours = ndimage.map_coordinates(grey, places, order=step % 2, mode="nearest")
        bits.append((neighbours.round(4) if step % 2 else neighbours) >= grey[rows, columns])
    np.testing.assert_allclose(BEST2.compute(rgb)[5:], fourier_features(np.transpose(bits)), atol=1e-7)


def test_a_flat_tile_has_no_spread():
    features = BEST3.compute(np.full((20, 20, 3), 51, np.uint8))
    np.testing.assert_allclose(np.r_[features[:5], features[43:]], [0.2] + [0] * 10, atol=1e-8)
