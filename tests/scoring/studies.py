"""A study's stored results, made up without training anything."""

import numpy as np
import pandas as pd

from histobench.core.files import digest, write_json
from histobench.core.formats import FORMAT, MANIFEST_COLUMNS, PREDICTION_COLUMNS, RUN_KEYS, SPLIT_COLUMNS
from histobench.core.stored_csv import write_csv
from histobench.study.results import Results
from tests.helpers import make_params, write_params
from tests.scoring import simulate

MODELS = {
    "model1_ch": {"kind": "residual", "input": "ch", "merge": "add", "learning_rate": 0.001},
    "lda_ch": {"kind": "lda", "input": "ch"},
    "svm_i": {"kind": "svm", "input": "i"},
}
PROTOCOLS = {f"{by}_kfold": {"kind": "kfold", "by": by, "repeats": 1} for by in ("image", "patient")}


def write_study(folder, images=None, rates=None, seeds=3, luck=0, split_seed=0, unit="patient", **sections):
    """`rates` gives a model's true rate by patient, else 0.85. By image it is halfway from that to 1.

    `luck` reseeds the networks alone. An external test set holds the first 300 images, classes reversed.
    """
    images = simulate.cohort([12] * 10, [12] * 20) if images is None else images
    count = simulate.classes_of(images)
    classes = ["benign", "malignant"] if count == 2 else [f"class{k}" for k in range(count)]
    usual = {
        "models": MODELS,
        "protocols": PROTOCOLS,
        "tasks": {"demo": {"dataset": "demo", "classes": classes}},
        "controls": {"run": False},
        "split": {"seed": 0, "folds": 3, "validation": 0.2},
    }
    write_params(folder, **usual | sections)
    params = make_params(**usual | sections)
    results = Results(folder / params.paths.results)
    names = images.assign(
        image=images["image"].map("{:05}.png".format), group="p" + images["group"].astype(str)
    )
    elsewhere = names[:300].assign(label=count - 1 - names["label"], group="x" + names["group"])
    for dataset in params.all_datasets:
        _write_manifest(results, dataset, names if dataset == "demo" else elsewhere, classes, unit)
    splits = {name: _split(names, elsewhere, params, name, split_seed) for name in params.protocols}
    for name, split in splits.items():
        write_csv(results.split_file(name), split[SPLIT_COLUMNS])
    hardness = simulate.case_effects(images, np.random.default_rng(0))
    for number, (model, settings) in enumerate(params.models.items()):
        random, parts = np.random.default_rng([number, luck * settings.seeded]), []
        for name in settings.protocols or splits:
            rate = (rates or {}).get(model, 0.85)
            rate = rate if params.protocols[name].grouped else (1 + rate) / 2
            test = splits[name].query(f"part == 'test' and repeat < {params.repeats(settings, name) or 99}")
            odds = simulate.centre(rate, 1) + hardness[test.index]
            runs = range(seeds if settings.seeded else 1)
            parts += [simulate.answer(test, odds, random, seed) for seed in runs]
        write_model(results, model, pd.concat(parts), settings.seeded, settings=settings)
    return results


def write_model(results, model, predictions, seeded, statuses=(), settings=None):
    outputs = predictions.filter(regex="^(score|margin|probability)").columns
    write_csv(results.predictions_file(model), predictions[[*PREDICTION_COLUMNS, *outputs]].round(6))
    runs = predictions[RUN_KEYS].drop_duplicates().assign(status="ok").to_dict("records")
    for run, status in zip(runs, statuses, strict=False):
        run["status"] = status
    facts = {
        "format": FORMAT,
        "model": model,
        "kind": settings.kind if settings else "lda",
        "family": "networks" if seeded else "estimators",
        "title": settings.title if settings else model,
        "settings": settings.model_dump(mode="json") if settings else {},
        "seeded": seeded,
        "probabilities": seeded,
        "code": "abc",
        "environment": {"device": "cpu", "processor": "Test CPU", "versions": {"numpy": "2.0"}},
        "runs": runs,
    }
    write_json(results.facts_file(model), facts)


def _write_manifest(results, dataset, names, classes, unit):
    label, subtype = np.array(classes)[names["label"]], np.where(names["label"], "DC", "F")
    manifest = names.assign(label=label, subtype=subtype, pixel_hash=names.index)
    write_csv(results.manifest_file(dataset), manifest.reindex(columns=MANIFEST_COLUMNS))
    facts = {
        "format": FORMAT,
        "kind": "folders",
        "images": len(names),
        "counts": manifest["label"].value_counts().to_dict(),
        **dict.fromkeys(("patients", "groups"), names["group"].nunique()),
        "unit": unit,
        "generated": True,
        **dict.fromkeys(("complete", "original_size")),
        **{key: [] for key in ("duplicates", "near_duplicates", "blank")},
        "conflicting_duplicates": 0,
        "hash": digest(names["image"].tolist()),
    }
    write_json(results.dataset_file(dataset), facts)


def _split(names, elsewhere, params, name, split_seed):
    protocol, random, parts = params.protocols[name], np.random.default_rng(split_seed), []
    for task, settings in params.tasks.items():
        own = names[names["magnification"] == settings.magnification] if settings.magnification else names
        place = {"task": task, "protocol": name}
        if protocol.kind == "external":
            parts += [own.assign(**place, part="train"), elsewhere.assign(**place, part="test")]
            continue
        unit = pd.factorize(own["group" if protocol.grouped else "image"])[0]
        kfolds = getattr(protocol, "folds", None) or params.split.folds
        folds = {"kfold": kfolds, "leave_one_group_out": unit.max() + 1}.get(protocol.kind)
        shares = folds or round(1 / getattr(protocol, "test", 0.25))
        for repeat in range(protocol.repeats_for(cheap=True) or getattr(protocol, "repeats", 1)):
            tested_in = (random.permutation(unit.max() + 1) % shares)[unit]
            for fold in range(folds or 1):
                part = np.where(tested_in == fold, "test", "train")
                parts.append(own.assign(**place, repeat=repeat, fold=fold, part=part))
    return pd.concat(parts)
