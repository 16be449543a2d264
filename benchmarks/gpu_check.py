"""Check a GPU in a few minutes: do both papers' networks learn at full size, and how fast?

    python benchmarks/gpu_check.py [--tiny] [--output FILE]

It needs no DVC, and tries each installed backend. PyTorch is timed beside them if it can be imported or
lies in .venv/bench. Each side is a process of its own. --tiny only shows that all this runs.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import typer
from scipy.special import softmax

from histobench.core import machine
from histobench.core.errors import InputError, plain_errors
from histobench.core.files import write_json
from histobench.datasets.layouts.breakhis import OFFICIAL_COUNTS
from histobench.datasets.sources.generated import draw, made_up_names
from histobench.images.parallel import map_images
from histobench.study.params_file import load_params
from histobench.study.training_params import Compute
from histobench.training.fitting import fit_and_test
from histobench.training.runtime import BACKENDS, start_keras
from histobench.workspace.made_up_jobs import made_up_job

ROOT = Path(__file__).parent.parent
TORCH = Path(sys.prefix) / "bench"
TIME_LIMIT = 530  # seconds, of the whole check
IMAGES, TINY_IMAGES = 2000, 20
ON_CPU = 8  # test images that the CPU predicts too
LEARNT = 0.7  # validation balanced accuracy; the generated classes overlap
AGREEMENT = 0.05  # of probabilities, between the GPU's bfloat16 and the CPU's float32


class Network(NamedTuple):
    model: str  # of the paper study
    epochs: int
    seconds: int  # of training at most, so a slow card runs fewer epochs
    baseline: str
    target: float
    tiny: dict


NETWORKS = [
    Network("model1_ch", 30, 10, "PyTorch, bfloat16, CUDA graphs", 2, {"filters": 2, "blocks": 1}),
    Network("cnet", 16, 45, "PyTorch, bfloat16, torch.compile", 1.25, {"width": 1, "depths": [1] * 4}),
]


def main(tiny: bool = False, output: Path = ROOT / "results/benchmarks/gpu.json") -> None:
    began = time.monotonic()
    params = load_params(ROOT / "studies/paper/params.yaml")
    if not tiny and not machine.gpus():
        raise InputError("no NVIDIA GPU is visible. --tiny runs the check on the CPU, and measures nothing")
    params = params.model_copy(update={"compute": Compute(device="cpu" if tiny else "gpu")})
    backends = [
        name for name in BACKENDS if find_spec(name) and os.environ.get("KERAS_BACKEND", name) == name
    ]
    with TemporaryDirectory() as folder:
        jobs = make_jobs(params, Path(folder), tiny)

        def side(name, job, backend="jax"):
            return run_side(name, job, backend, began + TIME_LIMIT - time.monotonic())

        rows = []
        for backend in backends:
            for network, job in zip(NETWORKS, jobs, strict=True):
                rows.append({"model": network.model, "backend": backend} | check(side, job, backend))
        if find_spec("torch") or TORCH.exists():
            for network, job in zip(NETWORKS, jobs, strict=True):
                baseline = {"name": network.baseline} | side("torch", job.with_settings({"epochs": 4}))
                for row in rows:
                    if row["model"] == network.model:
                        row |= compare(row, baseline, network.target)
    passed = all("error" not in row and row["agrees_with_cpu"] and (tiny or row["learns"]) for row in rows)
    content = {"passed": passed, "data": "generated", "versions": machine.versions()}
    if tiny:
        content["note"] = "A tiny size on the CPU. No GPU was measured."
        content["networks"] = [{key: row.get(key) for key in ("model", "backend", "error")} for row in rows]
    else:
        content["gpu"] = machine.ask_driver(shutil.which("nvidia-smi"), "name,memory.total,driver_version")[0]
        content |= {"networks": rows, "paper_study": project(params, rows)}
        content["seconds"] = round(time.monotonic() - began)
    write_json(output, content)
    print(output.read_text(encoding="utf-8"))
    raise typer.Exit(not passed)


def make_jobs(params, folder, tiny):
    """The size of one BreakHis task, split 70/15/15."""
    names = made_up_names(TINY_IMAGES if tiny else IMAGES, 1)
    side = 64 if tiny else params.all_datasets["breakhis"].image_size
    images = map_images(lambda name: draw(name, side, side, seed=0), names, "generating")
    targets = np.array([name.startswith("SOB_M") for name in names], int)
    parts = np.split(np.arange(len(names)), [int(0.7 * len(names)), int(0.85 * len(names))])
    parts = dict(zip(("train", "validation", "test"), parts, strict=True))
    jobs = []
    for network in NETWORKS:
        settings = params.models[network.model]
        taken, file = params.input(settings.input, "breakhis"), folder / f"{network.model}.npy"
        np.save(file, np.stack(images if taken.is_picture else map_images(taken.compute, images, "features")))
        job = made_up_job(params, settings, taken, file, targets, parts)
        changes = network.tiny | {"epochs": 2, "batch_size": 4} if tiny else {"epochs": network.epochs}
        jobs.append(replace(job.with_settings(changes), model=network.model))
    return jobs


def check(side, job, backend):
    row = side("ours", job, backend)
    on_cpu = row if "error" in row else side("cpu", job, backend)
    if "error" in on_cpu:
        return row | on_cpu
    distance = float(np.abs(np.subtract(row.pop("probabilities"), on_cpu["probabilities"])).max())
    return row | {
        "learns": row["validation_balanced_accuracy"] >= LEARNT,
        "largest_difference_from_cpu": round(distance, 5),
        "agrees_with_cpu": distance <= AGREEMENT,
    }


def compare(row, baseline, target):
    if "error" in row or "error" in baseline:
        return {"baseline": baseline}
    ratio = round(row["images_per_second"] / baseline["images_per_second"], 2)
    return {"baseline": baseline, "ratio": ratio, "target": target}


def run_side(name, job, backend, seconds_left):
    file = job.work.with_suffix(".pickle")
    file.write_bytes(pickle.dumps(job))
    paths = [ROOT / "benchmarks", *([TORCH] if name == "torch" else []), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "KERAS_BACKEND": backend,
        "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths))),
        "CUDA_VISIBLE_DEVICES": "".join(machine.gpus(job.compute.device)[:1]),
    }
    command = [sys.executable, "-c", f"import gpu_check; gpu_check.answer({name!r}, {str(file)!r})"]
    print(f"{job.model}: {name if name == 'torch' else f'{name}, on {backend}'}", file=sys.stderr)
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=seconds_left)
    except subprocess.TimeoutExpired:
        return {"error": "the check's time ran out"}
    if done.returncode:
        return {"error": "\n".join(done.stderr.splitlines()[-12:])}
    return json.loads(done.stdout.splitlines()[-1])


def answer(name, file):
    with plain_errors():
        side = {"ours": train, "cpu": predict_on_cpu, "torch": train_in_torch}[name]
        print(json.dumps(side(pickle.loads(Path(file).read_bytes()))))


def train(job):
    _, _, first = fit_and_test(job.with_settings({"epochs": 1}))
    seconds = next(network.seconds for network in NETWORKS if network.model == job.model)
    epochs = int(np.clip(seconds / first["timing"]["epoch_seconds"], 2, job.settings.epochs))
    began = time.perf_counter()
    fitted, outputs, facts = fit_and_test(job.with_settings({"epochs": epochs}))
    whole = time.perf_counter() - began
    fitted.save(job.work)
    return fitted.environment | {
        "parameters": facts["parameters"],
        "epochs": len(fitted.history) // 2,
        "validation_balanced_accuracy": facts["validation"]["balanced_accuracy"] or 0,
        "images_per_second": round(len(job.parts["train"]) / facts["timing"]["epoch_seconds"]),
        "compile_seconds": first["timing"]["compile_seconds"],
        "other_seconds_per_run": round(whole - facts["timing"]["fit_seconds"], 2),
        "probabilities": outputs.probabilities[:ON_CPU].tolist(),
    }


def predict_on_cpu(job):
    start_keras(job.training.model_copy(update={"precision": "float32", "threads": machine.cores()}), "cpu")
    from histobench.methods.shared.saved_network import load_network

    test = job.examples("test")
    inputs = test.features[test.rows[:ON_CPU]].astype(np.float32)
    network = load_network(job.work, inputs.shape[1:], job.settings, job.classes)
    return {"probabilities": softmax(network.predict(inputs, verbose=0), axis=1).tolist()}


def train_in_torch(job):
    import torch_baseline

    if job.compute.device == "gpu" and not torch_baseline.CUDA:
        raise InputError("this PyTorch has no CUDA")
    trainer = torch_baseline.Trainer(job)
    trainer.run(job)
    first, steady = trainer.epoch_seconds[0], median(trainer.epoch_seconds[1:])
    return {
        "version": str(torch_baseline.torch.__version__),
        "images_per_second": round(len(job.parts["train"]) / steady),
        "compile_seconds": round(first - steady, 1),
    }


def project(params, rows):
    """Each pass of the paper study on this card, if no run stopped early."""
    images = sum(sum(counts.values()) for counts in OFFICIAL_COUNTS.values())
    projections = {}
    for row in (row for row in rows if "error" not in row):
        minutes = projections.setdefault(row["backend"], {f"pass_{n}_minutes": 0.0 for n in (1, 2, 3)})
        for settings in params.models.values():
            if settings.kind != params.models[row["model"]].kind:
                continue
            for number, (runs, share) in passes(params, settings).items():
                training = share * images * settings.epochs / row["images_per_second"]
                others = runs * len(params.tasks) * row["other_seconds_per_run"] + row["compile_seconds"]
                minutes[f"pass_{number}_minutes"] += (training + others) / 60
    return {name: {key: round(value) for key, value in each.items()} for name, each in projections.items()}


def passes(params, settings):
    """By pass: a task's runs, and how many times over they train on its images in an epoch."""
    found = {}
    for place, name in enumerate(settings.protocols):
        protocol, kept = params.protocols[name], 1 - params.split.validation
        if protocol.kind == "kfold":
            runs = protocol.folds or params.split.folds
            share = (runs - 1) * kept
        else:
            runs, rest = 1, 1 - protocol.test
            share = rest - protocol.validation if protocol.validation else rest * kept
        for repeat in range(params.repeats(settings, name) or protocol.repeats):
            number = 3 if repeat else 2 if place else 1
            found[number] = np.add(found.get(number, 0), (runs, share))
    return found


if __name__ == "__main__":
    with plain_errors():
        typer.run(main)
