import shutil
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest

from histobench.core import code
from histobench.core.errors import InputError
from histobench.core.files import read_json, write_json
from histobench.core.formats import FORMAT
from histobench.core.store import FEATURES, features_file
from histobench.core.stored_csv import write_csv
from histobench.images.files import read_rgb
from histobench.inputs import encoder
from histobench.inputs.shared import band_statistics, extraction, recipe, stored
from histobench.inputs.shared.extraction import write_inputs
from histobench.inputs.shared.settings import Input
from histobench.study.params import COLOUR
from histobench.study.params_file import load_params
from histobench.study.results import Results
from tests.helpers import ROOT, make_params, stage, write_params
from tests.inputs.contract import image_set
from tests.inputs.pictures import noise, tissue
from tests.studies import fails_clearly, succeed

SIZES = {"large": 20, "small": 9}
RESULTS = Results(make_params().paths.results)
KINDS = ["i", "ch", "cl", "df", "dc", "image"]


def use(folder, inputs, **sections):
    datasets = {name: {"kind": "folders", "path": "raw", "image_size": size} for name, size in SIZES.items()}
    write_params(
        folder,
        datasets=datasets,
        tasks={name: {"dataset": name, "classes": ["a", "b"]} for name in SIZES},
        models={name: {"kind": "lda", "input": name} for name in inputs},
        **sections,
    )


def ingest(images):
    for name in SIZES:
        write_csv(
            RESULTS.manifest_file(name), images.manifest.assign(label=[*"ab" * 6][:11], magnification=40)
        )
        write_json(RESULTS.dataset_file(name), {"format": FORMAT, "bit_depth": None})


def computed(folder):
    """The inputs that a run of the stage computes for the first data set."""
    line = succeed(stage("features", cwd=folder)).stdout.splitlines()[0]
    return set(line.partition("computed ")[2].split(", ")) - {""}


@pytest.fixture
def images(tmp_path, monkeypatch):
    """A study of two data sets that list the same images, of many sizes."""
    monkeypatch.chdir(tmp_path)
    sizes = np.random.default_rng(0).integers(5, 120, (11, 2))
    images = image_set(tmp_path / "raw", [noise(*size, seed=seed) for seed, size in enumerate(sizes)])
    ingest(images)
    use(tmp_path, KINDS)
    return images


def test_the_stage_on_all_cores_writes_each_images_own_inputs_bit_for_bit(images, tmp_path):
    assert computed(tmp_path) == {*KINDS, COLOUR}
    params = load_params()
    for name, dataset in params.used_inputs:
        expected = [params.input(name, dataset).compute(read_rgb(file)) for file in images.files]
        np.testing.assert_array_equal(np.load(features_file(name, dataset)), np.array(expected), strict=True)
    assert np.load(features_file("image", "small")).shape == (11, 9, 9, 3)
    pixels = read_rgb(images.files[3]).reshape(-1, 3)
    colour = np.load(features_file(COLOUR, "small"))[3]
    np.testing.assert_allclose(colour, [*pixels.mean(0), *pixels.std(0)], rtol=1e-6)


def test_only_what_changed_is_computed_again(images, tmp_path, monkeypatch):
    use(tmp_path, ["i", "df"], controls={"run": False})
    assert computed(tmp_path) == {"i", "df"}
    assert computed(tmp_path) == set()
    use(tmp_path, ["i", "df", "ch"], controls={"run": False}, features={"spectrum": "low_frequency"})
    assert computed(tmp_path) == {"df", "ch"}
    assert read_json(FEATURES / "df/large.json")["input"]["spectrum"] == "low_frequency"
    features_file("i", "large").unlink()
    (FEATURES / "ch/large.json").write_text("{")
    assert computed(tmp_path) == {"i", "ch"}
    ingest(image_set(tmp_path / "raw", [noise(9, 9, seed=seed) for seed in range(11)]))
    assert computed(tmp_path) == {"i", "df", "ch"}
    monkeypatch.setattr(recipe, "library_versions", lambda names: dict.fromkeys(names, "99"))
    assert computed(tmp_path) == {"i", "df", "ch"}
    monkeypatch.setattr(stored, "is_forced", lambda: True)
    assert computed(tmp_path) == {"i", "df", "ch"}


def test_an_edit_changes_the_recipes_of_the_kinds_that_run_it(tmp_path, monkeypatch):
    def recipes():
        code._module.cache_clear()
        return {kind: recipe.recipe(Input.parse({"kind": kind})) for kind in ("i", "ch", "df", "dc")}

    before = recipes()
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "SOURCES", tmp_path / "src")
    with (tmp_path / "src/histobench/inputs/shared/spectra.py").open("a") as source:
        source.write("COUNT += 1\n")
    after = recipes()
    code._module.cache_clear()
    assert [kind for kind in before if before[kind] != after[kind]] == ["df", "dc"]


def test_only_our_unused_arrays_are_removed(images, tmp_path):
    use(tmp_path, ["i", "df", "dc"])
    computed(tmp_path)
    (FEATURES / "df" / "mine.npy").touch()
    use(tmp_path, ["i"])
    computed(tmp_path)
    assert sorted(path.name for path in FEATURES.iterdir() if path.is_dir()) == [COLOUR, "df", "i"]
    assert [path.name for path in (FEATURES / "df").iterdir()] == ["mine.npy"]


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_bytes(path.read_bytes()[:80]), lambda path: path.unlink()]
)
def test_a_bad_image_is_named_and_nothing_is_written(images, tmp_path, damage):
    damage(images.files[7])
    fails_clearly(stage("features", cwd=tmp_path), f"raw/{images.files[7].name}")
    assert not list((tmp_path / "data").rglob("*.npy"))


def test_an_encoder_without_its_extra_gets_a_one_line_remedy(images, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    use(tmp_path, ["ch", "encoder"])
    refused = stage("features", cwd=tmp_path)
    fails_clearly(refused, "facebook/dinov2-small", "pip install 'histobench[encoders]'")
    assert refused.stderr.count("\n") == 1


def test_an_image_is_decoded_once_and_its_inputs_share_their_work(tmp_path, monkeypatch):
    counted = [(extraction, "read_rgb"), (extraction, "restain"), (band_statistics, "_of_channels")]
    for module, name in counted:
        monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    keys = [{"kind": kind, "stain": stain} for kind in ("ch", "cl", "i") for stain in (None, "macenko")]
    inputs = {tmp_path / f"{number}.npy": Input.parse(each) for number, each in enumerate(keys)}
    write_inputs(inputs, image_set(tmp_path, [tissue(seed) for seed in range(3)]), workers=1)
    assert [getattr(module, name).call_count for module, name in counted] == [3, 6, 6]
    assert not np.array_equal(np.load(tmp_path / "0.npy"), np.load(tmp_path / "1.npy"))


def test_entries_of_unequal_shapes_are_refused(images, tmp_path):
    class Ragged(Input):
        def compute(self, rgb):
            return rgb[0]

    with pytest.raises(InputError, match=r"1\.png: its input 'ragged' differs"):
        write_inputs({tmp_path / "ragged" / "data.npy": Ragged(kind="ragged")}, images, workers=1)


def test_entries_are_written_as_they_come(tmp_path):
    file, images = tmp_path / "image.npy", image_set(tmp_path, [noise(9, 9)] * 88)
    inputs = {file: Input.parse({"kind": "image", "image_size": 600})}
    inputs[file].compute(noise(9, 9))
    tracemalloc.start()
    write_inputs(inputs, images, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < file.stat().st_size / 2
