"""The sections of params.yaml that describe data sets and tasks."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from histobench.core.sections import Kind, Name, Section, Text


class Dataset(Kind):
    """What every layout's `Settings` offers."""

    package = "histobench.datasets.layouts"

    path: Path
    table: Path | None = None  # names the images to use
    image_size: PositiveInt  # side of the `image` input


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
