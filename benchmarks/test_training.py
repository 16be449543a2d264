"""All runs of a model on generated images, each side a whole process: imports and compilation count.

Both sides train on the same splits for the same steps, validate every epoch, keep the best and predict.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from histobench.core import machine
from histobench.study.results import Results
from tests.helpers import ROOT, raw_params, run, stage, write_params
from tests.studies import succeed

GPU = bool(machine.gpus())
CNET_FLOP = 347e9  # of one training step on one image at 224 px
TORCH = Path(sys.prefix) / "bench"  # kept apart, since its mere presence slows other imports
PAPER = YAML(typ="safe").load(ROOT / "studies/paper/params.yaml")
MATRIX_PRODUCT = """
import time, torch
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
for _ in range(2):
    torch.cuda.synchronize(); began = time.perf_counter()
    for _ in range(100): a @ a
    torch.cuda.synchronize()
print(100 * 2 * 8192**3 / (time.perf_counter() - began))
"""


@dataclass(frozen=True)
class Work:
    title: str
    model: str
    images: int
    folds: int
    seeds: int
    epochs: int
    device: str = "cpu"

    @property
    def tiny(self):
        return self.device == "gpu" and not GPU


SMALL = Work("Ten runs of Model-1 on CH, 320 images, 5 epochs", "model1_ch", 320, 5, 2, 5)
LARGE = Work("Ten runs of Model-2 on DF, 1,000 images, 4 epochs", "model2_df", 1000, 5, 2, 4)
RESIDUAL = Work("Twenty runs of Model-1 on CH, 2,000 images, 30 epochs", "model1_ch", 2000, 5, 4, 30, "gpu")
CNET = Work("Two runs of C-Net at 224 px, 2,000 images, 30 epochs", "cnet", 2000, 2, 1, 30, "gpu")
CPU_TARGET = 2 if machine.processor_has_bfloat16() else 1.3
FIT, TORCH_SCRIPT = "fit_baseline.py", "torch_baseline.py"
BASELINES = [
    (SMALL, "stock fit", CPU_TARGET, [FIT, "float32"]),
    (SMALL, "stock fit, mixed_bfloat16", None, [FIT, "mixed_bfloat16"]),
    (LARGE, "stock fit", CPU_TARGET, [FIT, "float32"]),
    (RESIDUAL, "PyTorch, bfloat16, CUDA graphs", 2, [TORCH_SCRIPT]),
    (RESIDUAL, "stock fit", 7, [FIT, "float32"]),
    (CNET, "PyTorch, bfloat16, torch.compile", 1.25, [TORCH_SCRIPT]),
    (CNET, "stock fit", 3, [FIT, "float32"]),
]


def prepare(folder, work, **training):
    """Returns how many predictions the runs make."""
    images, folds, seeds = (48, 2, 1) if work.tiny else (work.images, work.folds, work.seeds)
    model = PAPER["models"][work.model]
    model = PAPER["defaults"][model["kind"]] | model | {"protocols": None, "epochs": work.epochs}
    if work.tiny:
        model |= {"epochs": 1, "width" if work is CNET else "filters": 2}
    demo = raw_params()
    size = {"patients": 4, "images_per_patient": images // 4, "height": 48, "width": 64}
    write_params(
        folder,
        generated={"demo": demo["generated"]["demo"] | size},
        datasets={"demo": demo["datasets"]["demo"] | {"image_size": 224 if GPU and work is CNET else 64}},
        split={"seed": 0, "folds": folds, "validation": 0.2},
        protocols={"image_kfold": demo["protocols"]["image_kfold"]},
        training=PAPER["training"] | {"seeds": seeds, "deterministic": work.device == "cpu"} | training,
        models={work.model: model},
    )
    for step in (("generate", "demo"), ("ingest", "demo"), ("split", "image_kfold"), ("features",)):
        succeed(stage(*step, cwd=folder))
    return images * seeds


def python(*arguments, cwd=None, torch=True):
    environment = os.environ | ({"PYTHONPATH": str(TORCH)} if torch else {})
    return succeed(run(sys.executable, *arguments, cwd=cwd, env=environment)).stdout


@pytest.fixture(autouse=True)
def one_device(monkeypatch, work):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", machine.gpus()[0] if GPU and work.device == "gpu" else "")


@pytest.mark.parametrize(
    ("work", "side", "training"),
    [
        *((work, "ours", {}) for work in (SMALL, LARGE, RESIDUAL, CNET)),
        (SMALL, "ours, float32", {"precision": "float32"}),
        *((work, "ours, deterministic", {"deterministic": True}) for work in (RESIDUAL, CNET)),
    ],
    ids=lambda value: f"{value.device}-{value.model}" if isinstance(value, Work) else None,
)
def test_ours(measure, tmp_path, work, side, training):
    predictions = prepare(tmp_path, work, **training)
    facts = {}
    measure(
        work.title,
        side,
        lambda: succeed(stage("train", work.model, cwd=tmp_path)),
        device=work.device,
        facts=facts,
    )
    results = Results(tmp_path / "results/demo")
    assert len(results.predictions(work.model)) == predictions
    stored = results.facts(work.model)
    facts |= {key: stored["environment"][key] for key in ("backend", "device", "precision")}
    if GPU and work is CNET:
        images = len(results.split("image_kfold").query("fold == 1 and part == 'train'"))
        rate = CNET_FLOP * images / stored["runs"][1]["timing"]["epoch_seconds"]
        facts["share_of_matrix_product_rate"] = round(rate / float(python("-c", MATRIX_PRODUCT)), 2)


@pytest.mark.parametrize(
    ("work", "side", "target", "command"),
    BASELINES,
    ids=[f"{work.device}-{work.model}-{side}" for work, side, *_ in BASELINES],
)
def test_baseline(measure, tmp_path, work, side, target, command):
    predictions = prepare(tmp_path, work)
    script, *arguments = command

    def baseline():
        file = ROOT / "benchmarks" / script
        return python(file, work.model, *arguments, cwd=tmp_path, torch=script == TORCH_SCRIPT)

    said = measure(work.title, side, baseline, target=target, device=work.device)
    assert said.split() == [str(predictions), "predictions"]
