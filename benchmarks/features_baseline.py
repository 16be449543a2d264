"""The five feature sets in plain NumPy, SciPy and scikit-image. It shares no code with the package."""

import numpy as np
from PIL import Image
from scipy import fft
from scipy.ndimage import correlate1d
from skimage.feature import local_binary_pattern


def even(*half):
    return np.array(half[:0:-1] + half)


H = even(0.85269867900940, 0.37740285561265, -0.11062440441842, -0.023849465019380, 0.037828455506995)
G = even(0.78848561640566, 0.41809227322221, -0.040689417609558, -0.064538882628938)
HIGH = np.r_[G * (-1) ** np.arange(7), 0, 0]
HALF = np.array([0.6300, 0.1930, 0.0972, 0.0526, 0.0272, 0.0144])
LADDER = np.r_[-HALF[::-1], HALF]


def halve(x, down, across):
    return correlate1d(correlate1d(x, down, 0, mode="wrap")[::2], across, 1, mode="wrap")[:, ::2]


def shear_across(x, slope):
    height, width = x.shape
    windows = np.lib.stride_tricks.sliding_window_view(np.hstack([x, x]), width, axis=1)
    return windows[np.arange(height), slope * np.arange(height) % width]


def shear_down(x, slope):
    return shear_across(x.T, slope).T


def split_rows(x, slope):
    return shear_across(x[::2], slope), shear_across(np.roll(x[1::2], -max(slope, 0), 1), slope)


def split_columns(x, slope):
    return [phase.T for phase in split_rows(x.T, slope)]


def ladder_filter(p, delay, twist):
    p = correlate1d(p, LADDER, 1, mode="wrap", origin=delay - 1)
    if not twist:
        return correlate1d(p, LADDER, 0, mode="wrap", origin=delay - 1)
    p = np.vstack([np.roll(p[-6:], twist, 1), p, np.roll(p[:6], twist, 1)])
    return correlate1d(p, LADDER, 0, origin=delay - 1)[6:-6]


def ladder(even, odd, twist=0):
    first = (even - ladder_filter(odd, 1, twist)) / np.sqrt(2)
    return [first, -np.sqrt(2) * odd - ladder_filter(first, 0, twist)]


def directions(residual, level):
    """Without back-sampling, which changes no statistic."""
    bands = ladder(*split_rows(shear_down(residual, -1), 1), twist=residual.shape[1] // 2)
    if level > 1:
        bands = [y for x in bands for y in ladder(*split_columns(shear_across(x, -1), 1))[::-1]]
    for _ in range(level - 2):
        splits = [split_rows] * (len(bands) // 2) + [split_columns] * (len(bands) // 2)
        bands = [y for k, x in enumerate(bands) for y in ladder(*splits[k](x, (-1) ** k))[::-1]]
    half = len(bands) // 2
    return bands[:half] + bands[half:][::-1]


def contourlet_statistics(x, levels):
    bands = []
    for level in reversed(levels):
        coarse = halve(x, H, H)
        if level:
            spread = np.zeros_like(x)
            spread[::2, ::2] = coarse
            smooth = correlate1d(correlate1d(spread, G, 0, mode="wrap"), G, 1, mode="wrap")
            bands = directions(x - smooth, level) + bands
        else:
            bands = [halve(x, HIGH, H), halve(x, H, HIGH), halve(x, HIGH, HIGH), *bands]
        x = coarse
    return np.transpose([describe(band) for band in [x, *bands]])


def describe(band):
    squares = (band - band.mean()) ** 2
    variance = squares.mean()
    deviation = np.sqrt(variance * band.size / (band.size - 1))
    return band.max(), band.min(), (squares**2).mean() / variance**2, deviation


def shares(values):
    return np.bincount(values.ravel(), minlength=256) / values.size


def largest(coefficients):
    return np.sort(np.partition(np.abs(coefficients).ravel(), -961)[-961:])[::-1].reshape(31, 31)


def five_inputs(path):
    image = Image.open(path).convert("RGB")
    planes = [np.asarray(plane) for plane in image.split()]
    channels = [plane.astype(float) for plane in planes]
    suited = [channel[: image.height // 4 * 4, : image.width // 4 * 4] for channel in channels]
    statistics = [contourlet_statistics(channel, (0, 2, 3)) for channel in suited]
    patterns = [shares(local_binary_pattern(plane, 8, 1).astype(np.uint8)) for plane in planes]
    return {
        "i": np.asarray(image.resize((31, 31), Image.Resampling.BOX)),
        "ch": np.concatenate([*statistics, *map(shares, planes), [0]], axis=None).reshape(31, 31, 1),
        "cl": np.concatenate([*statistics, *patterns, [0]], axis=None).reshape(31, 31, 1),
        "df": np.dstack([largest(fft.fft2(channel, norm="forward")) for channel in channels]),
        "dc": np.dstack([largest(fft.dctn(channel, norm="forward")) for channel in channels]),
    }
