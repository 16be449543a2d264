"""What every kind of input promises."""

import json

import numpy as np
import pandas as pd
import pytest

from histobench.core.errors import InputError
from histobench.images.files import pixel_hash
from histobench.inputs.shared.extraction import compute_input
from histobench.inputs.shared.image_set import ImageSet
from histobench.inputs.shared.settings import Input
from histobench.inputs.shared.stain import restain
from histobench.inputs.shared.stored import refresh
from tests.inputs.pictures import noise, save_all, tissue

PICTURES = [tissue(), noise(150, 150), noise(1, 1), noise(2, 37), np.full((40, 40, 3), 255, np.uint8)]
NAMES = [f"{number}.png" for number in range(len(PICTURES))]


def image_set(folder, pictures):
    files = save_all(folder, pictures)
    names = [file.name for file in files]
    manifest = pd.DataFrame({"image": names, "path": names, "pixel_hash": map(pixel_hash, pictures)})
    manifest[["label", "slide", "group"]] = ""
    return ImageSet(files, None, manifest, manifest.index, [manifest])


def hold_to_contract(settings, folder):
    images, file = image_set(folder / "images", PICTURES), folder / "input" / "data.npy"
    assert refresh({file: settings}, images, workers=1) == [file]
    assert refresh({file: settings}, images, workers=1) == []
    stored = np.load(file)
    assert len(stored) == len(PICTURES) and stored.dtype in (np.uint8, np.float32)
    assert np.isfinite(stored).all() and not np.array_equal(stored[0], stored[1])

    recorded = Input.parse(json.loads(file.with_suffix(".json").read_text())["input"])
    assert recorded == settings.pinned() and recorded.title == settings.title != ""
    if not settings.from_images:
        with pytest.raises(InputError, match="cannot compute"):
            compute_input(recorded, images.files)
        return
    # An entry depends on its image alone, and `predict` gets the one that training saw.
    np.testing.assert_allclose(
        compute_input(recorded, images.files[::-1]), stored[::-1], atol=1e-5, strict=True
    )
    stained = settings.model_copy(update={"stain": "reinhard"})
    by_hand = save_all(folder / "stained", [restain(PICTURES[0], "reinhard")])
    assert stained.title != settings.title
    np.testing.assert_array_equal(compute_input(stained, images.files[:1]), compute_input(settings, by_hand))
