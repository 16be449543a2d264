"""The params of a new study: the demo's, with their comments, turned to the user's data."""

import os
import re
import sys
from io import StringIO
from itertools import combinations
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from histobench.core.errors import InputError
from histobench.datasets.recognise import Recognised, recognise

HEADER = "# Run this study with `dvc repro`. histobench's docs/reference/params.md describes every key.\n\n"
IMAGE_SIZE = 64
FEWEST_IMAGES = 6  # in each class
MOST_CLASSES = 8  # each pair of classes is a task
FEWEST_GROUPS = 3  # in each class: one for each part of a split
OSTEOSARCOMA_PAIRS = {
    "nct_vs_nt": ("necrotic", "non_tumor"),
    "nct_vs_vt": ("necrotic", "viable"),
    "vt_vs_nt": ("viable", "non_tumor"),
}
NEGATIVE = re.compile(r"benign|normal|healthy|control|neg(ative)?|no|false|0|no[nt]?[-_ ].*", re.IGNORECASE)

Tasks = dict[str, dict[str, Any]]


def new_params(demo: str, folder: Path, data: Path | None) -> tuple[str, list[str]]:
    """The text of params.yaml, and notes for the user."""
    name = _as_name(folder.resolve().name)
    sections: dict[str, dict[str, Any]] = {
        "study": YAML(typ="safe").load(demo)["study"] | {"name": name},
        "paths": {"project": ".", "results": f"results/{name}", "audit": "data/audit"},
    }
    notes: list[str] = []
    if data:
        sections["study"]["note"] = "Narrowed models and few epochs."
        data_sections, notes = _data_sections(recognise(data), folder)
        sections |= data_sections
    text = HEADER + demo.partition("\n\n")[2]
    for section, entries in sections.items():
        old = re.search(rf"^{section}:.*\n(  .*\n)*", text, re.MULTILINE)
        assert old
        text = text[: old.start()] + _as_yaml(section, entries) + text[old.end() :]
    return text, notes


def _data_sections(found: Recognised, folder: Path) -> tuple[dict[str, dict[str, Any]], list[str]]:
    if folder.resolve().is_relative_to(found.folder.resolve()):
        raise InputError(f"{folder}: lies inside the data's folder, {found.folder}. Put the study elsewhere")
    name = found.kind if found.kind in ("breakhis", "osteosarcoma") else "images"
    places = {"path": found.folder, "table": found.table}
    relative = {
        key: os.path.relpath(path.resolve(), folder.resolve()) for key, path in places.items() if path
    }
    tasks, grouped, notes = _usable(_tasks(found), found)
    sections: dict[str, dict[str, Any]] = {
        "generated": {},
        "datasets": {},
        "tasks": {key: {"dataset": name, **task} for key, task in tasks.items()},
    }
    dataset = {"kind": found.kind, **relative, "image_size": IMAGE_SIZE}
    sections["listed_datasets" if found.table else "datasets"] = {name: dataset}
    if not grouped:
        sections["protocols"] = {"image_kfold": {"kind": "kfold", "by": "image"}}
        cause = "The data name no patients (a table's column `patient` would)"
        if found.unit:
            cause = f"Every task has a class of under {FEWEST_GROUPS} {found.unit}s"
        notes.append(f"{cause}, so no grouped split is possible. Scores on an image split may be too high.")
    return sections, [*notes, "The models are narrowed for a first run: `defaults` gives the papers' sizes."]


def _tasks(found: Recognised) -> Tasks:
    if len(found.labels) > MOST_CLASSES:
        raise InputError(
            f"{found.folder}: has {len(found.labels)} classes, and init takes up to {MOST_CLASSES}"
        )
    tasks: Tasks = {}
    for power, counts in found.images.items():
        if found.kind == "osteosarcoma":
            pairs = {name: pair for name, pair in OSTEOSARCOMA_PAIRS.items() if set(pair) <= set(counts)}
        else:
            negative_last = sorted(counts, key=lambda label: bool(NEGATIVE.fullmatch(label)))
            pairs = {}
            for pair in combinations(negative_last, 2):
                name = f"breakhis_{power}x" if found.kind == "breakhis" else _as_name("_vs_".join(pair))
                pairs[f"{name}_{len(pairs)}" if name in pairs else name] = pair
        for name, (positive, negative) in pairs.items():
            tasks[name] = {"positive": positive, "negative": negative} | (
                {"magnification": power} if power else {}
            )
    return tasks


def _usable(tasks: Tasks, found: Recognised) -> tuple[Tasks, bool, list[str]]:
    """The tasks to run, whether they can keep patients apart, and a note on each task."""
    large = {
        name: task for name, task in tasks.items() if _smaller_class(found.images, task) >= FEWEST_IMAGES
    }
    if not large:
        raise InputError(f"{found.folder}: a task needs two classes of at least {FEWEST_IMAGES} images each")
    grouped = {
        name: task for name, task in large.items() if _smaller_class(found.groups, task) >= FEWEST_GROUPS
    }
    usable = grouped or large
    notes = []
    for name, task in tasks.items():
        if name in usable:
            known = found.kind == "osteosarcoma" or NEGATIVE.fullmatch(task["negative"])
            guess = "" if known else " That is a guess: swap them under `tasks` if need be."
            notes.append(
                f"Task {name}: {task['positive']!r} is positive, {task['negative']!r} negative.{guess}"
            )
        else:
            lack = f"{FEWEST_GROUPS} {found.unit}s" if name in large else f"{FEWEST_IMAGES} images"
            notes.append(f"Task {name} is left out: a class has under {lack}.")
    return usable, bool(grouped), notes


def _smaller_class(counts: dict[int | None, dict[str, int]], task: dict[str, Any]) -> int:
    return min(counts[task.get("magnification")][task[side]] for side in ("positive", "negative"))


def _as_yaml(section: str, entries: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.width, yaml.sort_base_mapping_type_on_output = sys.maxsize, False  # type: ignore[assignment]
    yaml.default_flow_style = False if section in ("study", "paths") else None
    yaml.dump({section: entries}, text)
    return text.getvalue()


def _as_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_").lower() or "study"
