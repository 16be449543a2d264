"""Made-up images for the inputs' tests."""

import numpy as np
from PIL import Image
from scipy import ndimage


def noise(height, width, levels=256, seed=0):
    return np.random.default_rng(seed).integers(0, levels, (height, width, 3), np.uint8)


def tissue(seed=0, stains=((0.65, 0.70, 0.29), (0.25, 0.90, 0.35)), strength=1.0, shape=(60, 90)):
    """Patches of two stains, which dim the light as Beer and Lambert say."""
    fields = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(*shape, 2)), (2, 2, 0))
    amounts = strength * np.maximum(0.4 + 0.5 * fields / fields.std(), 0)
    return (240 * np.exp(-amounts @ stains)).astype(np.uint8)


def save_all(folder, pictures):
    folder.mkdir(exist_ok=True)
    files = [folder / f"{number}.png" for number in range(len(pictures))]
    for file, picture in zip(files, pictures, strict=True):
        Image.fromarray(picture).save(file)
    return files
