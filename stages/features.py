"""Compute the inputs that the models use."""

import pandas as pd

from histobench.core import machine
from histobench.core.store import features_file
from histobench.datasets.sources.places import dataset_folder
from histobench.inputs.shared.image_set import ImageSet
from histobench.inputs.shared.stored import keep_only, refresh
from histobench.study.params import Params
from histobench.study.results import Results, task_rows
from histobench.study.stage import run_stage


def main(params: Params) -> None:
    results = Results(params.paths.results)
    workers = min(params.compute.workers or machine.cores(), machine.cores())
    used = params.used_inputs
    keep_only([features_file(name, dataset) for name, dataset in used])
    manifests = {dataset: results.manifest(dataset) for dataset in dict.fromkeys(pair[1] for pair in used)}
    for dataset, manifest in manifests.items():
        folder = dataset_folder(params.all_datasets[dataset])
        files = [folder / path for path in manifest["path"]]
        needed = needed_rows(params, dataset, manifest)
        bit_depth = results.dataset(dataset)["bit_depth"]
        images = ImageSet(files, bit_depth, manifest, needed, list(manifests.values()))
        inputs = {features_file(name, of): params.input(name, of) for name, of in used if of == dataset}
        computed = [file.parent.name for file in refresh(inputs, images, workers)]
        print(f"{dataset}: computed {', '.join(computed)}" if computed else f"{dataset}: up to date")


def needed_rows(params: Params, dataset: str, manifest: pd.DataFrame) -> pd.Index:
    """Those that some task trains or tests on."""
    rows = manifest.index[:0]
    for name, task in params.tasks.items():
        if dataset in {task.dataset, *(params.test_dataset(name, each) for each in params.protocol_names)}:
            rows = rows.union(task_rows(task, manifest, dataset != task.dataset).index)
    return rows


if __name__ == "__main__":
    run_stage(main)
