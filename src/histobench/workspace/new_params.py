"""The params of a new study: the demo's, with their comments, turned to the user's data."""

import os
import re
import sys
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from histobench.core.errors import InputError
from histobench.datasets.layout import SEVERAL
from histobench.datasets.layouts.folders import NEGATIVE
from histobench.datasets.recognise import Recognised, not_used, recognise
from histobench.datasets.settings import Dataset
from histobench.tables.columns import listing

HEADER = "# Run this study with `dvc repro`. histobench's docs/reference/params.md describes every key.\n\n"
IMAGE_SIZE = 64
FEWEST_IMAGES = 6  # of a class
MOST_CLASSES = 50  # more are likelier patients, or a column of numbers
FEWEST_GROUPS = 3  # in each of two classes: one for each part of a split
NO_CLASS = re.compile(r"#?n/?a|nan|null|unknown|unlabell?ed|\?", re.IGNORECASE)
PROBES = ("logistic", "knn")

Sections = dict[str, dict[str, Any]]
Classes = dict[int | None, list[str]]  # of the task at each magnification


def new_params(
    demo: str, folder: Path, data: Path | None, encoder: str | None = None
) -> tuple[str, list[str]]:
    """The text of params.yaml, and notes for the user."""
    name, shipped = _as_name(folder.resolve().name), YAML(typ="safe").load(demo)
    sections: Sections = {
        "study": shipped["study"] | {"name": name},
        "paths": {"project": ".", "results": f"results/{name}", "audit": "data/audit"},
    }
    notes: list[str] = []
    if data:
        sections["study"]["note"] = "Narrowed models and few epochs."
        data_sections, notes = _data_sections(recognise(data), folder)
        sections |= data_sections
    if encoder:
        added = _encoder_sections(encoder, folder)
        sections |= {section: shipped.get(section, {}) | entries for section, entries in added.items()}
        notes.append(f"The models {' and '.join(added['models'])} probe the encoder {encoder}.")
    text = HEADER + demo.partition("\n\n")[2]
    for section, entries in sections.items():
        old = re.search(rf"^{section}:.*\n(  .*\n)*|\Z", text, re.MULTILINE)
        assert old
        text = text[: old.start()] + _as_yaml(section, entries) + text[old.end() :]
    return text, notes


def _encoder_sections(encoder: str, folder: Path) -> Sections:
    is_local = Path(encoder).is_dir()
    name = _as_name((Path(encoder).resolve() if is_local else Path(encoder)).name)
    model = _relative(Path(encoder), folder) if is_local else encoder
    return {
        "inputs": {name: {"kind": "encoder", "model": model}},
        "models": {f"{kind}_{name}": {"kind": kind, "input": name} for kind in PROBES},
    }


def _data_sections(found: Recognised, folder: Path) -> tuple[Sections, list[str]]:
    if folder.resolve().is_relative_to(found.folder.resolve()):
        raise InputError(f"{folder}: lies inside the data's folder, {found.folder}. Put the study elsewhere")
    card = Dataset.named(found.kind).card
    name = found.kind if card else "images"
    places = {"path": found.folder, "table": found.table}
    relative = {key: _relative(path, folder) for key, path in places.items() if path}
    notes = [f"The labels are those of {found.table}."] if found.table else []
    if found.unused_tables:
        notes.append(f"{not_used(found.unused_tables)}.")
    classes, grouped = _usable(found, notes)
    tasks = {}
    for power, labels in classes.items():
        task_name, task = _task(name, labels, power, list(card.class_titles) if card else [], notes)
        tasks[task_name] = task
    dataset = {"kind": found.kind, **relative, "image_size": IMAGE_SIZE}
    sections: Sections = {"generated": {}, "datasets": {}, "tasks": tasks}
    sections["listed_datasets" if found.table else "datasets"] = {name: dataset}
    sections["protocols"] = _protocols(found, classes, grouped, notes)
    return sections, [*notes, "The models are narrowed for a first run: `defaults` gives the papers' sizes."]


def _usable(found: Recognised, notes: list[str]) -> tuple[Classes, bool]:
    """The tasks to run, and whether they can keep groups apart."""
    if len(found.labels) > MOST_CLASSES:
        raise InputError(
            f"{found.folder}: has {len(found.labels):,} classes, {listing(found.labels, 3)}, and init takes "
            f"up to {MOST_CLASSES}"
        )
    if unknown := list(filter(NO_CLASS.fullmatch, found.labels)):
        notes.append(f"Left out for being no class: {listing(unknown)}.")
    sizeable = {
        power: [label for label, count in counts.items() if count >= FEWEST_IMAGES and label not in unknown]
        for power, counts in found.images.items()
    }
    large = {power: labels for power, labels in sizeable.items() if len(labels) > 1}
    if not large:
        raise InputError(
            f"{found.folder}: a task needs two classes of at least {FEWEST_IMAGES} images each. Its classes: "
            f"{listing(found.labels)}"
        )
    rare = {
        power: [label for label in labels if len(found.groups[power][label]) < FEWEST_GROUPS]
        for power, labels in large.items()
    }
    grouped = {power: labels for power, labels in large.items() if len(labels) - len(rare[power]) > 1}
    usable = grouped or large
    for power, counts in found.images.items():
        at = f" at {power}X" if power else ""
        if power not in usable:
            lack = f"{FEWEST_GROUPS} {found.unit}s" if power in large else f"{FEWEST_IMAGES} images"
            notes.append(f"The images{at} are left out: a class has under {lack}.")
            continue
        if small := [label for label in counts if label not in usable[power] + unknown]:
            notes.append(f"Left out for having under {FEWEST_IMAGES} images{at}: {listing(small, 10)}.")
        if grouped and rare[power]:
            notes.append(
                f"In under {FEWEST_GROUPS} {found.unit}s{at}, so hard to learn: {listing(rare[power], 10)}."
            )
    return usable, bool(grouped)


def _task(
    dataset: str, labels: list[str], power: int | None, order: list[str], notes: list[str]
) -> tuple[str, dict[str, Any]]:
    """Its name and its keys. `order` is a public set's order of classes."""
    labels = sorted(labels, key=order.index) if order else labels
    task: dict[str, Any] = {"classes": labels}
    name, said = dataset, f"{len(labels)} classes, {listing(labels, 10)}."
    if len(labels) == 2:
        positive, negative = (
            labels[::-1] if order else sorted(labels, key=lambda label: bool(NEGATIVE.fullmatch(label)))
        )
        task = {"positive": positive, "negative": negative}
        name = dataset if order else _as_name(f"{positive}_vs_{negative}")
        guess = (
            "" if NEGATIVE.fullmatch(negative) else " That is a guess: swap them under `tasks` if need be."
        )
        said = f"{positive!r} is positive, {negative!r} negative.{guess}"
    if power:
        name, task = f"{name}_{power}x", task | {"magnification": power}
    notes.append(f"Task {name}: {said}")
    return name, {"dataset": dataset, **task}


def _protocols(found: Recognised, classes: Classes, grouped: bool, notes: list[str]) -> Sections:
    protocols: Sections = {"image_kfold": {"kind": "kfold", "by": "image"}}
    if grouped:
        protocols[f"{found.unit}_kfold"] = {"kind": "kfold", "by": found.unit}
        example = min(min(groups) for by_label in found.groups.values() for groups in by_label.values())
        notes.append(f"Protocol {found.unit}_kfold keeps apart the {found.unit}s, such as {example!r}.")
    else:
        cause = "The data name no patients (a table's column `patient` would, or a `pattern` for their names)"
        if found.unidentified:
            cause = f"Some paths tell a patient, but not {listing(found.unidentified, 2)}"
        if found.unit:
            cause = f"No two classes have {FEWEST_GROUPS} {found.unit}s each"
        notes.append(f"{cause}, so no grouped split is possible. Scores on an image split may be too high.")
    parts = [[found.parts[power][label] for label in labels] for power, labels in classes.items()]
    if all(map(_is_split, parts)):
        protocols["given"] = {"kind": "given"}
        notes.append("Protocol given is the data's own split into train and test.")
    elif any(map(any, parts)):
        notes.append(
            "The data's own split is not used: an image is in two parts, or a part lacks the classes."
        )
    return protocols


def _is_split(by_class: list[set[str]]) -> bool:
    parts = set().union(*by_class)
    return SEVERAL not in parts and len(parts) > 1 and sum("train" in found for found in by_class) > 1


def _relative(path: Path, folder: Path) -> str:
    return os.path.relpath(path.resolve(), folder.resolve())


def _as_yaml(section: str, entries: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.width, yaml.sort_base_mapping_type_on_output = sys.maxsize, False  # type: ignore[assignment]
    yaml.default_flow_style = False if section in ("study", "paths") else None
    yaml.dump({section: entries}, text)
    return text.getvalue()


def _as_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_").lower() or "study"
