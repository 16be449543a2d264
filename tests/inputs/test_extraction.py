import os
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from histobench.core.store import features_file
from histobench.core.stored_csv import write_csv
from histobench.images.files import read_rgb
from histobench.inputs.shared.extraction import write_inputs
from histobench.inputs.shared.inputs import compute_inputs
from histobench.inputs.shared.lanes import drop_stale_code
from histobench.study.params import INPUTS
from histobench.study.results import Results
from tests.helpers import make_params, stage, write_params

FEATURES = make_params().features
SIZES = {"large": 20, "small": 9}


@pytest.fixture
def images(tmp_path):
    """A study of two data sets that list the same images, of many sizes, in no sorted order."""
    rng = np.random.default_rng(0)
    (tmp_path / "raw").mkdir()
    paths = [tmp_path / "raw" / f"{number}.png" for number in rng.permutation(11)]
    for path in paths:
        Image.fromarray(rng.integers(0, 256, (*rng.integers(5, 120, 2), 3), np.uint8)).save(path)
    datasets = {name: {"kind": "folders", "path": "raw", "image_size": size} for name, size in SIZES.items()}
    task = {"dataset": "large", "positive": "a", "negative": "b"}
    write_params(tmp_path, datasets=datasets, tasks={"demo": task})
    results = Results(tmp_path / make_params().paths.results)
    for name in SIZES:
        write_csv(results.manifest_file(name), pd.DataFrame({"path": [path.name for path in paths]}))
    return paths


def test_the_stage_on_all_cores_writes_each_images_own_inputs_bit_for_bit(images, tmp_path):
    done = stage("features", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for dataset, size in SIZES.items():
        expected = [compute_inputs(read_rgb(image), FEATURES, size) for image in images]
        for name in INPUTS:
            stored = np.load(tmp_path / features_file(name, dataset))
            np.testing.assert_array_equal(
                stored, np.array([inputs[name] for inputs in expected]), strict=True
            )


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_bytes(path.read_bytes()[:80]), lambda path: path.unlink()]
)
def test_a_bad_image_is_named_and_nothing_is_written(images, tmp_path, damage):
    damage(images[7])
    done = stage("features", cwd=tmp_path)
    assert done.returncode == 2
    assert f"raw/{images[7].name}" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list((tmp_path / "data").rglob("*.npy"))


def test_entries_are_written_as_they_come(images, tmp_path):
    file = tmp_path / "image.npy"
    write_inputs(images[:1], {"image": file}, FEATURES, 600, workers=1)
    tracemalloc.start()
    write_inputs(images * 8, {"image": file}, FEATURES, 600, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < file.stat().st_size / 2


def test_compiled_code_older_than_any_source_file_is_dropped(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    ages = {"caller.py": 1, "__pycache__/old.nbi": 2, "callee.py": 3, "__pycache__/new.nbi": 4}
    for name, time in ages.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    drop_stale_code(tmp_path)
    assert [path.name for path in (tmp_path / "__pycache__").iterdir()] == ["new.nbi"]
