"""The sections of params.yaml that describe data sets and tasks."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, PositiveInt, model_validator

from histobench.core.sections import Kind, Name, Section, Text
from histobench.datasets.entry import Entry, Identity


def check_pattern(pattern: str) -> str:
    """A regular expression that finds the patient or slide in an image's path."""
    try:
        names = set(re.compile(pattern).groupindex)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if not names or not names <= {"patient", "slide"}:
        raise ValueError("it needs the group (?P<patient>...), (?P<slide>...) or both")
    return pattern


@dataclass(frozen=True)
class Card:
    """A public data set, as its authors released it."""

    title: str
    tissue: str
    citation: str
    class_titles: dict[str, str]  # of labels and subtypes, in the order of a task's classes
    sizes: set[tuple[int, int]]  # width, height
    marks: tuple[str, ...]  # every name of the set holds one of these, in upper case
    label_files: tuple[str, ...] = ()  # how the names of its own tables begin, in lower case


class Dataset(Kind):
    """What every layout's `Settings` offers."""

    package = "histobench.datasets.layouts"
    card: ClassVar[Card | None] = None
    official: ClassVar[dict[str, Any]] = {}  # what the manifest's facts say of a complete copy
    expected: ClassVar[str]  # ends the sentence "The folder holds no image ..."
    labelled_by_table: ClassVar[bool] = False  # otherwise `table` only picks images

    path: Path
    table: Path | None = None
    image_size: PositiveInt  # side of the `image` input
    pattern: Annotated[str, AfterValidator(check_pattern)] | None = None

    @classmethod
    def identity(cls, name: str) -> Identity | None:
        """What a file's name, in upper case, tells if it is one of this set's."""
        return None

    @classmethod
    def fit(cls, paths: list[str]) -> float:
        """How well a folder of these images suits the layout, from 0 to 1. `init` takes the best."""
        return sum(cls.identity(path.rpartition("/")[2].upper()) is not None for path in paths) / len(paths)

    def entries(self, folder: Path, paths: list[str]) -> list[Entry]:
        """An entry for each of the paths that has a class. Files of one `image` are taken for one image."""
        raise NotImplementedError

    def facts(self, folder: Path) -> dict[str, JsonValue]:
        """What else the manifest should record."""
        return {}


def cards() -> list[Card]:
    """Of the public sets that have a layout."""
    return [card for kind in Dataset.kinds() if (card := Dataset.named(kind).card)]


class Task(Section):
    dataset: Name
    classes: Annotated[list[Text], Field(min_length=2)]  # numbered from 0; of two, the second is positive
    column: Literal["label", "subtype"] = "label"  # of the manifest, which holds the classes
    magnification: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def from_sides(cls, keys: Any) -> Any:
        """Two classes may be given as `positive` and `negative`."""
        if not isinstance(keys, dict) or not {"positive", "negative"} & set(keys):
            return keys
        if "classes" in keys or not {"positive", "negative"} <= set(keys):
            raise ValueError("a task takes `classes`, or both `positive` and `negative`")
        others = {key: value for key, value in keys.items() if key not in ("positive", "negative")}
        return others | {"classes": [keys["negative"], keys["positive"]]}

    @model_validator(mode="after")
    def check_classes(self) -> Self:
        if twice := [name for name in self.classes if self.classes.count(name) > 1]:
            raise ValueError(f"it has one class, '{twice[0]}', twice")
        return self
