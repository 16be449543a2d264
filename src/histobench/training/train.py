"""Training the runs of one model, doing only what is missing."""

from contextlib import suppress

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.forced import is_forced
from histobench.core.formats import RUN_KEYS
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.training.collect import are_stored, collect, collected_keys
from histobench.training.execute import is_done, outcome_of
from histobench.training.job import Job
from histobench.training.jobs import plan_jobs
from histobench.training.passes import last_pass, passes
from histobench.training.tuning import with_best_settings
from histobench.training.work import drop_other_work, run_missing, tally
from histobench.training.workers import worker_count

MARKS = {"one_class": "answered one class", "diverged": "diverged"}


def model_jobs(params: Params, model: str) -> list[Job]:
    jobs = plan_jobs(params, model)
    searched = params.tuned_models.get(model)
    return with_best_settings(params, searched, jobs) if searched else jobs


def train_model(params: Params, model: str) -> None:
    forced, collected = is_forced(), collected_keys(params, model)
    jobs = due_jobs(model_jobs(params, model), collected)
    # As after `dvc pull`: the results are whole, and the work folder is elsewhere.
    if not forced and not all(map(is_done, jobs)) and are_stored(jobs, collected):
        print(f"{model}: {tally(0, len(jobs))}")
        return
    earlier = _stored_predictions(params, model) if forced else None
    trained = run_missing(jobs, params.compute, model, again=forced)
    outcomes = [outcome_of(job) for job in jobs]
    collect(params, model, jobs, outcomes, workers=min(worker_count(params.compute, jobs[0]), len(jobs)))
    drop_other_work(jobs, {job.key for job in jobs})
    statuses = [outcome.facts["status"] for outcome in outcomes]
    marks = [f", {statuses.count(mark)} {words}" for mark, words in MARKS.items() if mark in statuses]
    print(f"{model}: {tally(trained, len(jobs))}{''.join(marks)}")
    if earlier is not None:
        print(f"{model}: {_agreement(earlier, Results(params.paths.results).predictions(model))}")


def due_jobs(jobs: list[Job], collected: set[str]) -> list[Job]:
    """Those of the passes asked for, and of each later one that is finished already."""
    numbered = list(zip(passes(jobs), jobs, strict=True))
    later = [(number, job) for number, job in numbered if number > last_pass()]
    unfinished = {number for number, job in later if job.key not in collected and not is_done(job)}
    return [job for number, job in numbered if all(number < each for each in unfinished)]


def _stored_predictions(params: Params, model: str) -> pd.DataFrame | None:
    with suppress(InputError, FileNotFoundError):
        return Results(params.paths.results).predictions(model)
    return None


def _agreement(before: pd.DataFrame, after: pd.DataFrame) -> str:
    if before.equals(after):
        return f"the re-run gave the same {len(after):,} predictions and scores"
    paired = before.merge(after, on=[*RUN_KEYS, "image"])
    if paired.empty:
        return "the re-run tested other images than the stored runs"
    differing = (paired["predicted_x"] != paired["predicted_y"]).sum()
    return f"the re-run differs: {differing:,} of {len(paired):,} predictions changed class"
