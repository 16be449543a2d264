"""Which images a data set has, and whose they are, by its names, folders and label files alone."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry, Identity
from histobench.datasets.identities import identify, joined_groups, one_spelling
from histobench.datasets.listed import labels_images, only_listed, require_agreement, users_tables
from histobench.datasets.paths import part_of_folder
from histobench.datasets.settings import Dataset
from histobench.images.files import image_paths
from histobench.tables.columns import listing

SEVERAL = "several"  # the part of an image that lies in more than one, as in mkfold's trees
STRAYS = 0.1  # so small a share of images without a patient is an oversight


@dataclass(frozen=True)
class Layout:
    entries: list[Entry]  # several may be files of one image
    unit: str | None  # what a group is
    left_out: list[str]  # image files that the kind gives no class, unless a table chose the images
    unidentified: list[str]  # those whose paths tell no patient, where others' do


def read_layout(dataset: Dataset, folder: Path) -> Layout:
    paths = image_paths(folder)
    entries = dataset.entries(folder, paths)
    if not entries:
        raise InputError(f"{folder}: holds no image {dataset.expected}")
    left_out = [] if dataset.table else sorted(set(paths) - {entry.path for entry in entries})
    if dataset.table and not dataset.labelled_by_table:
        entries = only_listed(entries, dataset.table, folder, by_name=dataset.card is not None)
    elif dataset.card:
        for table in filter(labels_images, users_tables(folder)):
            require_agreement(entries, table)
    entries = _respelled(_by_pattern(entries, dataset.pattern, folder) if dataset.pattern else entries)
    if not dataset.pattern and not dataset.card:
        entries = _by_names(entries)
    entries, unidentified = _all_or_no_groups(entries, folder)
    entries = _with_parts(entries)
    by_patient = {entry.group for entry in entries} <= {entry.patient for entry in entries}
    unit = None if not entries[0].group else "patient" if by_patient else "slide"
    return Layout(entries, unit, left_out, unidentified)


def _by_pattern(entries: list[Entry], pattern: str, folder: Path) -> list[Entry]:
    found = []
    for entry in entries:
        told = identify(entry.path, pattern)
        if not told.group:
            raise InputError(f"{folder}: the pattern {pattern} finds no patient or slide in {entry.path!r}")
        patient, slide = told.patient or entry.patient, told.slide or entry.slide
        group = patient if entry.patient and entry.group == entry.patient else told.group
        found.append(entry._replace(patient=patient, slide=slide, group=group))
    return found


def _by_names(entries: list[Entry]) -> list[Entry]:
    """Add what well-known names tell. Images that they or the layout put together share a group."""
    by_id = {group: identify(group) for group in {entry.group for entry in entries}}  # as a TCGA slide's
    told = [name if (name := identify(entry.path)).group else by_id[entry.group] for entry in entries]
    alike = defaultdict(list)
    for row, name in enumerate(told):
        if name.group:
            alike[name.group].append(row)
    if not alike:
        return entries
    all_told = all(name.group for name in told)
    entries = [
        _filled(entry, name) if all_told or not entry.group else entry
        for entry, name in zip(entries, told, strict=True)
    ]
    groups = joined_groups([entry.group for entry in entries], alike.values())
    return [entry._replace(group=group) for entry, group in zip(entries, groups, strict=True)]


def _all_or_no_groups(entries: list[Entry], folder: Path) -> tuple[list[Entry], list[str]]:
    """An image without a patient may be anyone's. Returns the paths of those that cost the set its groups."""
    unknown = [entry.path for entry in entries if not entry.group]
    if len(unknown) in (0, len(entries)):
        return entries, []
    if len(unknown) <= STRAYS * len(entries):
        raise InputError(
            f"{folder}: every image's path tells its patient or slide, but for {listing(unknown, 3)}. Move "
            "those to their patient or out of the data set, or give a table of path, label and patient"
        )
    return [entry._replace(patient="", slide="", group="") for entry in entries], unknown


def _filled(entry: Entry, name: Identity) -> Entry:
    return entry._replace(
        patient=entry.patient or name.patient,
        slide=entry.slide or name.slide,
        group=entry.patient or (name.group if name.patient else entry.group or name.group),
        subtype=entry.subtype or name.subtype,
        magnification=entry.magnification or name.magnification,
    )


def _respelled(entries: list[Entry]) -> list[Entry]:
    """With one spelling of each id."""
    patients = one_spelling(entry.patient for entry in entries)
    slides = one_spelling(entry.slide for entry in entries)
    if all(old == new for spelling in (patients, slides) for old, new in spelling.items()):
        return entries
    respelled = []
    for entry in entries:
        patient, slide = patients[entry.patient] or entry.patient, slides[entry.slide] or entry.slide
        group = patient if entry.group == entry.patient else slide
        respelled.append(entry._replace(patient=patient, slide=slide, group=group))
    return respelled


def _with_parts(entries: list[Entry]) -> list[Entry]:
    """The user's own split, from a table or else from the folders. One part alone is no split."""
    by_table = any(entry.part for entry in entries)
    parts: dict[str, str] = {}
    for entry in entries:
        part = entry.part if by_table else part_of_folder(entry.path.rpartition("/")[0])
        if part and parts.setdefault(entry.image, part) != part:
            parts[entry.image] = SEVERAL
    if len({*parts.values()}) < 2 and SEVERAL not in parts.values():
        parts = {}
    if not parts and not by_table:
        return entries
    return [entry._replace(part=parts.get(entry.image, "")) for entry in entries]
