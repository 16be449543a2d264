"""A method, an input and a layout are one new file each."""

import shutil
import sys

import numpy as np
from PIL import Image

from histobench.core.files import read_json
from histobench.workspace.pipeline_files import PACKAGE
from tests.helpers import ROOT, raw_params, run, write_params
from tests.studies import ENVIRONMENT, TINY, succeed

METHOD = """
from histobench.methods.shared.estimator import Estimator, Trained


class Settings(Estimator):
    depth: int = 1

    @property
    def title(self):
        return "Little tree"

    def fit(self, x, y, units, seed):
        from sklearn.tree import DecisionTreeClassifier

        return Trained(DecisionTreeClassifier(max_depth=self.depth, random_state=0).fit(x, y))
"""
INPUT = """
from histobench.inputs.shared.settings import Input


class Settings(Input):
    label = "mean brightness"

    def compute(self, rgb):
        return rgb.mean(axis=(0, 1)).astype("float32")
"""
LAYOUT = """
from histobench.datasets.entry import Entry
from histobench.datasets.settings import Card, Dataset


class Settings(Dataset):
    card = Card("Dotted names", "made-up tissue", citation="", class_titles={}, sizes={(32, 32)}, marks=())

    def entries(self, folder, paths):
        named = [(path, *path.split(".")[:2]) for path in paths]
        return [Entry(path, path, label, patient=patient, group=patient) for path, label, patient in named]
"""
STAGES = ["survey", "ingest demo", "split patient_kfold", "features", "train tree", "controls", "evaluate"]
# All in one process, which finds the copy of the package first.
SCRIPT = f"""
import sys
for step in {[*STAGES, "audit", "report"]}:
    sys.argv = step.split()
    exec(open({str(ROOT / "stages")!r} + f"/{{sys.argv[0]}}.py").read(), {{"__name__": "__main__"}})
"""


def test_each_reaches_the_report(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "src/histobench")
    for name, text in [
        ("methods/tree", METHOD),
        ("inputs/bright", INPUT),
        ("datasets/layouts/dotted", LAYOUT),
    ]:
        (package / f"{name}.py").write_text(text)
    (tmp_path / "images").mkdir()
    random = np.random.default_rng(0)
    for number in range(54):
        pixels = random.normal(70 + 50 * (number % 3), 20, (32, 32, 3)).clip(0, 255).astype("uint8")
        name = f"{('dark', 'middling', 'pale')[number % 3]}.p{number % 18}.{number}.png"
        Image.fromarray(pixels).save(tmp_path / "images" / name)
    sections = {
        "paths": raw_params()["paths"] | {"project": str(ROOT)},
        "generated": {},
        "datasets": {"demo": {"kind": "dotted", "path": "images", "image_size": 32}},
        "tasks": {"demo": {"dataset": "demo", "classes": ["dark", "middling", "pale"]}},
        "models": {"tree": {"kind": "tree", "input": "bright", "depth": 2}},
    }
    write_params(tmp_path, **TINY | sections)
    succeed(
        run(sys.executable, "-c", SCRIPT, cwd=tmp_path, env=ENVIRONMENT | {"PYTHONPATH": str(package.parent)})
    )

    assert read_json(tmp_path / "results/demo/metrics.json")["tree"]["demo"]["patient_kfold"]["macro_f1"] == 1
    page = (tmp_path / "results/demo/report.html").read_text()
    assert "Little tree, mean brightness" in page
    assert "Dotted names" in page
