"""Training one network: epochs, the choice of the epoch to keep, and checkpoints. It sees no test image."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from histobench.core.errors import InputError
from histobench.core.files import atomic, digest, file_digest
from histobench.methods.shared.network import Network
from histobench.methods.shared.networks import build_network
from histobench.methods.shared.scaling import Scaling, fit_scaling
from histobench.methods.shared.settings import OwnKeras
from histobench.scoring.metrics import confusion, count_metrics
from histobench.training.augmentation import draw_warps
from histobench.training.jobs import Examples
from histobench.training.steps import Outputs, State, Steps, assign_state, initial_state

CHECKPOINT_SECONDS = 60

_latest_steps: dict[str, Steps] = {}


@dataclass
class Progress:
    """All that a run needs to go on from the end of an epoch."""

    state: State
    kept: State  # the untrained network until an epoch ends with finite losses
    kept_epoch: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    epoch_seconds: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Trained:
    network: keras.Model
    steps: Steps
    scaling: Scaling
    progress: Progress
    diverged: bool
    compile_seconds: float

    def log_odds(self, examples: Examples) -> np.ndarray:
        return self.steps.infer(self.progress.kept, examples, self.scaling).log_odds


def train_network(
    settings: Network, train: Examples, validation: Examples, seed: int, checkpoint: Path | None = None
) -> Trained:
    shape = train.features.shape[1:]
    if settings.augmentation and len(shape) != 3:
        raise InputError(f"params.yaml: input '{settings.input}' is a vector, which cannot be augmented")
    network = build_network(shape, settings, seed)
    scaling = fit_scaling(train.features, train.rows, settings.input)
    steps = _steps_for(network, settings)
    start = initial_state(network)
    progress = _restore(checkpoint, start) if checkpoint and checkpoint.exists() else Progress(start, start)

    def train_epoch(examples: Examples, rng: np.random.Generator) -> tuple[State, Outputs]:
        limits = settings.augmentation
        warps = draw_warps(rng, len(examples), shape, limits) if limits else None
        return steps.train(progress.state, examples, scaling, warps, settings.learning_rate)

    began = time.perf_counter()
    nothing = train.take(np.arange(0))  # compiles, and takes no step
    steps.infer(train_epoch(nothing, np.random.default_rng(seed))[0], nothing, scaling)
    compile_seconds = time.perf_counter() - began

    diverged = False
    saved = time.perf_counter()
    for epoch in range(len(progress.epoch_seconds) + 1, settings.epochs + 1):
        began = time.perf_counter()
        rng = np.random.default_rng([seed, epoch])
        shuffled = train.take(rng.permutation(len(train)))
        progress.state, seen = train_epoch(shuffled, rng)
        held_out = steps.infer(progress.state, validation, scaling)
        progress.epoch_seconds.append(time.perf_counter() - began)
        if not (np.isfinite(seen.loss).all() and np.isfinite(held_out.loss).all()):
            diverged = True
            break
        progress.history += [
            {"epoch": epoch, "part": "train", **_summary(seen, shuffled)},
            {"epoch": epoch, "part": "validation", **_summary(held_out, validation)},
        ]
        if max(progress.history[1::2], key=merit)["epoch"] == epoch:
            progress.kept, progress.kept_epoch = progress.state, epoch
        if checkpoint and time.perf_counter() - saved >= CHECKPOINT_SECONDS:
            _save(checkpoint, progress)
            saved = time.perf_counter()
    assign_state(network, progress.kept)
    return Trained(network, steps, scaling, progress, diverged, compile_seconds)


def merit(scores: dict[str, Any]) -> tuple[float, float]:
    """Validation scores rank by balanced accuracy, then by loss."""
    return scores["balanced_accuracy"] or 0, -scores["loss"]


def _steps_for(network: keras.Model, settings: Network) -> Steps:
    """Runs in a row that differ only in data, seed, learning rate or epochs share a compilation."""
    source = file_digest(settings.file) if isinstance(settings, OwnKeras) else None
    graph = settings.model_dump(exclude={"learning_rate", "epochs"})
    key = digest(graph, source, network.input_shape, keras.config.dtype_policy().name)
    if key not in _latest_steps:
        _latest_steps.clear()
        _latest_steps[key] = Steps(network, settings)
    return _latest_steps[key]


def _summary(outputs: Outputs, examples: Examples) -> dict[str, float | None]:
    metrics = count_metrics(confusion(examples.targets, outputs.log_odds > 0))
    names = ("accuracy", "balanced_accuracy", "mcc")
    scores = {name: None if np.isnan(metrics[name]) else float(metrics[name]) for name in names}
    return {"loss": float(outputs.loss.mean()), **scores}


def _save(path: Path, progress: Progress) -> None:
    arrays = map(keras.ops.convert_to_numpy, keras.tree.flatten([progress.state, progress.kept]))
    notes = json.dumps([progress.kept_epoch, progress.history, progress.epoch_seconds])
    with atomic(path) as partial:
        np.savez(partial, notes, *arrays)


def _restore(path: Path, like: State) -> Progress:
    with np.load(path) as stored:
        notes, *arrays = stored.values()
    state, kept = keras.tree.pack_sequence_as([like, like], arrays)
    return Progress(state, kept, *json.loads(str(notes)))
