"""Tables as users have them, and the commands run in this process."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from histobench.cli import app
from histobench.core.errors import InputError

WORDS = np.array(["benign", "malignant"])


def breakhis_name(label, slide, number=1):
    return f"SOB_{'M_DC' if label else 'B_A'}-14-{slide}-100-{number:03}.png"


def model_outputs(seed=0, skill=1.0, cases=24, images=10):
    """A model's outputs on cases of two slides each, with the truth."""
    case = np.repeat(np.arange(cases), images)
    label = (case % 3 > 0).astype(int)
    logit = 2 * np.random.default_rng(seed).normal(skill * (2 * label - 1))
    names = [breakhis_name(label[row], f"{100 + case[row]}{'AB'[row % 2]}", row) for row in range(len(case))]
    return pd.DataFrame(
        {
            "name": names,
            "plain": [f"tile{row}.png" for row in range(len(case))],
            "case": case,
            "label": label,
            "logit": logit,
            "p": 1 / (1 + np.exp(-logit)),
            "hard": (logit > 0).astype(int),
        }
    )


def save(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(path, **{"index": False} | options)
    return path


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def as_json(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)


def refusal(*arguments):
    with pytest.raises(InputError) as caught:
        invoke(*arguments)
    return str(caught.value)
