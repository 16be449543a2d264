"""What release 0.1.0 stored, converted as it is read. `format` stays 1, to tell where it came from."""

from typing import Any

import pandas as pd

from histobench.datasets.settings import Dataset, Task
from histobench.inputs.shared.settings import Input
from histobench.methods.shared.settings import Method, title_of
from histobench.scoring.intervals import estimate
from histobench.scoring.metrics import OF_A_CLASS

Json = dict[str, Any]

_INPUTS = ("i", "ch", "cl", "df", "dc", "image")
_LISTED_GROUPS = 100  # the most whose errors were stored


def study(content: Json) -> Json:
    tasks = {
        name: Task.model_validate(task).model_dump() for name, task in content["params"]["tasks"].items()
    }
    datasets = {name: facts | _titles(facts["kind"]) for name, facts in content["datasets"].items()}
    return content | {"params": content["params"] | {"tasks": tasks}, "datasets": datasets}


def facts(content: Json, params: Json) -> Json:
    """Of a model. `params` are the study's."""
    if content["kind"] == "predictions":
        return content | {"family": "predictions", "title": content["model"]}
    method = Method.parse(content["settings"])
    sources = params["datasets"] | params["listed_datasets"]
    datasets = dict.fromkeys(params["tasks"][run["task"]]["dataset"] for run in content["runs"])
    inputs = {
        name: _input(method.input, params["features"], sources[name]["image_size"]) for name in datasets
    }
    return content | {
        "family": method.family,
        "title": title_of(content["model"], method),
        "size": method.size,
        "input_title": next(iter(inputs.values())).title,
        "inputs": {name: each.model_dump(mode="json") for name, each in inputs.items()},
    }


def card(content: Json) -> Json:
    """Whether a user's estimator gave probabilities was not stored: only the estimator can tell."""
    settings = content["settings"]
    return content | {
        "input": _input(settings["input"], content["features"], content["image_size"]).model_dump(
            mode="json"
        ),
        "probabilities": {"lda": False, "svm": False, "sklearn": None}.get(settings["kind"], True),
        "bit_depth": None,
    }


def predictions(table: pd.DataFrame) -> pd.DataFrame:
    """The score was all that ranked the images."""
    return table.assign(margin=table["score"]) if "score" in table else table


def manifest(table: pd.DataFrame) -> pd.DataFrame:
    return table.reindex(columns=[*table, "copy_of", "part"])


def scores(content: Json) -> Json:
    """Every model ran all repeats then. What was not stored is left empty."""
    for task, protocols in content["test_sets"].items():
        for protocol, tested in protocols.items():
            _add_classes(content["majority"][task][protocol])
            for tasks in content["scores"].values():
                if entry := tasks.get(task, {}).get(protocol):
                    _complete(entry, list(tested["images_by_group"]))
    for pair in content["comparisons"]:
        pair["repeats"] = content["scores"][pair["network"]][pair["task"]][pair["protocol"]]["repeats"][
            "count"
        ]
    return content


def _complete(entry: Json, groups: list[str]) -> None:
    _add_classes(entry)
    entry |= {"unlearned": {}, "passes": []}
    entry["over_splits"]["value"] = entry["metrics"]["accuracy"]["value"]
    if entry["against_best"]:
        entry["against_best"]["repeats"] = entry["repeats"]["count"]
    if len(errors := entry["errors"]["by_group"]) < _LISTED_GROUPS:
        errors |= {group: 0.0 for group in groups if group not in errors}


def _add_classes(summary: Json) -> None:
    counts, metrics, unknown = summary["counts"], summary["metrics"], estimate(float("nan"))
    summary["confusion"] = [[counts["tn"], counts["fp"]], [counts["fn"], counts["tp"]]]
    shared = {"f1": unknown, "auc": metrics["auc"], "groups": None, "no_interval": summary["no_interval"]}
    summary["per_class"] = [shared | {"images": round(sum(row))} for row in summary["confusion"]]
    for name, (metric, k) in OF_A_CLASS.items():
        summary["per_class"][k][metric] = metrics[name]
    metrics["macro_f1"] = unknown


def _titles(kind: str) -> Json:
    known = Dataset.named(kind).card
    return (
        {key: getattr(known, key) for key in ("title", "tissue", "citation", "class_titles")} if known else {}
    )


def _input(name: str, features: Json, image_size: int) -> Input:
    if name not in _INPUTS:
        return Input.parse({"kind": "table", "file": name})
    kind, shared = Input.named(name), features | {"image_size": image_size}
    return kind.model_validate(
        {"kind": name} | {key: shared[key] for key in kind.model_fields if key in shared}
    )
