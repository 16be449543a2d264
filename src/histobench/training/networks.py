"""The family of Keras networks."""

import gc

import numpy as np

from histobench.core.outputs import Outputs
from histobench.methods.shared.network import Network
from histobench.training.job import Fitted, Job
from histobench.training.runtime import start_keras
from histobench.training.stopping import best_scores


def fit(job: Job) -> Fitted:
    environment = start_keras(job.training, job.compute.device)
    from histobench.methods.shared.building import count_parameters
    from histobench.methods.shared.saved_network import save_network
    from histobench.training import backend
    from histobench.training.trainer import train_network

    assert isinstance(job.settings, Network)
    gc.collect()  # an earlier run's network is a cycle, and holds its weights on the device
    parts = job.examples("train"), job.examples("validation")
    with backend.memory_errors():
        trained = train_network(job.settings, *parts, job.classes, job.seed, job.is_picture, job.checkpoint)
    history, seconds = trained.progress.history, trained.progress.epoch_seconds
    kept = best_scores(history) if history else None
    return Fitted(
        classify=lambda examples: Outputs.of_logits(trained.evidence(examples)),
        save=lambda folder: save_network(folder, trained.network, trained.scaling),
        chosen={"epoch": trained.progress.kept_epoch},
        validation={
            "accuracy": kept["accuracy"] if kept else None,
            "balanced_accuracy": kept["balanced_accuracy"] if kept else None,
        },
        environment=environment,
        timing={
            "compile_seconds": trained.compile_seconds,
            "epoch_seconds": float(np.median(seconds)),
            "fit_seconds": sum(seconds),
        },
        parameters=count_parameters(trained.network),
        diverged=trained.diverged,
        converged=trained.converged,
        history=list(map(dict, history)),
    )
