"""The sections of params.yaml that make or fetch data."""

from pathlib import Path

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt

from histobench.core.sections import Section


class Generated(Section):
    path: Path
    seed: NonNegativeInt
    height: PositiveInt
    width: PositiveInt
    patients: PositiveInt
    images_per_patient: PositiveInt
    patient_effects: bool = True  # false: images of one patient share nothing but their class


class Download(Section):
    model_config = ConfigDict(populate_by_name=True)

    url: str
    sha256: str
    path: Path
    own_copy: Path | None = Field(None, alias="copy")  # if it exists, it stands in for the address
