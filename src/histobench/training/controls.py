"""Running the controls: shuffled labels, colour alone, and the group as the label."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

import numpy as np
import pandas as pd

from histobench.core.files import derive_seed, write_json
from histobench.core.forced import is_forced
from histobench.core.formats import PREDICTION_COLUMNS
from histobench.core.owned import rewritten
from histobench.core.stored_csv import write_csv
from histobench.methods import lda, svm
from histobench.methods.shared.search import inner_folds
from histobench.study.controls import CONTROL_PREDICTIONS, PLAN, ControlKind, ControlPlan, Planned, Skipped
from histobench.study.params import COLOUR, Params
from histobench.study.results import Results
from histobench.training.collect import predictions
from histobench.training.identity import method_code
from histobench.training.job import Job, Part, Run
from histobench.training.jobs import plan_jobs
from histobench.training.work import drop_other_work, run_missing, tally

COLOUR_MODEL = svm.Settings(kind="svm", input=COLOUR, c=[10], gamma=[1])
GROUP_SHRINKAGE = 0.5
GROUP_FOLDS = 3
# These keep the controls cheap on large data sets.
TRAINING_IMAGES = {"colour": 4000, "shuffled": 2000}  # of one run
COLOUR_IMAGES = 10_000  # times repeats
SHUFFLED_IMAGES = 2500  # times the folds that one shuffle runs
GROUP_IMAGES = 2000
MAX_GROUPS = 50

PURE_SHARE = 0.9  # of the images, in groups of one class
SHUFFLE_TRIES = 200

Batch = tuple[Planned, list[Job]]


@dataclass(frozen=True)
class Subject:
    """A task, and the runs that its controls start from, by protocol."""

    params: Params
    task: str
    images: pd.DataFrame  # indexed by feature row
    colour: dict[str, list[Job]]
    model: str | None  # the study's first cheap model on this task
    modelled: dict[str, list[Job]]

    def batch(self, kind: ControlKind, jobs: list[Job], chance: float, model: str | None = None) -> Batch:
        job = jobs[0]
        taken = self.params.input(job.settings.input, self.params.tasks[self.task].dataset)
        planned = Planned(
            kind=kind,
            task=self.task,
            protocol=None if kind == "group" else job.run.protocol,
            model=model,
            title=f"{job.settings.title}, {taken.title}",
            classes=job.classes,
            chance=round(chance, 6),
        )
        name = f"controls.{kind}"  # no model's name has a dot
        return planned, [
            replace(job, model=name, work=job.work.with_name(name), keep_weights=False) for job in jobs
        ]

    def skipped(self, kind: ControlKind, reason: str) -> Skipped:
        return Skipped(kind=kind, task=self.task, reason=reason)

    def random(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.params.split.seed, self.task, *purpose))


def run_controls(params: Params) -> None:
    subjects = _subjects(params) if params.controls.run else ()
    found = [one for subject in subjects for plan in (_colour, _shuffled, _group) for one in plan(subject)]
    batches = [one for one in found if not isinstance(one, Skipped)]
    jobs = [job for _, batch in batches for job in batch]
    trained = run_missing(jobs, params.compute, "controls", again=is_forced())
    drop_other_work(jobs, {job.key for job in jobs})
    plan = ControlPlan(
        controls=[planned for planned, _ in batches],
        skipped=[one for one in found if isinstance(one, Skipped)],
    )
    with rewritten(CONTROL_PREDICTIONS) as folder:
        write_json(folder / PLAN, plan.model_dump())
        for kind in {planned.kind for planned in plan.controls}:
            of_kind = [job for planned, batch in batches if planned.kind == kind for job in batch]
            write_csv(folder / f"{kind}.csv", predictions(params, of_kind)[PREDICTION_COLUMNS])
    print(f"controls: {tally(trained, len(jobs))}")
    for skipped in plan.skipped:
        print(f"controls: no {skipped.kind} control for {skipped.task}: {skipped.reason}")


def _subjects(params: Params) -> Iterator[Subject]:
    colour_jobs = plan_jobs(params, COLOUR, COLOUR_MODEL)
    jobs_of = cache(lambda model: plan_jobs(params, model))
    cheap = [name for name, settings in params.trained_models.items() if settings.cheap]
    for task, settings in params.tasks.items():
        if colour := _by_protocol(colour_jobs, task):
            model = next((name for name in cheap if _by_protocol(jobs_of(name), task)), None)
            modelled = _by_protocol(jobs_of(model), task) if model else {}
            images = Results(params.paths.results).task_images(task, settings)
            yield Subject(params, task, images, colour, model, modelled)


def _by_protocol(jobs: list[Job], task: str) -> dict[str, list[Job]]:
    of_task = (job for job in jobs if job.run.task == task and job.run.seed == 0)
    return {protocol: list(runs) for protocol, runs in groupby(of_task, lambda job: job.run.protocol)}


def _colour(subject: Subject) -> Iterator[Batch]:
    repeats = max(COLOUR_IMAGES // len(subject.images), 1)
    for jobs in subject.colour.values():
        due = [_thinned(job, TRAINING_IMAGES["colour"]) for job in jobs if job.run.repeat < repeats]
        tested = {target for job in due for target in np.unique(job.parts["test"].targets)}
        yield subject.batch("colour", due, 1 / len(tested))


def _shuffled(subject: Subject) -> Iterator[Batch | Skipped]:
    images = subject.images
    pure = images[images["target"].groupby(images["group"]).transform("nunique") == 1]
    if images["group"].isna().all():
        yield subject.skipped("shuffled", "no group is known")
    elif len(pure) < PURE_SHARE * images["group"].count():
        yield subject.skipped("shuffled", "a group holds several classes")
    elif pure["group"].nunique() <= pure["target"].nunique():
        yield subject.skipped("shuffled", "each class is one group")
    else:
        for protocol, jobs in (subject.colour | subject.modelled).items():
            if jobs[0].parts["test"].file == jobs[0].parts["train"].file:  # else another data set is tested
                yield from _shuffles(
                    subject, pure, jobs, subject.model if protocol in subject.modelled else None
                )


def _shuffles(subject: Subject, pure: pd.DataFrame, jobs: list[Job], model: str | None) -> Iterator[Batch]:
    """A protocol's runs with the groups' labels shuffled. Each shuffle takes the next repeat's folds."""
    group, true = pd.factorize(pure["group"], sort=True)[0], pure["target"].to_numpy()
    labels = pure["target"].groupby(group).first().to_numpy()
    sides = (pure["group"].reindex(jobs[0].parts[name].rows).dropna() for name in ("train", "test"))
    shares_groups = bool(set(next(sides)) & set(next(sides)))
    repeats = [list(folds) for _, folds in groupby(jobs, lambda job: job.run.repeat)]
    due, chances = [], []
    for number in range(subject.params.controls.shuffles):
        random = subject.random("shuffle", number)
        # A shuffle that happens to resemble the diagnoses could be learnt from the tissue, so the least
        # like them is taken. Not where groups are kept apart: there it would push the score below chance.
        tries = (random.permutation(labels)[group] for _ in range(SHUFFLE_TRIES if shares_groups else 1))
        shuffled = min(tries, key=lambda drawn: from_class_alone(true, drawn))
        chances.append(from_class_alone(true, shuffled) if shares_groups else 1 / len(np.unique(true)))
        folds, relabel = repeats[number % len(repeats)], pd.Series(shuffled, pure.index)
        for place in random.permutation(len(folds))[: max(SHUFFLED_IMAGES // len(pure), 1)]:
            job = folds[place]
            parts = {name: _relabelled(part, relabel) for name, part in job.parts.items()}
            if len(parts["train"]) and len(parts["test"]):
                job = replace(job, run=replace(job.run, repeat=number), parts=parts)
                due.append(_thinned(job, TRAINING_IMAGES["shuffled"]))
    if due:
        yield subject.batch("shuffled", due, float(np.mean(chances)), model)


def _group(subject: Subject) -> Iterator[Batch | Skipped]:
    """LDA names each image's group, over folds drawn by image."""
    images, random = subject.images, subject.random("group")
    images = images[images["group"].notna() & ~images["copy_of"].fillna(images["image"]).duplicated()]
    sizes = images["group"].value_counts().sort_index()
    groups = random.permutation(sizes.index[sizes >= GROUP_FOLDS].tolist())[:MAX_GROUPS]
    if len(groups) < 2:
        few = f"fewer than two groups have {GROUP_FOLDS} images"
        yield subject.skipped("group", few if len(sizes) else "no group is known")
        return
    images = images[images["group"].isin(groups)].sample(frac=1, random_state=random)
    images = images.groupby("group").head(GROUP_IMAGES // len(groups)).sort_index()
    rows, group = images.index.to_numpy(), pd.factorize(images["group"], sort=True)[0]
    base = next(iter((subject.modelled or subject.colour).values()))[0]
    settings = lda.Settings(kind="lda", input=base.settings.input, shrinkage=[GROUP_SHRINKAGE])
    whole = Part(rows, group, rows, file=base.parts["train"].file)
    base = replace(base, settings=settings, code=method_code(settings), classes=len(groups))
    jobs = [
        replace(
            base,
            run=Run(subject.task, "by_image", 0, fold, 0),
            parts={"train": whole.take(train), "test": whole.take(test)},
        )
        for fold, (train, test) in enumerate(inner_folds(group, rows, GROUP_FOLDS))
    ]
    yield subject.batch("group", jobs, from_class_alone(images["target"].to_numpy(), group))


def from_class_alone(true: np.ndarray, label: np.ndarray) -> float:
    """The best balanced accuracy on `label` of a model that knows each image's true class and no more."""
    width = label.max() + 1
    counts = np.bincount(true * width + label, minlength=(true.max() + 1) * width).reshape(-1, width)
    counts = counts[:, counts.any(axis=0)]
    return float((counts / counts.sum(axis=0)).max(axis=1).sum() / counts.shape[1])


def _relabelled(part: Part, labels: pd.Series) -> Part:
    part = part.take(np.isin(part.rows, labels.index))
    return replace(part, targets=labels.loc[part.rows].to_numpy())


def _thinned(job: Job, limit: int) -> Job:
    """The run with at most `limit` images to learn from."""
    learnt = {name: part for name, part in job.parts.items() if name != "test"}
    total, random = sum(map(len, learnt.values())), np.random.default_rng(0)
    kept = {
        name: part.take(np.sort(random.permutation(len(part))[: len(part) * limit // total]))
        for name, part in learnt.items()
    }
    return replace(job, parts=job.parts | kept)
