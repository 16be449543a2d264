"""Splits whose test part the user chose: their own, and an external data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.identities import id_key
from histobench.datasets.layout import SEVERAL
from histobench.datasets.manifest import given_split
from histobench.datasets.splitting.settings import External
from histobench.datasets.splitting.splits import TEST, TRAIN, VALIDATION, Drawn, Splitter
from histobench.images.copies import copy_sets
from histobench.images.inspection import inspect_images
from histobench.tables.columns import listing

HOW = "That takes folders named train and test, or those words in a table's column `split`"


def own_split(splitter: Splitter) -> tuple[Splitter, Drawn, list[str]]:
    """The task's images that have a part, their split, and what the user should know of it."""
    where, named = f"params.yaml: {splitter.title}", splitter.images["part"].fillna("")
    if (named == SEVERAL).any():
        twice = listing(splitter.images["image"][named == SEVERAL], 2)
        raise InputError(f"{where}: the data set has no single split: in more than one part are {twice}")
    parts = set(named) - {""}
    if "train" not in parts or len(parts) < 2:
        raise InputError(f"{where}: the task's images have no split of their own. {HOW}")
    notes = [f"in no part, and left out: {listing(splitter.images['image'][named == ''], 2)}"] * (
        "" in set(named)
    )
    splitter = replace(splitter, images=splitter.images[named != ""])
    given = named[named != ""].to_numpy()
    if parts == {"train", "validation", "test"}:
        part = np.select([given == "train", given == "validation"], [TRAIN, VALIDATION], TEST)
    else:
        part = splitter.with_validation(given != "train", splitter.unit is not None, splitter.rng(0))
        notes += ["there is no test part, so the validation part is tested"] * ("test" not in parts)
    split = Drawn(0, 0, part)
    splitter.require_usable(split)
    facts = given_split(splitter.images) or {}
    for what, key in ((f"{splitter.unit}s", "shared_groups"), ("copies of", "shared_copies")):
        if facts[key]:
            notes.append(f"run as given, though it leaks: on both sides are {what} {listing(facts[key])}")
    return splitter, split, notes


def external_split(splitter: Splitter, tested: pd.DataFrame) -> tuple[Splitter, Drawn]:
    """All of the task's images to train and validate, followed by the external ones."""
    inner = splitter.with_validation(
        np.zeros(len(splitter.images), bool), bool(splitter.unit), splitter.rng(0)
    )
    # Names and ids are each data set's own, so equal ones must not be taken for shared.
    apart = tested.assign(group="/", copy_of="/")
    both = replace(splitter, images=pd.concat([splitter.images, apart], ignore_index=True))
    split = Drawn(0, 0, np.concatenate([inner, np.full(len(tested), TEST)]))
    both.require_usable(split)
    return both, split


def require_other_patients(splitter: Splitter, tested: pd.DataFrame, protocol: External) -> None:
    """Slides are compared where either set names no patients."""
    has_patients = all(images["patient"].fillna("").ne("").any() for images in (splitter.images, tested))
    column = "patient" if has_patients else "slide"
    trained = set(map(id_key, splitter.images[column].dropna().unique())) - {""}
    shared = sorted(name for name in tested[column].dropna().unique() if id_key(name) in trained)
    if shared and not protocol.separate_ids:
        raise InputError(
            f"params.yaml: {splitter.title}: data set '{protocol.dataset}' is not external: it shares the "
            f"{column}s {listing(shared)}. Remove them from one set. If each set numbers its own, and these "
            "are other people, give the protocol `separate_ids: true`"
        )


def require_other_images(where: str, trained: list[Path], tested: list[Path]) -> None:
    """No tested image may be an exact or near copy of a trained one."""
    images = [image for files in (trained, tested) for image in inspect_images(files, "compare").images]
    files = trained + tested
    if shared := [members for members in copy_sets(images) if members[0] < len(trained) <= members[-1]]:
        more = f", and so are {len(shared) - 1:,} more" if len(shared) > 1 else ""
        raise InputError(
            f"params.yaml: {where}: the test set is not external: {files[shared[0][-1]]} is a copy of "
            f"{files[shared[0][0]]}{more}. Remove them from one set"
        )
