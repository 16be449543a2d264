"""Training all runs of one model, doing only what is missing."""

from histobench.study.params import Params
from histobench.training.collect import collect, drop_other_work
from histobench.training.execute import execute
from histobench.training.jobs import Job, plan_jobs
from histobench.training.tuning import with_best_settings
from histobench.training.workers import run_all, worker_count


def model_jobs(params: Params, model: str) -> list[Job]:
    jobs = plan_jobs(params, model)
    searched = params.tuned_models.get(model)
    return with_best_settings(params, searched, jobs) if searched else jobs


def train_model(params: Params, model: str) -> None:
    jobs = model_jobs(params, model)
    missing = [job for job in jobs if not job.done]
    run_all(execute, missing, params.compute, model)
    collect(params, model, jobs, workers=min(worker_count(params.compute, jobs[0]), len(jobs)))
    drop_other_work(jobs, {job.key for job in jobs})
    statuses = [job.outcome()["facts"]["status"] for job in jobs]
    marks = [f", {statuses.count(mark)} {mark}" for mark in ("one_class", "diverged") if mark in statuses]
    print(f"{model}: {len(missing)} runs trained, {len(jobs) - len(missing)} reused{''.join(marks)}")
