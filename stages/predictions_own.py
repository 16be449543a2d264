"""Store a user's table of predictions as one more model of the study."""

import os

import pandas as pd

from histobench.core.files import file_digest, write_json
from histobench.core.formats import HISTORY_COLUMNS
from histobench.core.stored_csv import write_csv
from histobench.foreign.predictions.study import study_facts, study_predictions
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    notes: list[str] = []
    table = params.own_predictions[name]
    predictions, probabilities = study_predictions(params, table, notes)
    results = Results(params.paths.results)
    write_csv(results.predictions_file(name), predictions)
    write_csv(results.history_file(name), pd.DataFrame(columns=HISTORY_COLUMNS))
    reads = {os.path.relpath(table): file_digest(table)}
    write_json(results.facts_file(name), study_facts(name, predictions, probabilities) | {"reads": reads})
    print(f"{name}: {len(predictions):,} predictions", *notes, sep="\n")


if __name__ == "__main__":
    run_stage(main)
