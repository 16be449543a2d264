"""Fitting a scikit-learn model on a run's training and validation parts together."""

import time
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyClassifier
from threadpoolctl import ThreadpoolController

from histobench.core.confusion import accuracy, balanced_accuracy
from histobench.core.errors import InputError
from histobench.core.outputs import Outputs
from histobench.methods.shared.estimator import Estimator, Trained, flat
from histobench.training.job import Examples, Fitted, Job

THREADS = ThreadpoolController()


def fit(job: Job) -> Fitted:
    settings = job.settings
    assert isinstance(settings, Estimator)
    parts = [job.examples(name) for name in ("train", "validation") if name in job.parts]
    count = sum(map(len, parts))
    if settings.max_rows and count > settings.max_rows:
        raise InputError(
            f"params.yaml: '{job.model}' would train on {count:,} images, and {settings.kind} takes at most "
            f"{settings.max_rows:,}: its cost grows with their square. Use kind logistic or lda"
        )
    x = flat(np.concatenate([part.features[part.rows] for part in parts]))
    y, units = (np.concatenate([getattr(part, name) for part in parts]) for name in ("targets", "units"))
    began = time.perf_counter()
    with THREADS.limit(limits=job.training.threads):
        has_classes = len(np.unique(y)) > 1
        trained = settings.fit(x, y, units, job.seed) if has_classes else Trained(DummyClassifier().fit(x, y))
    seconds = time.perf_counter() - began
    if not hasattr(trained.classifier, "classes_"):  # a user's class need not keep them
        last = trained.classifier[-1] if hasattr(trained.classifier, "steps") else trained.classifier
        last.classes_ = np.unique(y)

    def classify(examples: Examples) -> Outputs:
        with THREADS.limit(limits=job.training.threads):
            return settings.outputs(trained.classifier, examples.features, examples.rows, job.classes)

    def save(folder: Path) -> None:
        from histobench.methods.shared.saved_estimator import save_estimator  # skops takes seconds to import

        save_estimator(folder, trained.classifier)

    counts = trained.inner_counts
    return Fitted(
        classify,
        save,
        chosen=trained.chosen,
        validation={
            score.__name__: None if counts is None else float(score(counts))
            for score in (accuracy, balanced_accuracy)
        },
        environment={"backend": "scikit-learn", "device": "CPU", "precision": "float64"},
        timing={"compile_seconds": None, "epoch_seconds": None, "fit_seconds": seconds},
    )
