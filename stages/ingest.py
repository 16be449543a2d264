"""Write a data set's manifest."""

from histobench.core.files import write_json
from histobench.core.stored_csv import write_csv
from histobench.datasets.manifest import ingest, summary
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    manifest, facts = ingest(params.all_datasets[name])
    results = Results(params.paths.results)
    write_csv(results.manifest_file(name), manifest)
    write_json(results.dataset_file(name), facts)
    print(summary(name, facts))


if __name__ == "__main__":
    run_stage(main)
