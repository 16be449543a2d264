"""Using a stored model: applying it to new images, and exporting it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.files import atomic, write_json
from histobench.core.progress import progress
from histobench.core.store import MODELS
from histobench.images.files import find_images, read_rgb
from histobench.inputs.shared.inputs import compute_inputs
from histobench.methods.shared.estimators import (
    ESTIMATOR,
    classify,
    flat,
    gives_probabilities,
    load_estimator,
)
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import AnyModel
from histobench.study.params import INPUTS, Features
from histobench.study.results import read_versioned
from histobench.study.training_params import Training
from histobench.training.collect import CARD
from histobench.training.runtime import start_keras

IMAGES_AT_ONCE = 64
NETWORK_BATCH = 8


@dataclass(frozen=True)
class Stored:
    folder: Path
    card: dict[str, Any]
    settings: AnyModel


def open_stored(path: Path) -> Stored:
    """`path` is a run's folder, or a folder above it that holds no other run."""
    cards = sorted(path.rglob(CARD))
    if not cards:
        raise InputError(f"{path}: holds no trained model. Name a run's folder below a study's {MODELS}/")
    if len(cards) > 1:
        raise InputError(f"{path}: holds {len(cards)} runs. Name one, such as {cards[0].parent}")
    card, folder = read_versioned(cards[0]), cards[0].parent
    settings = dict(card["settings"])
    if "file" in settings:
        settings["file"] = folder / settings["file"]
    return Stored(folder, card, TypeAdapter(AnyModel).validate_python(settings))


def predict_images(stored: Stored, paths: list[Path]) -> pd.DataFrame:
    """A row per image: its path, the predicted class, and the positive class's probability or margin."""
    if stored.settings.input not in INPUTS:
        raise InputError(
            f"{stored.folder}: takes the embeddings '{stored.settings.input}', which histobench cannot "
            "compute from images. Use `histobench export`, and give the model your embeddings"
        )
    files = [file for path in paths for file in (find_images(path) if path.is_dir() else [path])]
    is_network = isinstance(stored.settings, Network)
    model = _load_network(stored) if is_network else load_estimator(stored.folder)
    predicted, scores = [], []
    for start in progress(range(0, len(files), IMAGES_AT_ONCE), "predicting", unit="batch"):
        inputs = _inputs(stored, files[start : start + IMAGES_AT_ONCE])
        if is_network:
            score = model.predict(inputs.astype(np.float32), batch_size=NETWORK_BATCH, verbose=0)
            classes = score > 0.5
        else:
            classes, score = classify(model, flat(inputs))
        predicted += [stored.card["classes"][int(index)] for index in classes]
        scores += list(score)
    column = "probability" if is_network or gives_probabilities(model) else "score"
    return pd.DataFrame({"path": list(map(str, files)), "predicted": predicted, column: scores})


def export_model(stored: Stored, target: Path) -> Path:
    """Write a .keras or .skops file, and beside it the model's card, whose path is returned."""
    suffix = ".keras" if isinstance(stored.settings, Network) else ".skops"
    if target.suffix != suffix:
        raise InputError(f"{target}: this model is exported to a name that ends in {suffix}")
    card = target.with_name(f"{target.name}.json")
    for path in (target, card):
        if path.exists():
            raise InputError(f"{path}: exists already")
    with atomic(target) as partial:
        if isinstance(stored.settings, Network):
            _load_network(stored).save(partial)
        else:
            shutil.copyfile(stored.folder / ESTIMATOR, partial)
    write_json(card, stored.card)
    return card


def _inputs(stored: Stored, files: list[Path]) -> np.ndarray:
    features = Features.model_validate(stored.card["features"])

    def compute(file: Path) -> np.ndarray:
        return compute_inputs(read_rgb(file), features, stored.card["image_size"])[stored.settings.input]

    with ThreadPoolExecutor(machine.cores()) as threads:
        return np.stack(list(threads.map(compute, files)))


def _load_network(stored: Stored) -> Any:
    start_keras(Training(seed=0, seeds=1, precision=stored.card["precision"]))
    from histobench.methods.shared.saved_network import load_network

    assert isinstance(stored.settings, Network)
    return load_network(stored.folder, tuple(stored.card["input_shape"]), stored.settings)
