"""From a user's files to the stored manifest and splits."""

from pathlib import Path

import pandas as pd
import pytest
from PIL import Image, ImageOps

from tests.datasets.reading import tissue
from tests.helpers import stage, write_params
from tests.studies import succeed
from tests.tables.users import as_json


def stored(kind="folders", by="image"):
    """The manifest and the splits of the folder `set`, as text."""
    is_listed = kind == "table"
    keys = {"kind": kind, "path": "set", "image_size": 8} | ({"table": "table.csv"} if is_listed else {})
    write_params(
        Path(),
        **{"datasets": {}, "generated": {}} | {"listed_datasets" if is_listed else "datasets": {"set": keys}},
        tasks={"task": {"dataset": "set", "positive": "b", "negative": "a"}},
        protocols={"folds": {"kind": "kfold", "by": by, "repeats": 1}},
    )
    succeed(stage("ingest", "set", cwd="."))
    succeed(stage("split", "folds", cwd="."))
    return [pd.read_csv(f"results/demo/{name}.csv", dtype=str) for name in ("manifests/set", "splits/folds")]


@pytest.mark.parametrize(
    ("copy", "suffix"),
    [
        (ImageOps.mirror, "png"),
        (lambda image: image.transpose(Image.Transpose.ROTATE_90), "png"),
        (lambda image: image.resize((80, 60)), "png"),
        (lambda image: image, "jpg"),
    ],
    ids=["mirrored", "turned", "resized", "recompressed"],
)
def test_a_split_by_image_keeps_a_copy_with_its_original(put, copy, suffix):
    for number in range(16):
        (folder := Path("set", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        tissue(number).save(folder / f"{number}-original.png")
        copy(tissue(number)).save(folder / f"{number}-copy.{suffix}")
    _, splits = stored()
    parts = splits.groupby(["fold", splits["image"].str.extract(r"(\d+)-")[0]])["part"]
    assert parts.nunique().tolist() == [1] * 3 * 16


@pytest.mark.parametrize(
    "name",
    [
        "TCGA-ZZ-900{patient:x}-01Z-00-DX{tile}.png",
        "patient_{patient:03}_node_{tile}.png",
        "SOB_B_A_14-90{patient:03}AB/40X/{tile}.png",
        "88{patient:02}_idx5_x{tile}_y1251_class0.png",
    ],
    ids=["TCGA", "CAMELYON17", "BreakHis", "IDC"],
)
def test_a_split_by_patient_keeps_apart_those_that_names_carry(put, name):
    patients = {f"{'ab'[p % 2]}/{name.format(patient=p, tile=t)}": p for p in range(12) for t in (1, 2)}
    for path in patients:
        put(f"set/{path}")
    manifest, splits = stored(by="patient")
    rows = splits.merge(manifest[["image", "path"]])
    assert rows.groupby(["fold", rows["path"].map(patients)])["part"].nunique().tolist() == [1] * 3 * 12


def test_names_and_ids_are_stored_as_no_formula(put):
    rows = [(f"={number}.png", "ab"[number % 2], f"=P{number}") for number in range(12)]
    for name, *_ in rows:
        put(f"set/{name}")
    pd.DataFrame(rows, columns=["path", "label", "patient"]).to_csv("table.csv", index=False)
    manifest, splits = stored("table", by="patient")
    assert set(manifest["patient"]) == {f"'{patient}" for *_, patient in rows}
    assert set(manifest["image"]) == set(splits["image"]) == {f"'{name}" for name, *_ in rows}
    assert not any(table.stack().str.startswith("=").any() for table in (manifest, splits))


def test_ingest_score_and_check_split_count_the_same_patients(put):
    """Each patient's id is spelt in three ways, and two spellings are in the training part."""
    spellings = {"{:03}": "train", "{}": "train", "{}.0": "test"}
    rows = [
        (f"{patient}-{number}.png", "ab"[patient % 2], spelling.format(patient), part)
        for patient in range(12)
        for number, (spelling, part) in enumerate(spellings.items())
    ]
    table = pd.DataFrame(rows, columns=["path", "label", "patient", "split"])
    for name in table["path"]:
        put(f"set/{name}")
    table.to_csv("table.csv", index=False)
    manifest, _ = stored("table", by="patient")
    table.drop(columns="split").assign(predicted="b").to_csv("answers.csv", index=False)
    counts = [manifest["group"].nunique()]
    for source in ([], ["--manifest", "results/demo/manifests/set.csv"]):
        counts.append(as_json("score", "answers.csv", "--positive=b", *source)["groups"])
        counts.append(as_json("check-split", "table.csv", *source)["shared_cases"])
    assert counts == [12] * 5
