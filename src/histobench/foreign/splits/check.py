"""What the parts of a split share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from histobench.foreign.images import identities, joined_by_listing
from histobench.foreign.predictions.classes import class_key
from histobench.foreign.splits.pixels import pixel_keys
from histobench.tables.columns import filled, listing, map_distinct
from histobench.tables.markup import terminal_text

TITLES = {
    "shared_images": "images",
    "shared_slides": "slide ids",
    "shared_cases": "cases",
    "duplicate_pixels": "copies under different names",
}
EXAMPLES = 20
MOST_CLASSES = 40  # a column with more values is free text


def check(rows: pd.DataFrame, image_folders: list[Path], notes: list[str]) -> dict[str, Any]:
    """Check each split of `joined` on its own. The totals count what leaks in any of them once."""
    pixels = pixel_keys(rows, image_folders)
    unnamed, names = ~filled(rows["source"]), rows["source"].astype(object)
    if unnamed.any():
        within = rows.loc[unnamed, ["split", "part"]].groupby(["split", "part"]).ngroup()
        names = names.mask(unnamed, identities(rows["image"][unnamed], within))
    images = names
    if filled(pixels).any():  # two files called 1.png are two images if their pixels say so
        by_pixels = unnamed & (pixels != "").groupby(names).transform("all")
        images = names.mask(by_pixels, names[by_pixels] + "\0" + pixels[by_pixels])
    keys = {
        "shared_images": images,
        "shared_slides": rows["slide"],
        "shared_cases": joined_by_listing(rows, "patient"),
        "duplicate_pixels": pixels,
    }
    places = {column: rows[column] for column in ("split", "part", "image")}
    table = pd.DataFrame({**places, "name": names, **keys}, dtype=object, copy=False)
    splits, leaked = [], {kind: set[str]() for kind in TITLES}
    for split, members in table.groupby("split", sort=False):
        shared = {kind: _shared(members, kind) for kind in TITLES}
        for kind, found in shared.items():
            leaked[kind].update(found[kind])
        splits.append(
            {
                "name": split,
                "parts": members["part"].value_counts(sort=False).to_dict(),
                **{kind: found[kind].nunique() for kind, found in shared.items()},
                "examples": {kind: _examples(found, kind) for kind, found in shared.items() if len(found)},
            }
        )
    return {
        "leak": any(leaked.values()),
        **{kind: len(values) for kind, values in leaked.items()},
        "checked": [kind for kind in TITLES if filled(keys[kind]).any()],
        "not_checked": _not_checked(table),
        "notes": [*notes, *_absent_classes(rows)],
        "splits": splits,
    }


def _shared(members: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A row for each part of each value that is in several."""
    values, parts = (pd.factorize(members[column].to_numpy())[0] for column in (kind, "part"))
    a_part = np.zeros(values.max() + 1, int)
    a_part[values] = parts
    known = members[np.isin(values, values[a_part[values] != parts]) & filled(members[kind])]
    if kind == "duplicate_pixels":
        known = known[known.groupby(kind)["name"].transform("nunique") > 1]
    return known.drop_duplicates([kind, "part"])


def _examples(found: pd.DataFrame, kind: str) -> list[dict[str, str]]:
    """For the first few values, what stands for it in each part."""
    first = found[found[kind].isin(found[kind].unique()[:EXAMPLES])]
    shown = kind if kind in ("shared_slides", "shared_cases") else "image"
    return [dict(zip(each["part"], each[shown], strict=True)) for _, each in first.groupby(kind, sort=False)]


def _absent_classes(rows: pd.DataFrame) -> list[str]:
    """A note for each part that lacks a class which its split has."""
    labelled = rows.loc[filled(rows["label"]), ["split", "part", "label"]].drop_duplicates()
    keys = map_distinct(labelled["label"], class_key)
    names = {
        key: key if key[:1].isdecimal() else name for key, name in zip(keys, labelled["label"], strict=True)
    }
    notes = []
    # One file may have codes where another has words.
    for (split, _), members in labelled.assign(key=keys).groupby(
        ["split", keys.map(str.isdecimal)], sort=False
    ):
        classes = set(members["key"])
        for part, found in members.groupby("part", sort=False)["key"].unique().items():
            if len(classes) <= MOST_CLASSES and (lacking := sorted(classes - set(found))):
                where = f"{split}: {part}" if split else part
                only = f"has one class, {names[found[0]]!r}, and " if len(found) == 1 else ""
                notes.append(f"{where} {only}lacks {listing(map(names.get, lacking))}.")
    return notes


def _not_checked(table: pd.DataFrame) -> list[str]:
    gaps = []
    for kind, what, remedy in (
        ("shared_slides", "slide ids", "Add a column 'slide'"),
        ("shared_cases", "cases", "Give --patient-column, --pattern or --manifest"),
        ("duplicate_pixels", "pixels", "Give --images or --manifest"),
    ):
        unknown = table["image"][~filled(table[kind])]
        if len(unknown) == len(table):
            gaps.append(f"{what}, since none could be read. {remedy}.")
        elif len(unknown):
            gaps.append(f"{what} of {len(unknown):,} of {len(table):,} rows: {listing(unknown.unique(), 3)}.")
    return gaps


def as_text(findings: dict[str, Any]) -> str:
    lines = []
    for split in findings["splits"]:
        sizes = ", ".join(f"{part} {count:,}" for part, count in split["parts"].items())
        lines.append(f"{split['name'] or 'Split'}: {sizes}")
        for kind in findings["checked"]:
            lines.append(f"  Shared {TITLES[kind]}: {split[kind]:,}")
            lines += [f"    {_example_text(example)}" for example in split["examples"].get(kind, [])[:3]]
    lines += [f"Note: {note}" for note in findings["notes"]]
    lines += [f"Not checked: {gap}" for gap in findings["not_checked"]]
    leaks = ", ".join(f"{TITLES[kind]} ({findings[kind]:,})" for kind in TITLES if findings[kind])
    lines.append(f"Leak: parts share {leaks}." if leaks else "No leak in what could be checked.")
    return "\n".join(map(terminal_text, lines))


def _example_text(example: dict[str, str]) -> str:
    first, *others = dict.fromkeys(example.values())
    if others:
        return ", ".join(f"{name} in {part}" for part, name in example.items())
    return f"{first} in {' and '.join(example)}"
