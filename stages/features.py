"""Compute the model inputs of every data set."""

from histobench.core import machine
from histobench.core.store import features_file
from histobench.datasets.sources.places import dataset_folder
from histobench.inputs.shared.extraction import write_inputs
from histobench.study.params import INPUTS, Params
from histobench.study.results import Results
from histobench.study.stage import run_stage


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
