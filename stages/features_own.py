"""Store a user's table of embeddings as a model input."""

import numpy as np
import pandas as pd

from histobench.core.files import atomic
from histobench.core.store import features_file
from histobench.inputs.shared.own import in_manifest_order, read_embeddings
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.stage import run_stage
from histobench.tables.columns import listing


def main(params: Params, name: str) -> None:
    results = Results(params.paths.results)
    needed: dict[str, pd.Index] = {}
    for task_name, task in params.tasks.items():
        rows = results.task_images(task_name, task).index
        needed[task.dataset] = rows.union(needed.get(task.dataset, rows))
    manifests = {dataset: results.manifest(dataset) for dataset in needed}
    embeddings = read_embeddings(params.own_features[name], list(manifests.values()))
    for dataset, manifest in manifests.items():
        with atomic(features_file(name, dataset)) as partial:
            np.save(partial, in_manifest_order(embeddings, manifest, needed[dataset]))
    print(f"{name}: {embeddings.values.shape[1]:,} features")
    if embeddings.left_out:
        print(f"Not taken as features: {listing(embeddings.left_out, 20)}")


if __name__ == "__main__":
    run_stage(main)
