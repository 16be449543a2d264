"""Using a stored model: applying it to new images, and exporting it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from histobench.core.errors import InputError, stored_file
from histobench.core.files import atomic, write_json
from histobench.core.outputs import Outputs
from histobench.core.store import CARD, MODELS
from histobench.images.files import find_images
from histobench.images.inspection import bit_depth_of
from histobench.inputs.shared.extraction import compute_input
from histobench.inputs.shared.settings import Input, SetInput
from histobench.methods.shared.estimator import Estimator
from histobench.methods.shared.network import Network
from histobench.methods.shared.own import module_name
from histobench.methods.shared.settings import Method, OwnFile
from histobench.study.stored import read_card
from histobench.study.training_params import Training
from histobench.training.runtime import start_keras

IMAGES_AT_ONCE = 512
NETWORK_BATCH = 8


@dataclass(frozen=True)
class Stored:
    folder: Path
    card: dict[str, Any]
    settings: Method

    @property
    def classes(self) -> list[str]:
        return list(self.card["classes"])


def open_stored(path: Path) -> Stored:
    """`path` is a run's folder, or a folder above it that holds no other run."""
    cards = sorted(path.rglob(CARD))
    if not cards:
        raise InputError(f"{path}: holds no trained model. Name a run's folder below a study's {MODELS}/")
    if len(cards) > 1:
        raise InputError(f"{path}: holds {len(cards)} runs. Name one, such as {cards[0].parent}")
    card, folder = read_card(cards[0]), cards[0].parent
    with stored_file(cards[0], KeyError):
        settings = dict(card["settings"])
        if "file" in settings:
            settings["file"] = folder / settings["file"]
        return Stored(folder, card, Method.parse(settings))


def predict_images(stored: Stored, paths: list[Path]) -> pd.DataFrame:
    """A row per image: its path, the predicted class, probabilities if the model has them, and margins."""
    taken = Input.parse(stored.card["input"])
    if not taken.from_images:
        raise InputError(
            f"{stored.folder}: takes the embeddings '{stored.settings.input}', which histobench cannot "
            "compute from images. Use `histobench export`, and give the model your embeddings"
        )
    files = [file for path in paths for file in (find_images(path) if path.is_dir() else [path])]
    bit_depth = _bit_depth(stored, files)
    classify, tables = load_classifier(stored), []
    size = len(files) if isinstance(taken, SetInput) else IMAGES_AT_ONCE  # an encoder loads once
    for start in range(0, len(files), size):
        batch = files[start : start + size]
        columns = _columns(stored, classify(compute_input(taken, batch, bit_depth)))
        tables.append(pd.DataFrame({"path": list(map(str, batch))} | columns))
    return pd.concat(tables, ignore_index=True)


def _bit_depth(stored: Stored, files: list[Path]) -> int | None:
    """Never one that only these files suggest: an image's answer would then depend on the others."""
    learnt = stored.card["bit_depth"]
    found = bit_depth_of(files, at_least=learnt)
    if found not in (None, learnt or 16) and stored.card["format"] > 1:  # format 1 did not store its depth
        raise InputError(
            f"{stored.folder}: was not trained on {found}-bit files, which these seem to be, though no tag "
            "says so. Save them with 8 bits, or as TIFF with the tag MaxSampleValue"
        )
    return found


def load_classifier(stored: Stored) -> Callable[[np.ndarray], Outputs]:
    """The model as a function of unscaled inputs."""
    settings = stored.settings
    if isinstance(settings, Network):
        network = _load_network(stored, settings)
        return lambda x: Outputs.of_logits(network.predict(x.astype(np.float32), NETWORK_BATCH, verbose=0))
    from histobench.methods.shared.saved_estimator import load_estimator

    assert isinstance(settings, Estimator)
    classifier = load_estimator(stored.folder, settings)
    if stored.card["probabilities"] is None:  # format 1 gave those of any own estimator but LDA
        last = classifier[-1] if hasattr(classifier, "steps") else classifier
        stored.card["probabilities"] = type(last).__name__ != "LinearDiscriminantAnalysis"
    return lambda x: settings.outputs(classifier, x, np.arange(len(x)), len(stored.classes))


def export_model(stored: Stored, target: Path) -> list[Path]:
    """Write a .keras or .skops file. Returns the files beside it: its card, and the user's classes."""
    settings = stored.settings
    suffix = ".keras" if isinstance(settings, Network) else ".skops"
    if target.suffix != suffix:
        raise InputError(f"{target}: this model is exported to a name that ends in {suffix}")
    card = target.with_name(f"{target.name}.json")
    for path in (target, card):
        if path.exists():
            raise InputError(f"{path}: exists already")
    with atomic(target) as partial:
        if isinstance(settings, Network):
            network = _load_network(stored, settings)
            from histobench.methods.shared.saved_network import with_probabilities

            with_probabilities(network).save(partial)
            code = []
        else:
            code = _export_estimator(stored, partial)
    write_json(card, stored.card)
    return [card, *code]


def _columns(stored: Stored, outputs: Outputs) -> dict[str, np.ndarray]:
    values = {"score": outputs.margins}
    if outputs.probabilities is not None and stored.card["probabilities"]:
        # A model of format 1 keeps its three columns.
        values = {"probability": outputs.probabilities} | ({} if stored.card["format"] == 1 else values)
    columns = {"predicted": np.array(stored.classes, object)[outputs.predicted]}
    for name, by_class in values.items():
        if len(stored.classes) == 2:
            columns[name] = by_class[:, 1]
        else:
            columns |= {f"{name}_{label}": one for label, one in zip(stored.classes, by_class.T, strict=True)}
    return columns


def _export_estimator(stored: Stored, target: Path) -> list[Path]:
    """Copy the estimator, and beside it the user's file if it needs that, under its module's name."""
    from histobench.methods.shared.saved_estimator import ESTIMATOR, own_types

    settings = stored.settings
    shutil.copyfile(stored.folder / ESTIMATOR, target)
    if not (isinstance(settings, OwnFile) and own_types(stored.folder, settings)):
        return []
    code = target.with_name(f"{module_name(settings)}.py")
    return [code if code.exists() else shutil.copyfile(settings.file, code)]


def _load_network(stored: Stored, settings: Network) -> Any:
    start_keras(Training(seed=0, seeds=1, precision=stored.card["precision"]))
    from histobench.methods.shared.saved_network import load_network

    return load_network(stored.folder, tuple(stored.card["input_shape"]), settings, len(stored.classes))
