"""All runs of a model on the CPU, each side a whole process: imports and compilation count.

Both sides train on the same splits, validate every epoch, keep the best and predict.
"""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from histobench.core import machine
from histobench.study.results import Results
from tests.helpers import ROOT, raw_params, run, stage, write_params
from tests.studies import succeed

TORCH = Path(sys.prefix) / "bench"  # kept apart, since its mere presence slows other imports
PAPER = YAML(typ="safe").load(ROOT / "studies/paper/params.yaml")
SCORE = 0.9  # validation balanced accuracy, on average over the runs


@dataclass(frozen=True)
class Work:
    title: str
    model: str
    images: int
    folds: int
    seeds: int
    settings: dict = field(default_factory=dict)
    workers: int | None = None


SMALL = Work("Ten runs of Model-1 on CH, 320 images, 5 epochs", "model1_ch", 320, 5, 2, {"epochs": 5})
LARGE = Work("Ten runs of Model-2 on DF, 1,000 images, 4 epochs", "model2_df", 1000, 5, 2, {"epochs": 4})
ONE_CORE = Work(
    "Five runs of Model-1 on CH on one core, 640 images, 5 epochs", "model1_ch", 640, 5, 1, {"epochs": 5}, 1
)
TO_SCORE = Work(
    f"Two runs of a narrowed Model-1 on CH to a validation score of {SCORE}, 3,000 images",
    "model1_ch",
    3000,
    2,
    1,
    {"epochs": 100, "filters": 4, "blocks": 1},
)
CPU_TARGET = 2 if machine.processor_has_bfloat16() else 1.3
FIT, TORCH_SCRIPT = "fit_baseline.py", "torch_baseline.py"
BASELINES = [
    (SMALL, "stock fit", CPU_TARGET, [FIT, "float32"]),
    (SMALL, "stock fit, mixed_bfloat16", None, [FIT, "mixed_bfloat16"]),
    (LARGE, "stock fit", CPU_TARGET, [FIT, "float32"]),
    (ONE_CORE, "plain PyTorch loop, bfloat16", 2, [TORCH_SCRIPT]),
]


def prepare(folder, work, settings=None, training=None):
    """Returns how many predictions the runs make."""
    model = PAPER["models"][work.model]
    model = PAPER["defaults"][model["kind"]] | model | {"protocols": None} | work.settings | (settings or {})
    demo = raw_params()
    size = {"patients": 4, "images_per_patient": work.images // 4, "height": 48, "width": 64}
    write_params(
        folder,
        generated={"demo": demo["generated"]["demo"] | size},
        split={"seed": 0, "folds": work.folds, "validation": 0.2},
        protocols={"image_kfold": {"kind": "kfold", "by": "image", "repeats": 1}},
        training=PAPER["training"] | {"seeds": work.seeds} | (training or {}),
        compute={"device": "cpu", "workers": work.workers},
        models={work.model: model},
    )
    for step in (("generate", "demo"), ("ingest", "demo"), ("split", "image_kfold"), ("features",)):
        succeed(stage(*step, cwd=folder))
    return work.images * work.seeds


def python(script, *arguments, cwd, **variables):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""} | variables
    return succeed(run(sys.executable, ROOT / script, *arguments, cwd=cwd, env=environment)).stdout


@pytest.mark.parametrize(
    ("work", "side", "target", "changes"),
    [
        *((work, "ours", None, {}) for work in (SMALL, LARGE, ONE_CORE, TO_SCORE)),
        (SMALL, "ours, float32", None, {"training": {"precision": "float32"}}),
        (TO_SCORE, "ours, all 100 epochs", 2, {"settings": {"patience": None}}),
    ],
    ids=lambda value: f"{value.model}-{value.images}" if isinstance(value, Work) else None,
)
def test_ours(measure, tmp_path, work, side, target, changes):
    predictions = prepare(tmp_path, work, **changes)
    facts = {}
    measure(
        work.title,
        side,
        lambda: python("stages/train.py", work.model, cwd=tmp_path),
        target=target,
        facts=facts,
    )
    results = Results(tmp_path / "results/demo")
    assert len(results.predictions(work.model)) == predictions
    stored = results.facts(work.model)
    facts |= {key: stored["environment"][key] for key in ("backend", "device", "precision")}
    if work is TO_SCORE:
        scores = [each["validation"]["balanced_accuracy"] for each in stored["runs"]]
        assert sum(scores) / len(scores) >= SCORE


@pytest.mark.parametrize(
    ("work", "side", "target", "command"),
    BASELINES,
    ids=[f"{work.model}-{side}" for work, side, *_ in BASELINES],
)
def test_baseline(measure, tmp_path, work, side, target, command):
    predictions = prepare(tmp_path, work)
    script, *arguments = command
    variables = {}
    if script == TORCH_SCRIPT:
        paths = filter(None, [str(TORCH), os.environ.get("PYTHONPATH")])
        variables = {"PYTHONPATH": os.pathsep.join(paths), "OMP_NUM_THREADS": "1"}

    def baseline():
        return python(f"benchmarks/{script}", work.model, *arguments, cwd=tmp_path, **variables)

    assert measure(work.title, side, baseline, target=target).split() == [str(predictions), "predictions"]
