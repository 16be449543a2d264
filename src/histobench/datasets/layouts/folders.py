"""A folder per class, perhaps within or around a folder per patient."""

import re
import unicodedata
from itertools import takewhile
from pathlib import Path
from statistics import median_high
from typing import Annotated, Literal

from pydantic import AfterValidator

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry
from histobench.datasets.settings import Dataset

Level = Literal["class", "patient", "slide", "other"]

NEGATIVE = re.compile(r"benign|normal|healthy|control|neg(ative)?|no|false|0|no[nt]?[-_ ].*", re.IGNORECASE)
MOST_WORDS = 12  # more folders than this, around the same few, are not classes

_POWER = re.compile(r"(\d+) ?x|x ?(\d+)", re.IGNORECASE)
_BATCH = re.compile(r"(fold|split|batch|set|part)[ _-]?\d+|.*[ _-](data)?sets", re.IGNORECASE)
_DRAWN = re.compile(r"masks?|labels?|thumbnails?", re.IGNORECASE)  # pictures about the images
_VERSION = re.compile(r"orig(inal)?s?|raw|aug(mented)?|(stain[ _-]?)?normali[sz]ed|resized", re.IGNORECASE)
_TISSUE = re.compile(r"tumou?r|cancer|carcinoma|malignant|stroma|metasta|necro|lesion", re.IGNORECASE)
_GRADE = re.compile(r"\d|(class|label|category|type|grade|gleason|isup|stage|score)\D*\d.*", re.IGNORECASE)
_PERSON = re.compile(
    r"(p|pt|pat|patient|case|subject|donor|id|slide|wsi)[ _-]?\d.*|\d+|.*\d{3}.*", re.IGNORECASE
)
_NAMED_PERSON = re.compile(r"(P|(?i:pt|patient|case|subject|donor|slide|wsi))[ _-]?\d+")  # p53 is a stain
_SLIDE = re.compile(r"slide|wsi", re.IGNORECASE)


def _check_levels(levels: list[Level]) -> list[Level]:
    if levels.count("class") != 1:
        raise ValueError("it needs `class` once, as in [patient, class]")
    return levels


class Settings(Dataset):
    expected = "in a folder named after its class"

    levels: Annotated[list[Level], AfterValidator(_check_levels)] | None = None  # None: by their names

    @classmethod
    def fit(cls, paths: list[str]) -> float:
        """Any set may be in folders: another layout wins if it knows most of the names."""
        return 0.5 + 0.25 / len(paths)

    def entries(self, folder: Path, paths: list[str]) -> list[Entry]:
        from histobench.datasets.paths import unique_names

        folders = {path.rpartition("/")[0] for path in paths} - {""}
        drawn = {inner for inner in folders if any(map(_DRAWN.fullmatch, inner.split("/")))}
        steps = _telling_steps(folders - drawn or folders)
        levels = self.levels or _levels([names for names in steps.values() if names], folder)
        spellings: dict[str, str] = {}  # train/Benign and test/benign are one class
        described = {}
        for inner, names in steps.items():
            found = dict(zip(levels, names, strict=False))
            if label := found.get("class"):
                patient, slide = found.get("patient", ""), found.get("slide", "")
                if not self.levels and levels[0] == "class" and not _is_id(patient or slide):
                    patient = slide = ""  # as of tumour/extra beside tumour/P01
                label = spellings.setdefault(label.casefold(), label)
                power = None if _POWER.fullmatch(label) else _magnification(inner)
                described[inner] = Entry("", "", label, patient, slide, patient or slide, "", power)[2:]
        names_of = unique_names([path for path in paths if path.rpartition("/")[0] in described])
        return [Entry(name, path, *described[path.rpartition("/")[0]]) for path, name in names_of.items()]


def _telling_steps(folders: set[str]) -> dict[str, list[str]]:
    """Each folder's names, but for those of parts, batches and magnifications, and those that all share."""
    from histobench.datasets.paths import without_part_word
    from histobench.tables.by_image import part_named

    whole = {folder: unicodedata.normalize("NFC", folder).split("/") for folder in sorted(folders)}
    plain = {
        folder: [name for name in names if not (part_named(name) or _BATCH.fullmatch(name))]
        for folder, names in whole.items()
    }
    choices = [
        {folder: [name for name in names if not _POWER.fullmatch(name)] for folder, names in plain.items()},
        # Where that leaves one class: magnifications as classes, or folders such as train_benign.
        plain,
        {folder: list(filter(None, map(without_part_word, names))) for folder, names in whole.items()},
    ]
    for steps in choices:
        distinct = {tuple(map(str.casefold, names)) for names in steps.values() if names}
        if len(distinct) > 1:
            shared = sum(
                1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*distinct, strict=False))
            )
            return {folder: names[shared:] for folder, names in steps.items()}
    return {folder: names[-1:] for folder, names in plain.items()}


def _levels(steps: list[list[str]], folder: Path) -> list[Level]:
    """What the folders at each depth stand for. A few that are less deep than the others have no say."""
    depth = median_high(map(len, steps)) if steps else 0
    deep = [names for names in steps if len(names) >= depth]
    _refuse_nested(steps, folder)
    # As `normal/` does beside `ductal/left/`, a class on its own shows that the outer folders are classes.
    has_lone_class = any(len(names) == 1 and _is_class_word(names[0]) for names in steps)
    may_be_patients = not has_lone_class or all(_PERSON.fullmatch(names[0]) for names in deep)
    for level in range(1, depth if may_be_patients else 1):
        pairs = {(names[0], names[level].casefold()) for names in deep}
        if (verdict := _holds_classes(pairs)) is None:
            raise InputError(
                f"{folder}: in '{'/'.join(min(pairs))}', either name may be the class. Give the data set "
                "`levels: [class]` or `levels: [patient, class]`, or a table of path, label and patient"
            )
        if verdict:
            return _around_class(deep, level)
    classes = sorted({names[0] for names in deep})
    if len(classes) > 2 and all(map(_NAMED_PERSON.fullmatch, classes)):
        raise InputError(
            f"{folder}: '{classes[0]}' and the folders beside it look like patients or slides. Give a table "
            "of path, label and patient; or `levels: [class]`, if they are the classes"
        )
    return _within_class(deep, depth)


def _refuse_nested(steps: list[list[str]], folder: Path) -> None:
    outer = set(map(tuple, steps))
    for names in steps:
        if any(tuple(names[1:end]) in outer for end in range(2, len(names) + 1)):
            raise InputError(
                f"{folder}: '{names[1]}' stands both on its own and inside '{names[0]}'. Move a second copy "
                "away; call the parts of a split train and test; or give a table of path and label"
            )


def _is_class_word(name: str) -> bool:
    return bool(NEGATIVE.fullmatch(name) or _TISSUE.search(name))


def _around_class(steps: list[list[str]], depth: int) -> list[Level]:
    """The outermost folders are patients, unless they hold versions of the images."""
    levels: list[Level] = ["other"] * depth
    for level in range(depth):
        if not any(_VERSION.fullmatch(names[level]) for names in steps):
            levels[level] = _unit(steps, level)
            break
    return [*levels, "class"]


def _within_class(steps: list[list[str]], depth: int) -> list[Level]:
    """Patients are the first folders that are mostly ids, and not numbered anew in each folder around."""
    levels: list[Level] = ["class"]
    for level in range(1, depth):
        ids = {names[level] for names in steps if _is_id(names[level])}
        if len(ids) > max(1, len({tuple(names[1 : level + 1]) for names in steps}) / 2):
            return [*levels, _unit([names for names in steps if names[level] in ids], level)]
        levels.append("other")
    return ["class"]


def _holds_classes(pairs: set[tuple[str, str]]) -> bool | None:
    """Whether the outer names are patients' and the inner classes'. None if the names do not tell."""
    outer, inner = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    if not 1 < len(inner) < len(pairs):  # a class recurs
        return False
    for word in (NEGATIVE.fullmatch, _TISSUE.search):
        outside, inside = (any(map(word, names - {"0"})) for names in (outer, inner))
        if outside != inside:
            return inside
    if len(outer) > max(MOST_WORDS, len(inner)):
        return True
    if not _are_ids(outer) or all(map(_GRADE.fullmatch, outer)):
        return False
    return (
        True
        if all(map(_PERSON.fullmatch, outer)) and (len(inner) < len(outer) or not _are_ids(inner))
        else None
    )


def _are_ids(names: set[str]) -> bool:
    return len(names) > 1 and all(map(_is_id, names))


def _is_id(name: str) -> bool:
    return any(map(str.isdecimal, name))


def _unit(steps: list[list[str]], level: int) -> Level:
    return "slide" if all(_SLIDE.match(names[level]) for names in steps) else "patient"


def _magnification(folder: str) -> int | None:
    matches = filter(None, map(_POWER.fullmatch, folder.split("/")))
    return next((int(match[1] or match[2]) or None for match in matches), None)
