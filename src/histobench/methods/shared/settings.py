"""The settings of each kind of model."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

# Names become file names and keys of metrics.json, where a dot breaks `dvc metrics diff`.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", coerce_numbers_to_str=True)]
Names = Annotated[list[Name], Field(min_length=1)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Model(Section):
    input: Name  # i, ch, cl, df, dc, image, or a key of own_features
    tasks: Names | None = None  # None: all of the study's
    protocols: Names | None = None


class Augmentation(Section):
    flip: bool
    rotation: NonNegativeFloat  # degrees
    shear: NonNegativeFloat  # degrees
    zoom: Share
    shift: Share


class Network(Model):
    learning_rate: PositiveFloat
    epochs: PositiveInt
    batch_size: PositiveInt
    augmentation: Augmentation | None = None


class CNet(Network):
    kind: Literal["cnet"]
    width: PositiveInt  # filters of the first block; every other layer keeps its proportion
    depths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    dropout: Share
    initialiser: Literal["he", "plain"]


class Residual(Network):
    kind: Literal["residual"]
    merge: Literal["add", "multiply"]
    filters: PositiveInt
    blocks: PositiveInt
    shared_branches: bool
    dropout: Share
    initialiser: Literal["near_one", "plain"]


class Lda(Model):
    kind: Literal["lda"]
    shrinkage: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)]


class Svm(Model):
    kind: Literal["svm"]
    c: Annotated[list[PositiveFloat], Field(min_length=1)]
    gamma: Annotated[list[PositiveFloat], Field(min_length=1)]  # multiples of 1 / number of features


class OwnKeras(Network):
    kind: Literal["keras"]
    file: Path
    function: str


class OwnSklearn(Model):
    kind: Literal["sklearn"]
    file: Path
    function: str


BuiltIn = Annotated[CNet | Residual | Lda | Svm, Field(discriminator="kind")]
Own = Annotated[OwnKeras | OwnSklearn, Field(discriminator="kind")]
AnyModel = CNet | Residual | Lda | Svm | OwnKeras | OwnSklearn
