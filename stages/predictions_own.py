"""Store a user's table of predictions as one more model of the study."""

import pandas as pd

from histobench.core.files import write_json
from histobench.core.formats import HISTORY_COLUMNS
from histobench.core.stored_csv import write_csv
from histobench.foreign.predictions.study import study_facts, study_predictions
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage


def main(params: Params, name: str) -> None:
    notes: list[str] = []
    predictions, probabilities = study_predictions(params, params.own_predictions[name], notes)
    results = Results(params.paths.results)
    write_csv(results.predictions_file(name), predictions)
    write_csv(results.history_file(name), pd.DataFrame(columns=HISTORY_COLUMNS))
    write_json(results.facts_file(name), study_facts(name, predictions, probabilities))
    print(f"{name}: {len(predictions):,} predictions", *notes, sep="\n")


if __name__ == "__main__":
    run_stage(main)
