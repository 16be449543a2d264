"""Write one protocol's splits of every task."""

from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.stored_csv import write_csv
from histobench.datasets.settings import Task
from histobench.datasets.sources.places import dataset_folder
from histobench.datasets.splitting import given, published
from histobench.datasets.splitting.settings import External, Given
from histobench.datasets.splitting.splits import TEST, Drawn, Splitter, summary
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    results = Results(params.paths.results)
    official = params.published_folds.get(name)
    folds = published.read_folds(official.path) if official else {}
    tables = []
    for task_name, task in params.tasks.items():
        dataset = results.dataset(task.dataset)
        if not applies(params, name, task, results):
            continue
        images = results.task_images(task_name, task)
        splitter = Splitter(task_name, name, images, task.classes, params.split, dataset["unit"])
        if official:
            splits = published.published_splits(splitter, folds, official.path)
            notes = [published.overlap(splitter, split) for split in splits]
        else:
            splitter, splits, notes = draw(params, splitter, results)
        print(summary(splitter, splits), *notes, sep="\n  ")
        tables.append(splitter.table(splits))
    if not tables:
        raise InputError(f"params.yaml: {unused(params, name)}")
    write_csv(results.split_file(name), pd.concat(tables))


def applies(params: Params, name: str, task: Task, results: Results) -> bool:
    """Official folds, a user's split and an external set each suit only some tasks."""
    protocol, facts = params.protocols.get(name), results.dataset(task.dataset)
    if isinstance(protocol, External):
        has_classes = results.manifest(protocol.dataset)[task.column].isin(task.classes).any()
        return protocol.dataset != task.dataset and has_classes
    if isinstance(protocol, Given):
        return facts["given_split"] is not None
    return protocol is not None or facts["kind"] == published.LAYOUT


def unused(params: Params, name: str) -> str:
    protocol = params.protocols.get(name)
    if isinstance(protocol, External):
        return f"protocols.{name}: no task of another data set has a class of '{protocol.dataset}'"
    if isinstance(protocol, Given):
        return f"protocols.{name}: no task's data set has a split of its own. {given.HOW}"
    return f"published_folds.{name} are BreakHis's, and no task uses BreakHis"


def draw(params: Params, splitter: Splitter, results: Results) -> tuple[Splitter, list[Drawn], list[str]]:
    """The images that the protocol uses, their splits, and notes for the user."""
    protocol, task = params.protocols[splitter.protocol], params.tasks[splitter.task]
    if isinstance(protocol, Given):
        splitter, split, notes = given.own_split(splitter)
        return splitter, [split], notes
    if not isinstance(protocol, External):
        return splitter, splitter.draw(protocol), []

    def files(dataset: str, images: pd.DataFrame) -> list[Path]:
        folder = dataset_folder(params.all_datasets[dataset])
        return [folder / path for path in images["path"]]

    tested = results.task_images(splitter.task, task, protocol.dataset)
    given.require_other_patients(splitter, tested, protocol)
    given.require_other_images(
        splitter.title, files(task.dataset, splitter.images), files(protocol.dataset, tested)
    )
    splitter, split = given.external_split(splitter, tested)
    lacking = splitter.absent(split.part == TEST)
    return splitter, [split], [f"'{protocol.dataset}' has no image of class '{name}'" for name in lacking]


if __name__ == "__main__":
    run_stage(main)
