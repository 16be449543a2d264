"""The sections of params.yaml that make or fetch data."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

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
    url: str
    sha256: str
    path: Path
