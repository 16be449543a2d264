"""What the user says of a table of predictions."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Options:
    manifest: pd.DataFrame | None = None
    image_column: str | None = None
    label_column: str | None = None
    patient_column: str | None = None
    prediction_column: str | None = None
    score_column: str | None = None
    pattern: str | None = None
    classes: list[str] = field(default_factory=list)  # in the order of their codes
    positive: str | None = None
    threshold: float | None = None
    where: list[str] = field(default_factory=list)
    # Given in Python, where scikit-learn's conventions hold: of two unusual classes the later is positive.
    arrays: bool = False
    class_columns: dict[str, str] = field(default_factory=dict)  # the column of each class's scores
