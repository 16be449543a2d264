import numpy as np
import pytest
from PIL import Image

from histobench.core.files import derive_seed


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Write a small image below the test's folder, which is the current one. Equal `like`, equal pixels."""
    monkeypatch.chdir(tmp_path)

    def write(path, like=None, size=(7, 5)):
        rng = np.random.default_rng(derive_seed(like or path))
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (size[1], size[0], 3), np.uint8)).save(tmp_path / path)

    return write


@pytest.fixture(scope="session")
def official_names(shared):
    lines = (shared / "data/mkfold/dsfold1.txt").read_text().splitlines()
    return sorted(line.partition("|")[0] for line in lines)
