"""Write one protocol's splits of every task."""

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.stored_csv import write_csv
from histobench.datasets.splitting.published import overlap, published_splits, read_folds
from histobench.datasets.splitting.splits import Splitter, summary
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    results = Results(params.paths.results)
    published = params.published_folds.get(name)
    folds = read_folds(published.path) if published else {}
    tables = []
    for task_name, task in params.tasks.items():
        dataset = results.dataset(task.dataset)
        if published and dataset["kind"] != "breakhis":
            continue
        splitter = Splitter(
            task_name, name, results.task_images(task_name, task), params.split, dataset["unit"]
        )
        if published:
            splits = published_splits(splitter, folds, published.path)
            print(summary(splitter, splits), *(overlap(splitter, split) for split in splits), sep="\n")
        else:
            splits = splitter.draw(params.protocols[name])
            print(summary(splitter, splits))
        tables.append(splitter.table(splits))
    if not tables:
        raise InputError(f"params.yaml: published_folds.{name} are BreakHis's, and no task uses BreakHis")
    write_csv(results.split_file(name), pd.concat(tables))


if __name__ == "__main__":
    run_stage(main)
