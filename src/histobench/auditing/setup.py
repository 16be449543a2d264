"""The part of a claims file that says how a paper is re-run. docs/reference/verdicts.md describes it."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, PositiveInt, TypeAdapter, ValidationError, model_validator

from histobench.core.sections import Kind, Section
from histobench.inputs.shared.settings import Input
from histobench.methods.shared.settings import Method

Share = Annotated[float, Field(gt=0, lt=1)]


class Network(Section):
    """A paper's model: its kind, its input, and those settings of either that make it the paper's."""

    model_config = ConfigDict(extra="allow")

    kind: str
    input: str
    input_settings: dict[str, Any] = Field(default={})

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_extra or {}

    @model_validator(mode="before")
    @classmethod
    def with_types(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or "kind" not in keys:
            return keys
        settings = {key: value for key, value in keys.items() if key not in cls.model_fields}
        typed = keys | _typed(Method.named(keys["kind"]), settings)
        if isinstance(of_input := keys.get("input_settings"), dict) and of_input:
            typed["input_settings"] = _typed(Input.named(keys.get("input")), of_input)
        return typed


class Task(Section):
    dataset: str  # a kind of data set, or the name of one in the study
    classes: Annotated[list[str], Field(min_length=2)]
    magnification: PositiveInt | None = None
    image_size: PositiveInt | None = None


class Protocol(Section):
    """A split by image: a hold-out of the share `test`, or a k-fold whose folds are pooled."""

    kind: Literal["holdout", "kfold"] = "holdout"
    test: Share | None = None
    validation: Share | None = None
    stratified: bool = True
    repeats: PositiveInt = 1  # at least, of our re-run
    folds: PositiveInt = 2  # a k-fold's. Beside a hold-out, the fewest that `survives` rests on

    @model_validator(mode="after")
    def check_test(self) -> Self:
        if (self.kind == "holdout") != bool(self.test):
            raise ValueError("a hold-out needs its share `test`, and a k-fold has none")
        return self


class Beats(Section):
    place: str
    baselines: list[str]


class Setup(Section):
    """The keys of a claims file that say which runs of a study answer a claim."""

    models: dict[str, Network] = Field(default={})
    tasks: dict[str, Task] = Field(default={})
    protocol: Protocol | None = None
    beats: Beats | None = None


def _typed(kind: type[Kind], settings: dict[str, Any]) -> dict[str, Any]:
    """A claims file is read as text. These are its values as a study would record them."""
    typed = {}
    for key, value in settings.items():
        if key not in kind.model_fields:
            raise ValueError(f"unknown key '{key}'; it takes {', '.join(kind.model_fields)}")
        adapter: TypeAdapter[Any] = TypeAdapter(kind.model_fields[key].rebuild_annotation())
        try:
            typed[key] = adapter.dump_python(adapter.validate_python(value), mode="json")
        except ValidationError as error:
            raise ValueError(f"{key}: {error.errors()[0]['msg']}") from None
    return typed
