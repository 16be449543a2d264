import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from histobench.core.errors import InputError
from histobench.datasets.layouts.breakhis import parse_name
from histobench.datasets.manifest import ingest
from histobench.datasets.settings import Dataset
from histobench.datasets.sources.generated import draw, made_up_names, write_images
from histobench.images.files import find_files


def test_an_image_follows_from_its_name_and_seed(put):
    names = made_up_names(4, 2)
    write_images(names, Path("all"), 20, 30)
    write_images(names[-1:], Path("one"), 20, 30)
    write_images(names[-1:], Path("other"), 20, 30, seed=1)
    contents = [Path(folder, names[-1]).read_bytes() for folder in ("all", "one", "other")]
    assert contents[0] == contents[1] != contents[2]


def test_the_mark_survives_copying_and_renaming(put):
    write_images(made_up_names(1, 1), Path("made"), 20, 30)
    put("set/a/real.png")
    dataset = Dataset.named("folders")(kind="folders", path="set", image_size=8)
    assert not ingest(dataset)[1]["generated"]
    shutil.copy(next(Path("made").iterdir()), "set/a/renamed.png")
    assert ingest(dataset)[1]["generated"]


def test_generating_replaces_only_generated_images(put):
    write_images(made_up_names(4, 1), Path("set"), 8, 8)
    mine = ["real.png", "SOB_B_A-14-22549AB-100-001.png", "notes/a.png", "favourite.png", "notes.txt"]
    for name in mine[:3]:
        put(f"set/{name}")
    shutil.copy(Path("set", made_up_names(4, 1)[-1]), "set/favourite.png")
    Path("set/notes.txt").touch()
    write_images(made_up_names(2, 1), Path("set"), 8, 8)
    assert set(find_files(Path("set"), ("",))) == {*mine, *made_up_names(2, 1)}


@pytest.mark.parametrize(("earlier", "name"), [(0, "real.png"), (2, made_up_names(1, 1)[0])])
def test_a_users_images_are_neither_joined_nor_replaced(put, earlier, name):
    write_images(made_up_names(earlier, 1), Path("set"), 8, 8)
    put(f"set/{name}")
    before = {path: path.read_bytes() for path in Path("set").iterdir()}
    with pytest.raises(InputError, match=f"{name}: is not a generated image"):
        write_images(made_up_names(1, 1), Path("set"), 9, 9)
    assert {path: path.read_bytes() for path in Path("set").iterdir()} == before


def test_the_official_names_make_a_complete_but_generated_set(official_names, put):
    write_images(official_names, Path("set"), 4, 6)
    facts = ingest(Dataset.named("breakhis")(kind="breakhis", path="set", image_size=8))[1]
    assert (facts["complete"], facts["generated"], facts["original_size"]) == (True, True, False)


def accuracies(patient_effects):
    """Of a nearest neighbour by colour: split by image, and by patient."""
    names = made_up_names(40, 6)
    pixels = [draw(name, 96, 128, 0, patient_effects).reshape(-1, 3) for name in names]
    colours = np.array([np.percentile(image, [5, 25, 50, 95], axis=0).ravel() for image in pixels])
    labels, cases = zip(*((name.label, name.patient) for name in map(parse_name, names)), strict=True)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    by_image = cross_val_score(model, colours, labels, cv=KFold(5, shuffle=True, random_state=0)).mean()
    return by_image, cross_val_score(model, colours, labels, groups=cases, cv=GroupKFold(5)).mean()


def test_the_class_can_be_learnt_and_the_stain_leaks():
    by_image, by_patient = accuracies(patient_effects=True)
    assert 0.55 < by_patient < by_image - 0.1


def test_without_patient_effects_nothing_leaks():
    by_image, by_patient = accuracies(patient_effects=False)
    assert by_patient > 0.55
    assert by_image == pytest.approx(by_patient, abs=0.05)
