import os
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from histobench.core.processes import collect_rarely
from tests.helpers import ROOT, stage
from tests.studies import copy_study, once, prepare, succeed

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
collect_rarely()


def pytest_collection_modifyitems(items):
    """The longest first, so that no process is left with them at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("pipeline", "training"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real images, label files and reference coefficients."""
    folder = (ROOT / os.environ.get("HISTOBENCH_TEST_DATA", "../shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.skip(f"no real data in {folder}; HISTOBENCH_TEST_DATA names its folder")
    return folder


@pytest.fixture
def format1_study(tmp_path):
    """A study as the first release stored it: see format1/README.md."""
    shutil.unpack_archive(ROOT / "tests" / "format1" / "study.zip", tmp_path / "old")
    return tmp_path / "old"


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """The tiny study before training. Tests copy it."""
    return once(tmp_path_factory, "prepared", prepare)


@pytest.fixture(scope="session")
def trained(prepared, tmp_path_factory):
    """The tiny study after training. Tests only read it."""

    def train(folder):
        copy_study(prepared, folder)
        for model in ("net", "lda"):
            succeed(stage("train", model, cwd=folder))

    return once(tmp_path_factory, "trained", train)


@pytest.fixture
def manifest(study):
    """Of the tiny study that a test module offers as `study`."""
    return pd.read_csv(study / "results/demo/manifests/demo.csv", dtype=str)


@pytest.fixture
def vectors(manifest):
    """The first feature tells the class. The last is a dead unit."""
    values = np.random.default_rng(0).normal(size=(len(manifest), 6)).astype(np.float32)
    values[:, 0] += 20 * (manifest["label"] == "malignant")
    values[:, -1] = 0
    return values
