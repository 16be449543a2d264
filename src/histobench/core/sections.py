"""The bases of every section of params.yaml."""

import pkgutil
from importlib import import_module
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SerializeAsAny

# Names become file names and keys of metrics.json, where a dot breaks `dvc metrics diff`.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", coerce_numbers_to_str=True)]
Names = Annotated[list[Name], Field(min_length=1)]
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Kind(Section):
    """A method, an input or a layout: the class `Settings` in the file of `package` that `kind` names."""

    package: ClassVar[str]
    kind: str

    @classmethod
    def kinds(cls) -> list[str]:
        modules = pkgutil.iter_modules(import_module(cls.package).__path__)
        return [module.name for module in modules if not module.ispkg]

    @classmethod
    def named(cls, kind: object) -> type[Self]:
        if kind not in cls.kinds():
            raise ValueError(f"kind {kind!r} is not one of {', '.join(cls.kinds())}")
        settings: type[Self] = import_module(f"{cls.package}.{kind}").Settings
        return settings

    @classmethod
    def parse(cls, keys: Any) -> Self:
        if isinstance(keys, cls):
            return keys
        if not isinstance(keys, dict):
            raise ValueError("settings are written as {kind: ..., ...}")
        return cls.named(keys.get("kind")).model_validate(keys)


def any_kind(base: type[Kind]) -> tuple[Any, Any]:
    """Annotations of a field that holds any kind of `base`."""
    return SerializeAsAny(), BeforeValidator(base.parse)
