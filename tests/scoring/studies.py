"""A study's stored results, made up without training anything."""

import numpy as np
import pandas as pd

from histobench.core.files import digest, write_json
from histobench.core.formats import MANIFEST_COLUMNS, PREDICTION_COLUMNS, RUN_KEYS, SPLIT_COLUMNS
from histobench.core.stored_csv import write_csv
from histobench.study.results import Results
from tests.helpers import make_params, write_params
from tests.scoring import simulate

MODELS = {
    "model1_ch": {"kind": "residual", "input": "ch", "merge": "add", "learning_rate": 0.001},
    "lda_ch": {"kind": "lda", "input": "ch"},
    "svm_i": {"kind": "svm", "input": "i"},
}


def write_study(folder, images=None, rates=None, seeds=3, luck=0, split_seed=0, unit="patient", **sections):
    """`rates` gives a model's true rate by patient, else 0.85. By image it is halfway from that to 1.

    `luck` reseeds the networks alone.
    """
    sections = {"models": MODELS} | sections
    write_params(folder, **sections)
    params = make_params(**sections)
    results = Results(folder / params.paths.results)
    images = simulate.cohort([12] * 10, [12] * 20) if images is None else images
    names = images.assign(
        image=images["image"].map("{:05}.png".format), group="p" + images["group"].astype(str)
    )
    _write_manifest(results, names, unit)
    splits = {name: _split(names, params, name, split_seed) for name in params.protocols}
    for name, split in splits.items():
        write_csv(results.split_file(name), split[SPLIT_COLUMNS])
    hardness = simulate.case_effects(images, np.random.default_rng(0))
    for number, (model, settings) in enumerate(params.models.items()):
        seeded = settings.kind in ("residual", "cnet")
        random = np.random.default_rng([number, luck * seeded])
        parts = []
        for name in settings.protocols or splits:
            rate = (rates or {}).get(model, 0.85)
            rate = (1 + rate) / 2 if params.protocols[name].by == "image" else rate
            test = splits[name].query("part == 'test'")
            odds = simulate.centre(rate, 1) + hardness[test.index]
            parts += [simulate.answer(test, odds, random, seed) for seed in range(seeds if seeded else 1)]
        write_model(results, model, pd.concat(parts), seeded)
    return results


def write_model(results, model, predictions, seeded, statuses=()):
    write_csv(results.predictions_file(model), predictions[PREDICTION_COLUMNS].round(6))
    runs = predictions[RUN_KEYS].drop_duplicates().assign(status="ok").to_dict("records")
    for run, status in zip(runs, statuses, strict=False):
        run["status"] = status
    environment = {"device": "cpu", "processor": "Test CPU", "versions": {"numpy": "2.0"}}
    facts = {
        "seeded": seeded,
        "probabilities": seeded,
        "code": "abc",
        "environment": environment,
        "runs": runs,
    }
    write_json(results.facts_file(model), {"format": 1, "model": model, "kind": "lda", **facts})


def _write_manifest(results, names, unit):
    label = np.where(names["label"], "malignant", "benign")
    manifest = names.assign(label=label, subtype=np.where(names["label"], "DC", "F"), pixel_hash=names.index)
    write_csv(results.manifest_file("demo"), manifest.reindex(columns=MANIFEST_COLUMNS))
    facts = {
        "format": 1,
        "unit": unit,
        "duplicates": [],
        "conflicting_duplicates": 0,
        "hash": digest(names["image"].tolist()),
    }
    write_json(results.dataset_file("demo"), facts)


def _split(names, params, name, split_seed):
    protocol, random, parts = params.protocols[name], np.random.default_rng(split_seed), []
    folds = params.split.folds if protocol.kind == "kfold" else round(1 / protocol.test)
    for task, settings in params.tasks.items():
        own = names[names["magnification"] == settings.magnification] if settings.magnification else names
        unit = pd.factorize(own["image" if protocol.by == "image" else "group"])[0]
        for repeat in range(protocol.repeats):
            tested_in = (random.permutation(unit.max() + 1) % folds)[unit]
            for fold in range(folds if protocol.kind == "kfold" else 1):
                part = np.where(tested_in == fold, "test", "train")
                parts.append(own.assign(task=task, protocol=name, repeat=repeat, fold=fold, part=part))
    return pd.concat(parts)
