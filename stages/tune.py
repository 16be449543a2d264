"""Search one network's settings on each split's training and validation parts."""

from histobench.core.stored_csv import write_csv
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage
from histobench.training.tuning import tune


def main(params: Params, model: str) -> None:
    write_csv(Results(params.paths.results).trials_file(model), tune(params, model).round(6))


if __name__ == "__main__":
    run_stage(main)
