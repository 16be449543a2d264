"""Compute the model inputs of every data set."""

from histobench.core import machine
from histobench.core.params import INPUTS, Params
from histobench.core.results import Results
from histobench.core.stage import run_stage
from histobench.core.store import features_file
from histobench.data.sources import dataset_folder
from histobench.features.extraction import write_inputs


def main(params: Params) -> None:
    results = Results(params.paths.results)
    workers = min(params.compute.workers or machine.cores(), machine.cores())
    for name, dataset in params.all_datasets.items():
        folder = dataset_folder(dataset)
        images = [folder / path for path in results.manifest(name)["path"]]
        files = {input_name: features_file(input_name, name) for input_name in INPUTS}
        write_inputs(images, files, params.features, dataset.image_size, workers)


if __name__ == "__main__":
    run_stage(main)
