"""A model's runs with stock Keras, one after another. In a study's folder: MODEL PRECISION."""

import sys

import keras
import numpy as np

from histobench.methods.shared.building import build_network
from histobench.methods.shared.scaling import fit_scaling
from histobench.study.params_file import load_params
from histobench.training.jobs import plan_jobs

LOSSES = {"cnet": keras.losses.BinaryCrossentropy, "residual": keras.losses.CategoricalCrossentropy}


def run(job):
    settings, train = job.settings, job.examples("train")
    scaling = fit_scaling(train.features, train.rows, job.is_picture)
    x, y = {}, {}
    for part in job.parts:
        examples = job.examples(part)
        x[part] = (examples.features[examples.rows] - scaling.mean) / scaling.spread
        y[part] = np.eye(2, dtype="float32")[examples.targets]
    network = build_network(settings, train.features.shape[1:], job.classes, job.seed)
    network.compile(keras.optimizers.Adam(settings.learning_rate), LOSSES[settings.kind](from_logits=True))
    network.fit(
        x["train"],
        y["train"],
        settings.batch_size,
        settings.epochs,
        validation_data=(x["validation"], y["validation"]),
        callbacks=[keras.callbacks.EarlyStopping(patience=settings.epochs, restore_best_weights=True)],
        verbose=0,
    )
    return network.predict(x["test"], settings.batch_size, verbose=0)


if __name__ == "__main__":
    model, precision = sys.argv[1:]
    keras.config.set_dtype_policy(precision)
    print(sum(len(run(job)) for job in plan_jobs(load_params(), model)), "predictions")
