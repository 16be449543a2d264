"""Tables of what training took and chose."""

import json
from statistics import median
from typing import Any

from histobench.methods.shared.architectures import cnet_parameters, residual_parameters
from histobench.report.study import Study
from histobench.report.table import Cell, Table, amount, share
from histobench.study.params import TUNED

_CNET_SIDE = {"osteosarcoma": 375}  # the paper's; else 224


def typical_seconds(runs: list[dict[str, Any]], key: str) -> float | None:
    seconds = [run["timing"][key] for run in runs if run["timing"][key] is not None]
    return median(seconds) if seconds else None


def timed_models(study: Study, task: str) -> list[str]:
    return [m for m in study.models if typical_seconds(study.runs(m, task), "fit_seconds") is not None]


def timing(study: Study, task: str) -> Table:
    models = timed_models(study, task)
    records: list[dict[str, Cell | str]] = []
    for model in models:
        runs, environment = study.runs(model, task), study.record["models"][model]["environment"]
        inference = typical_seconds(runs, "inference_seconds_per_image")
        records.append(
            {
                "Model": model,
                "Runs": amount(len(runs)),
                "Compilation (s)": amount(typical_seconds(runs, "compile_seconds")),
                "Epoch (s)": amount(typical_seconds(runs, "epoch_seconds")),
                "Training (s)": amount(typical_seconds(runs, "fit_seconds")),
                "Inference (ms per image)": amount(inference and round(1000 * inference, 6)),
                **{key.title(): str(environment[key]) for key in ("device", "backend", "precision")},
            }
        )
    environments = [study.record["models"][model]["environment"] for model in models]
    machines = dict.fromkeys(
        f"{each['processor']} (workers: {each['workers']}, threads per run: {each['threads']})"
        for each in environments
    )
    return Table(
        f"{task}: timing",
        records,
        f"{study.source([task], models)} Hardware: {'; '.join(machines)}.",
        "Medians over runs, by the wall clock. Training leaves out compilation and, for LDA and SVM, "
        "includes the search. Computing the inputs is not counted.",
        {"Task": task},
    )


def parameters(study: Study) -> list[Table]:
    """A row per network, data set and size."""
    records: dict[tuple[str, str, int], dict[str, Cell | str]] = {}
    for model in study.models:
        for task in study.tasks:
            dataset = study.params["tasks"][task]["dataset"]
            for run in (run for run in study.runs(model, task) if run["parameters"]):
                full = _full_size(study, model, task, run["input_shape"])
                records[model, dataset, run["parameters"]] = {
                    "Model": model,
                    "Data set": dataset,
                    "Input": " x ".join(map(str, run["input_shape"])),
                    "Parameters": amount(run["parameters"]),
                    "At full size": amount(full),
                    "Share (%)": share(run["parameters"] / full) if full else "",
                }
    note = "Full size is the paper's architecture; for C-Net, at 224 px, or 375 px on Osteosarcoma."
    source = study.source(study.tasks, study.models)
    return [Table("Parameter counts", list(records.values()), source, note)] if records else []


def _full_size(study: Study, model: str, task: str, shape: list[int]) -> int | None:
    kind = study.settings(model).get("kind")
    if kind == "cnet":
        return cnet_parameters(_CNET_SIDE.get(study.dataset(task)["kind"], 224))
    return residual_parameters(shape) if kind == "residual" and len(shape) == 3 else None


def tuning(study: Study, model: str) -> Table:
    trials = study.results.trials(model)
    trials = trials.assign(diverged=trials["status"] == "diverged")
    tried = trials.groupby("settings").agg(
        trials=("trial", "size"),
        diverged=("diverged", "sum"),
        chosen=("best", "sum"),
        score=("validation_balanced_accuracy", "mean"),
    )
    tried = tried.sort_values(["chosen", "score"], ascending=False, kind="stable")
    records: list[dict[str, Cell | str]] = [
        {
            **{key: json.dumps(value) for key, value in json.loads(row.Index).items()},
            "Trials": amount(row.trials),
            "Diverged": amount(row.diverged or None),
            "Chosen": amount(row.chosen),
            "Validation balanced accuracy": share(row.score if row.score >= 0 else None),
        }
        for row in tried.itertuples()
    ]
    return Table(
        f"Tuning trials of {model}",
        records,
        study.source(trials["task"].unique(), [model + TUNED]),
        f"Every split has its own search, of {study.params['tuning'][model]['epochs']} epochs a trial, and "
        "never sees its test part. Scores are in percent: means over the splits that tried a setting, which "
        "differ from row to row.",
        {"Model": model},
    )
