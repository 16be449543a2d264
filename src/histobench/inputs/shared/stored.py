"""A study's arrays in data/features. Beside each lies its key, and only a changed key computes it again."""

import json
from pathlib import Path

from histobench.core import owned
from histobench.core.files import digest, write_json
from histobench.core.forced import is_forced
from histobench.core.store import FEATURES
from histobench.inputs.shared import extraction
from histobench.inputs.shared.image_set import ImageSet
from histobench.inputs.shared.recipe import recipe
from histobench.inputs.shared.settings import Input, SetInput


def refresh(inputs: dict[Path, Input], images: ImageSet, workers: int) -> list[Path]:
    """Bring each array up to date with its input, and return those that had to be computed."""
    pinned = {file: settings.pinned() for file, settings in inputs.items()}
    notes = {
        file: {
            "key": digest(recipe(settings), settings.origin(images))[:32],
            "input": settings.model_dump(mode="json"),
        }
        for file, settings in pinned.items()
    }
    forced = is_forced()
    stale = [file for file, note in notes.items() if forced or not file.exists() or _read_note(file) != note]
    for file in stale:
        _note_file(file).unlink(missing_ok=True)
    # An input that takes the whole set may be slow or fail, so what is finished before it is noted at once.
    singly = [file for file in stale if isinstance(pinned[file], SetInput)]
    for files in ([file for file in stale if file not in singly], *([file] for file in singly)):
        extraction.write_inputs({file: pinned[file] for file in files}, images, workers)
        for file in files:
            write_json(_note_file(file), notes[file])
    return stale


def keep_only(arrays: list[Path]) -> None:
    """Claim these arrays as ours, and remove those that we wrote before."""
    files = [file for array in arrays for file in (array, _note_file(array))]
    names = sorted(file.relative_to(FEATURES).as_posix() for file in files)
    owned.remove(FEATURES, sorted(set(owned.written(FEATURES)) - set(names)))
    write_json(FEATURES / owned.LEDGER, names)


def _note_file(array: Path) -> Path:
    return array.with_suffix(".json")


def _read_note(array: Path) -> object:
    try:
        return json.loads(_note_file(array).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
