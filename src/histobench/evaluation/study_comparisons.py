"""The paired comparisons within a study."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from histobench.methods.shared.settings import AnyModel, Lda, Residual, Svm
from histobench.scoring.paired import PRIMARY, difference, judge
from histobench.scoring.resampling import Resampled

COMPARED = ("accuracy", "balanced_accuracy")


def against_best(rivals: Mapping[str, Resampled]) -> tuple[str | None, dict[str, dict[str, Any]]]:
    """The best model of one task and protocol, and each model minus it."""
    ranked = [model for model, scored in rivals.items() if not np.isnan(scored.value(PRIMARY))]
    if not ranked:
        return None, {}
    best = max(ranked, key=lambda model: rivals[model].value(PRIMARY))
    others = [model for model in ranked if model != best]
    marks = judge([difference(rivals[model], rivals[best], PRIMARY) for model in others])
    itself = dict.fromkeys(("low", "high", "p", "p_holm")) | {"value": 0.0, "verdict": "best"}
    return best, dict(zip(others, marks, strict=True)) | {best: itself}


def networks_against_classical(
    rivals: Mapping[str, Resampled], models: Mapping[str, AnyModel]
) -> list[dict[str, Any]]:
    """Each residual CNN minus each LDA and SVM on the same input, within one task and protocol."""
    networks = [name for name in rivals if isinstance(models.get(name), Residual)]
    classical = [name for name in rivals if isinstance(models.get(name), Lda | Svm)]
    pairs = [
        (one, other) for one in networks for other in classical if models[one].input == models[other].input
    ]
    rows: list[dict[str, Any]] = [
        {"input": models[one].input, "network": one, "classical": other} for one, other in pairs
    ]
    for metric in COMPARED:
        judged = judge([difference(rivals[one], rivals[other], metric) for one, other in pairs])
        for row, outcome in zip(rows, judged, strict=True):
            row[metric] = outcome
    return rows


def leakage_gap(by_image: Resampled, by_patient: Resampled) -> dict[str, Any]:
    """Both are k-fold, so each image has an out-of-fold prediction on each side."""
    gaps = {metric: difference(by_image, by_patient, metric).as_json() for metric in COMPARED}
    return gaps | {"no_interval": by_image.no_interval}
