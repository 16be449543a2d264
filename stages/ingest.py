"""Write a data set's manifest."""

from histobench.core.files import write_csv, write_json
from histobench.core.params import Params
from histobench.core.results import Results
from histobench.core.stage import run_stage
from histobench.data.manifest import ingest, summary


def main(params: Params, name: str) -> None:
    manifest, facts = ingest(params.all_datasets[name])
    results = Results(params.paths.results)
    write_csv(results.manifest_file(name), manifest)
    write_json(results.dataset_file(name), facts)
    print(summary(name, facts))


if __name__ == "__main__":
    run_stage(main)
