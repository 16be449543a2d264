"""Ingest and splits, beside what a user would write with Pillow and scikit-learn."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.model_selection import StratifiedGroupKFold

from histobench.datasets.manifest import ingest
from histobench.datasets.settings import Dataset
from histobench.datasets.splitting.settings import KFold, Split
from histobench.datasets.splitting.splits import Splitter


@pytest.mark.parametrize("side", ["ours", "Pillow and hashlib in a loop"])
def test_ingest(measure, shared, side):
    folder = shared / "data/BreaKHis_v1"

    def ours():
        return ingest(Dataset.parse({"kind": "breakhis", "path": folder, "image_size": 224}))[0]

    def loop():
        images = (Image.open(path).convert("RGB") for path in folder.rglob("*.png"))
        return [hashlib.sha256(image.tobytes()).hexdigest() for image in images]

    work = "Decode and hash 281 BreakHis images"
    assert len(measure(work, side, ours if side == "ours" else loop, target=1.5, rounds=2)) == 281


@pytest.mark.parametrize("side", ["ours", "StratifiedGroupKFold"])
@pytest.mark.parametrize(("count", "patients", "classes"), [(7_909, 70, 2), (7_909, 70, 8), (79_090, 700, 2)])
def test_patient_folds(measure, side, count, patients, classes):
    rng = np.random.default_rng(0)
    patient = rng.choice(patients, count, p=rng.dirichlet(np.full(patients, 3)))
    target = (patient % 4 > 0).astype(int) if classes == 2 else patient % classes
    images = pd.DataFrame({"target": target, "group": patient, "image": range(count), "copy_of": ""})
    images = images.astype({"group": str, "image": str})

    def ours():
        splitter = Splitter(
            "task",
            "protocol",
            images,
            list("abcdefgh"[:classes]),
            Split(seed=0, folds=5, validation=0.2),
            "patient",
        )
        return splitter.draw(KFold(kind="kfold", by="patient", repeats=1))

    def nested():
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
        outer = folds.split(patient, target, patient)
        return [(next(folds.split(rest, target[rest], patient[rest])), test) for rest, test in outer]

    work = f"Five patient folds with validation parts, {count:,} images of {classes} classes"
    assert len(measure(work, side, ours if side == "ours" else nested, target=2, rounds=3)) == 5
