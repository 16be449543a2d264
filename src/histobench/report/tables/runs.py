"""Tables of what training took and chose."""

import json
from statistics import median_low

from histobench.report import naming, papers, reading
from histobench.report.tables.table import Cell, Record, Table, amount, model_cell, share
from histobench.study.facts import RunFacts
from histobench.study.params import TUNED
from histobench.study.stored import StoredStudy


def costs(study: StoredStudy, task: str, model: str) -> Record:
    """Medians over its runs of the task, under every protocol."""
    runs = study.models[model].runs_of(task)
    inference = reading.typical_seconds(runs, "inference_seconds_per_image")
    sizes = [run.parameters for run in runs if run.parameters]
    return {
        "Parameters": amount(median_low(sizes) if sizes else None),
        "Training (s)": amount(reading.typical_seconds(runs, "fit_seconds")),
        "Inference (ms per image)": amount(inference and round(1000 * inference, 6)),
    }


def converged(runs: list[RunFacts]) -> Cell:
    done, total = reading.convergence(runs)
    return Cell(f"{done} of {total}" if total else "", style="bad" * (done < total))


def timing(study: StoredStudy, task: str) -> list[Table]:
    timed = [
        model
        for model in study.models.values()
        if reading.typical_seconds(model.runs_of(task), "fit_seconds") is not None
    ]
    records: list[Record] = [
        {
            "Model": model_cell(study, model.name),
            "Runs": amount(len(model.runs_of(task))),
            "Compilation (s)": amount(
                max(filter(None, (run.timing.get("compile_seconds") for run in model.runs)), default=None)
            ),
            "Epoch (s)": amount(reading.typical_seconds(model.runs_of(task), "epoch_seconds")),
            **costs(study, task, model.name),
            **{key.title(): model.environment.get(key) or "" for key in ("device", "backend", "precision")},
        }
        for model in timed
    ]
    machines = dict.fromkeys(
        "{processor} (workers: {workers}, threads per run: {threads})".format_map(model.environment)
        for model in timed
    )
    table = Table(
        f"{naming.task_title(study, task)}: timing",
        records,
        f"{naming.source(study, [task], study.models)} Hardware: {'; '.join(machines)}.",
        legend="Medians over runs, by the wall clock; but compilation is a model's longest, since runs share "
        "it. Training leaves it out, and includes an estimator's search. Computing inputs is not counted.",
        keys={"Task": task},
    )
    return [table] if timed else []


def parameters(study: StoredStudy) -> list[Table]:
    """A row per network, data set and size."""
    sizes = {
        (model.name, study.tasks[run.task].dataset, run.parameters): run
        for model in study.models.values()
        for run in model.runs
        if run.parameters
    }
    records: list[Record] = []
    for (model, dataset, count), run in sizes.items():
        full = papers.full_size(study, model, run.task, run.input_shape or [])
        records.append(
            {
                "Model": model_cell(study, model),
                "Data set": dataset,
                "Classes": amount(len(study.tasks[run.task].classes)),
                "Input": " x ".join(map(str, run.input_shape or [])),
                "Parameters": amount(count),
                "At full size": amount(full),
                "Share (%)": share(count / full) if full else "",
            }
        )
    note = "Full size is its paper's architecture, on images of the size that the paper used."
    source = naming.source(study, reading.scored_tasks(study), study.models)
    return [Table("Parameter counts", records, source, note)] if records else []


def tuning(study: StoredStudy, model: str) -> Table:
    trials = study.trials(model)
    trials = trials.assign(diverged=trials["status"] == "diverged")
    tried = trials.groupby("settings").agg(
        trials=("trial", "size"),
        diverged=("diverged", "sum"),
        chosen=("best", "sum"),
        score=("validation_balanced_accuracy", "mean"),
    )
    tried = tried.sort_values(["chosen", "score"], ascending=False, kind="stable")
    records: list[Record] = [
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
        f"Tuning trials of {study.models[model].label}",
        records,
        naming.source(study, trials["task"].unique(), [model + TUNED]),
        f"Every split has its own search, of {study.params['tuning'][model]['epochs']} epochs a trial.",
        "A search never sees its test part. Scores are in percent: means over the splits that tried a "
        "setting, which differ from row to row.",
        {"Model": model},
    )
