"""The paired comparisons within a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from histobench.datasets.splitting.settings import KFold, LeaveOneGroupOut
from histobench.scoring.paired import PRIMARY, Difference, difference, drop, judge
from histobench.scoring.resampling import Resampled, resample
from histobench.study.params import Params, Scoring
from histobench.study.scores import Comparison, Gap, Mark

COMPARED = ("accuracy", "balanced_accuracy")


@dataclass
class Rival:
    """A model that tests all images of each repeat that it has."""

    rows: pd.DataFrame
    scored: Resampled
    scoring: Scoring
    _restricted: dict[frozenset[int], Resampled] = field(default_factory=dict)

    @property
    def repeats(self) -> frozenset[int]:
        return frozenset(self.scored.passes[:, 0].tolist())

    def over(self, repeats: frozenset[int]) -> Resampled:
        if repeats == self.repeats:
            return self.scored
        if repeats not in self._restricted:
            rows, classes = self.rows[self.rows["repeat"].isin(repeats)], len(self.scored.confusion)
            self._restricted[repeats] = resample(
                rows, **self.scoring.model_dump(), classes=classes, auc=False
            )
        return self._restricted[repeats]

    def minus(self, other: "Rival", metric: str) -> Difference:
        """On the same splits: those of the repeats that both have."""
        shared = self.repeats & other.repeats
        return difference(self.over(shared), other.over(shared), metric) if shared else Difference(np.nan)


def against_best(rivals: Mapping[str, Rival]) -> tuple[str | None, dict[str, Mark]]:
    """The best model of one task and protocol, and each model minus it."""
    ranked = [model for model, rival in rivals.items() if not np.isnan(rival.scored.value(PRIMARY))]
    if not ranked:
        return None, {}
    best = max(ranked, key=lambda model: rivals[model].scored.value(PRIMARY))
    others = [model for model in ranked if model != best]
    judged = dict(
        zip(others, judge([rivals[each].minus(rivals[best], PRIMARY) for each in others]), strict=True)
    )
    judged[best] = {"value": 0.0, "low": None, "high": None, "p": None, "p_holm": None, "verdict": "best"}
    return best, {
        model: {**mark, "repeats": len(rivals[model].repeats & rivals[best].repeats)}
        for model, mark in judged.items()
    }


def networks_against_classical(
    rivals: Mapping[str, Rival], params: Params, task: str, protocol: str
) -> list[Comparison]:
    """Each network minus each estimator on the same input."""
    models = {name: model for name, model in params.trained_models.items() if name in rivals}
    networks, classical = (
        [name for name, model in models.items() if model.family == family]
        for family in ("networks", "estimators")
    )
    pairs = [
        (one, other) for one in networks for other in classical if models[one].input == models[other].input
    ]
    judged = (
        judge([rivals[one].minus(rivals[other], metric) for one, other in pairs]) for metric in COMPARED
    )
    return [
        {
            "task": task,
            "protocol": protocol,
            "input": models[one].input,
            "network": one,
            "classical": other,
            "repeats": len(rivals[one].repeats & rivals[other].repeats),
            "accuracy": accuracy,
            "balanced_accuracy": balanced,
        }
        for (one, other), accuracy, balanced in zip(pairs, *judged, strict=True)
    ]


def leakage_protocols(params: Params) -> tuple[str | None, str | None]:
    """The k-fold by image, and the k-fold by group or else leave-one-group-out. The usual names lead."""
    protocols = sorted(
        params.protocols.items(), key=lambda item: item[0] not in ("image_kfold", "patient_kfold")
    )
    kfolds = {name: each.grouped for name, each in protocols if isinstance(each, KFold)}
    left_out = [name for name, each in protocols if isinstance(each, LeaveOneGroupOut)]
    by_image = [name for name, grouped in kfolds.items() if not grouped]
    by_group = [name for name, grouped in kfolds.items() if grouped] + left_out
    return next(iter(by_image), None), next(iter(by_group), None)


def leakage_gap(by_image: Resampled, by_group: Resampled) -> Gap:
    """Every repeat of either side predicts each image once, out of fold, so all of them can be paired."""
    accuracy, balanced = (drop(by_image, by_group, metric).as_json() for metric in COMPARED)
    return {"accuracy": accuracy, "balanced_accuracy": balanced, "no_interval": by_image.no_interval}
