from pathlib import Path

import numpy as np
from PIL import Image

from histobench.datasets.manifest import summary
from tests.datasets.reading import read, tissue


def by_patient(names):
    """Each image is another patient's."""
    return read(
        "table", table="path,label,patient\n" + "".join(f"{name},{name[0]},{name[:-4]}\n" for name in names)
    )


def test_near_copies_are_recorded_and_join_their_patients(put):
    Path("set").mkdir()
    tissue(0).save("set/a.png")
    tissue(0).transpose(Image.Transpose.ROTATE_90).resize((72, 96)).save("set/b.jpg", quality=85)
    tissue(1).save("set/c.png")
    manifest, facts = by_patient(["a.png", "b.jpg", "c.png"])
    assert manifest["copy_of"].tolist() == ["a.png", "a.png", ""]
    assert manifest["group"].tolist() == ["a", "a", "c"]
    assert (facts["duplicates"], facts["near_duplicates"]) == ([], [["a.png", "b.jpg"]])
    said = summary("set", facts)
    assert (
        "recompressed copies: 1. 1 of them under different labels" in said and "3 patients make fewer" in said
    )


def test_blank_glass_joins_nothing(put):
    Path("set").mkdir()
    for name in ("a.png", "b.png"):
        Image.new("RGB", (64, 64), (243, 241, 244)).save(f"set/{name}")
    manifest, facts = by_patient(["a.png", "b.png"])
    assert (facts["groups"], facts["blank"], facts["duplicates"]) == (2, ["a.png", "b.png"], [])
    assert manifest["copy_of"].tolist() == ["", ""]


def test_the_bit_depth_is_the_data_sets(put):
    Path("set").mkdir()
    for name, brightest in (("dark.png", 200), ("light.png", 1000)):
        Image.fromarray(np.linspace(0, brightest, 64).astype(np.uint16).reshape(8, 8)).save(f"set/{name}")
    _, facts = by_patient(["dark.png", "light.png"])
    assert facts["bit_depth"] == 10 and "Read as 10-bit" in summary("set", facts)
