"""Training one network: epochs, the choice of the epoch to keep, and checkpoints. It sees no test image."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np

from histobench.core import confusion
from histobench.core.files import atomic, digest, file_digest
from histobench.methods.shared.building import build_network
from histobench.methods.shared.network import Network
from histobench.methods.shared.scaling import Scaling, fit_scaling
from histobench.methods.shared.settings import OwnFile
from histobench.training import backend
from histobench.training.augmentation import draw_warps
from histobench.training.batches import on_device
from histobench.training.job import Examples
from histobench.training.steps import Answers, State, Steps, assign_state, initial_state
from histobench.training.stopping import Scores, best_scores, standing

CHECKPOINT_SECONDS = 60  # between two, at least
CHECKPOINT_SHARE = 0.04  # of a run's time, at most

_latest_steps: dict[str, Steps] = {}


@dataclass
class Progress:
    """All that a run needs to go on from the end of an epoch."""

    state: State
    kept: State  # the untrained network until an epoch ends with finite losses
    kept_epoch: int = 0
    history: list[Scores] = field(default_factory=list)
    epoch_seconds: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Trained:
    network: keras.Model
    steps: Steps
    scaling: Scaling
    progress: Progress
    diverged: bool
    converged: bool
    compile_seconds: float

    def evidence(self, examples: Examples) -> np.ndarray:
        return self.steps.infer(self.progress.kept, examples, self.scaling).evidence


def train_network(
    settings: Network,
    train: Examples,
    validation: Examples,
    classes: int,
    seed: int,
    is_picture: bool = False,
    checkpoint: Path | None = None,
) -> Trained:
    shape = train.features.shape[1:]
    if settings.augmentation:
        settings.require_matrix(shape, "augmentation")
    network = build_network(settings, shape, classes, seed)
    scaling = fit_scaling(train.features, train.rows, is_picture)
    steps, is_new = _steps_for(network, settings)
    start = initial_state(network)
    progress = _restore(checkpoint, start) if checkpoint and checkpoint.exists() else Progress(start, start)
    counts = np.bincount(train.targets, minlength=classes)
    present = int(np.count_nonzero(counts))
    weights = len(train) / (present * np.maximum(counts, 1)) if settings.class_weights else np.ones(classes)
    if backend.gpu_name():
        train, validation = on_device(train), on_device(validation)

    def train_epoch(examples: Examples, rng: np.random.Generator, rate: float) -> tuple[State, Answers]:
        limits = settings.augmentation
        warps = draw_warps(rng, len(examples), shape, limits) if limits else None
        return steps.train(progress.state, examples, scaling, rate, weights, warps)

    began = time.perf_counter()
    if is_new:  # a real step, since only that starts cuDNN; its result is dropped
        batch = train.take(np.arange(min(settings.batch_size, len(train))))
        steps.infer(train_epoch(batch, np.random.default_rng(seed), 0)[0], batch, scaling)
    compile_seconds = time.perf_counter() - began

    diverged = False
    due = time.perf_counter() + CHECKPOINT_SECONDS
    for epoch in range(len(progress.epoch_seconds) + 1, settings.epochs + 1):
        rate, converged = standing(progress.history, settings, len(train), present)
        if converged and settings.patience:
            break
        began = time.perf_counter()
        rng = np.random.default_rng([seed, epoch])
        shuffled = train.take(rng.permutation(len(train)))
        progress.state, seen = train_epoch(shuffled, rng, rate)
        held_out = steps.infer(progress.state, validation, scaling)
        progress.epoch_seconds.append(time.perf_counter() - began)
        if not (np.isfinite(seen.loss).all() and np.isfinite(held_out.loss).all()):
            diverged = True
            break
        progress.history += [
            _scores(epoch, "train", seen, shuffled),
            _scores(epoch, "validation", held_out, validation),
        ]
        if best_scores(progress.history)["epoch"] == epoch:
            progress.kept, progress.kept_epoch = progress.state, epoch
        if checkpoint and (began := time.perf_counter()) >= due:
            _save(checkpoint, progress)
            due = began + max(CHECKPOINT_SECONDS, (time.perf_counter() - began) / CHECKPOINT_SHARE)
    assign_state(network, progress.kept)
    converged = not diverged and standing(progress.history, settings, len(train), present).converged
    return Trained(network, steps, scaling, progress, diverged, converged, compile_seconds)


def _steps_for(network: keras.Model, settings: Network) -> tuple[Steps, bool]:
    """Runs in a row that differ only in data, seed or schedule share a compilation. True: it is new."""
    source = file_digest(settings.file) if isinstance(settings, OwnFile) else None
    graph = settings.model_dump(exclude={"learning_rate", "epochs", "patience", "class_weights"})
    key = digest(graph, source, network.input_shape, network.output_shape, keras.config.dtype_policy().name)
    is_new = key not in _latest_steps
    if is_new:
        _latest_steps.clear()
        _latest_steps[key] = Steps(network, settings)
    return _latest_steps[key], is_new


def _scores(epoch: int, part: str, answers: Answers, examples: Examples) -> Scores:
    counts = confusion.confusion(examples.targets, answers.evidence.argmax(axis=1), answers.evidence.shape[1])
    mcc = float(confusion.mcc(counts))
    return Scores(
        epoch=epoch,
        part=part,
        loss=float(answers.loss.mean()),
        accuracy=float(confusion.accuracy(counts)),
        balanced_accuracy=float(confusion.balanced_accuracy(counts)),
        mcc=None if np.isnan(mcc) else mcc,
    )


def _save(path: Path, progress: Progress) -> None:
    kept = progress.kept._replace(mean=np.zeros(0), square=np.zeros(0))  # it takes no further step
    arrays = map(keras.ops.convert_to_numpy, keras.tree.flatten([progress.state, kept]))
    notes = json.dumps([progress.kept_epoch, progress.history, progress.epoch_seconds])
    with atomic(path) as partial:
        np.savez(partial, notes, *arrays)


def _restore(path: Path, like: State) -> Progress:
    with np.load(path) as stored:
        notes, *arrays = stored.values()
    state, kept = keras.tree.pack_sequence_as([like, like], arrays)
    return Progress(state, kept, *json.loads(str(notes)))
