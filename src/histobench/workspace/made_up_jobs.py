"""Runs on arrays instead of a study's data, for checking a machine."""

from pathlib import Path

import numpy as np

from histobench.inputs.shared.settings import Input
from histobench.methods.shared.settings import Method
from histobench.study.params import Params
from histobench.training.identity import method_code
from histobench.training.job import Job, Part, Run


def made_up_job(
    params: Params,
    settings: Method,
    taken: Input,
    file: Path,
    targets: np.ndarray,
    parts: dict[str, np.ndarray],
    classes: int = 2,
) -> Job:
    """`file` holds an input per target, and `parts` their rows. The run's work goes beside it."""
    return Job(
        settings.kind,
        Run("made_up", "made_up", 0, 0, 0),
        settings,
        params.training,
        classes,
        {name: Part(rows, targets[rows], rows, file=file) for name, rows in parts.items()},
        work=file.with_suffix(""),
        is_picture=taken.is_picture,
        compute=params.compute,
        code=method_code(settings),
    )
