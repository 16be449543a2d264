"""What DVC leaves behind when a model, protocol or data set is removed or renamed."""

from pathlib import Path

from histobench.core.store import MODELS
from histobench.study.params import Params
from histobench.study.results import Results


def leftovers(params: Params) -> list[Path]:
    """Files in the outputs' places that these params neither make nor name."""
    results = Results(params.paths.results)
    found = {card.parents[3] for card in MODELS.glob("*/*/*/*/model.json")}
    found |= {facts.parent for facts in results.folder.glob("runs/*/facts.json")}
    for pattern in (
        "predictions/*.csv",
        "splits/*.csv",
        "manifests/*.csv",
        "manifests/*.json",
        "tuning/*.csv",
    ):
        found.update(results.folder.glob(pattern))
    used = [
        *(MODELS / model for model in params.trained_models),
        *map(results.predictions_file, params.model_names),
        *(results.facts_file(model).parent for model in params.model_names),
        *map(results.split_file, params.protocol_names),
        *map(results.manifest_file, params.all_datasets),
        *map(results.dataset_file, params.all_datasets),
        *map(results.trials_file, params.tuning),
        *params.own_predictions.values(),
        *params.own_features.values(),
        *(file for name, dataset in params.used_inputs for file in params.input(name, dataset).files),
        *(dataset.table for dataset in params.listed_datasets.values() if dataset.table),
        *(folds.path for folds in params.published_folds.values()),
    ]
    kept = {path.resolve() for path in used}
    return sorted(path for path in found if path.resolve() not in kept)
