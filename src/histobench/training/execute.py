"""The one function that executes a run, wherever it is called."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.files import write_json
from histobench.methods.shared.network import Network
from histobench.methods.shared.own import blame
from histobench.methods.shared.settings import Lda, OwnKeras, OwnSklearn, Svm
from histobench.scoring.metrics import confusion, count_metrics
from histobench.training.jobs import Examples, Job, code, versions
from histobench.training.runtime import start_keras

# Seeds and thread counts belong to the process, so a worker with several threads takes one run at a time.
ONE_RUN = threading.RLock()


@dataclass(frozen=True)
class Fitted:
    classify: Callable[[Examples], tuple[np.ndarray, np.ndarray]]  # predicted classes, and scores
    save: Callable[[], None]
    probabilities: bool
    chosen: dict[str, Any]
    environment: dict[str, Any]
    timing: dict[str, float | None]
    parameters: int | None = None
    diverged: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)


def execute(job: Job) -> None:
    """Train, predict the test part if there is one, and store the outcome."""
    if job.code != code(job.settings):
        raise InputError(
            f"the code of {job.model} changed during the stage, or a cluster's worker has other code. "
            "Restart such workers, and run it again"
        )
    with ONE_RUN:
        if job.done:
            return
        job.outcome_file.unlink(missing_ok=True)  # of a run that kept no weights
        if isinstance(job.settings, Network):
            gc.collect()  # an earlier run's network is a cycle, and holds its weights on the device
        try:
            fit = _fit_network if isinstance(job.settings, Network) else _fit_estimator
            fitted = fit(job)
            outcome = _assess(job, fitted)
        except (InputError, OSError):
            raise
        except Exception as error:
            if _is_out_of_memory(job, error):
                raise InputError(
                    f"{job.model}, {job.run.name}: out of memory. Lower its batch_size or compute.workers, "
                    "or set training.precision to bfloat16. Finished runs are kept"
                ) from None
            if isinstance(job.settings, OwnKeras | OwnSklearn):
                raise blame(job.settings, error) from None
            raise
        if job.keep_weights:
            fitted.save()
        write_json(job.outcome_file, outcome)
        (job.folder / "checkpoint.npz").unlink(missing_ok=True)


def _fit_network(job: Job) -> Fitted:
    environment = start_keras(job.training)
    from histobench.methods.shared.networks import count_parameters
    from histobench.methods.shared.saved_network import save_network
    from histobench.training.trainer import train_network

    assert isinstance(job.settings, Network)
    train, validation = job.examples("train"), job.examples("validation")
    trained = train_network(job.settings, train, validation, job.seed, job.folder / "checkpoint.npz")
    seconds = trained.progress.epoch_seconds

    def classify(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        log_odds = trained.log_odds(examples)
        return log_odds > 0, expit(log_odds)

    return Fitted(
        classify,
        lambda: save_network(job.model_folder, trained.network, trained.scaling),
        probabilities=True,
        chosen={"epoch": trained.progress.kept_epoch},
        environment=environment,
        timing={
            "compile_seconds": trained.compile_seconds,
            "epoch_seconds": float(np.median(seconds)),
            "fit_seconds": sum(seconds),
        },
        parameters=count_parameters(trained.network),
        diverged=trained.diverged,
        history=trained.progress.history,
    )


def _fit_estimator(job: Job) -> Fitted:
    from histobench.methods.shared import estimators
    from histobench.methods.shared.classical import fit_classical

    def table(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        return estimators.flat(examples.features[examples.rows]), examples.targets

    threadpool_limits(job.training.threads)
    train = table(job.examples("train"))
    began = time.perf_counter()
    if isinstance(job.settings, Lda | Svm):
        estimator, chosen = fit_classical(job.settings, *train, *table(job.examples("validation")))
    else:
        assert isinstance(job.settings, OwnSklearn)
        estimator, chosen = estimators.fit_own(job.settings, *train, job.seed), {}
    return Fitted(
        lambda examples: estimators.classify(estimator, table(examples)[0]),
        lambda: estimators.save_estimator(job.model_folder, estimator),
        probabilities=estimators.gives_probabilities(estimator),
        chosen=chosen,
        environment={"backend": "scikit-learn", "device": "CPU", "precision": "float64"},
        timing={"compile_seconds": None, "epoch_seconds": None, "fit_seconds": time.perf_counter() - began},
    )


def _assess(job: Job, fitted: Fitted) -> dict[str, Any]:
    validation = job.examples("validation")
    began = time.perf_counter()
    predicted, score = fitted.classify(validation)
    per_image = (time.perf_counter() - began) / len(validation)
    metrics = count_metrics(confusion(validation.targets, predicted))
    if "test" in job.parts:  # a tuning trial has none
        predicted, score = fitted.classify(job.examples("test"))
    status = "ok" if len(set(predicted)) > 1 else "one_class"
    if fitted.diverged or not np.isfinite(score).all():
        status = "diverged"
    undecided = 0.5 if fitted.probabilities else 0.0
    training = job.training.model_dump(include={"deterministic", "threads"})
    return {
        "facts": {
            "status": status,
            "parameters": fitted.parameters,
            "input_shape": validation.features.shape[1:],
            "chosen": fitted.chosen,
            "validation": {
                name: None if np.isnan(metrics[name]) else round(float(metrics[name]), 6)
                for name in ("accuracy", "balanced_accuracy")
            },
            "timing": {
                name: seconds and float(f"{seconds:.4g}")
                for name, seconds in (fitted.timing | {"inference_seconds_per_image": per_image}).items()
            },
        },
        "probabilities": fitted.probabilities,
        "environment": fitted.environment
        | training
        | {"processor": machine.processor(), "versions": versions()},
        "history": fitted.history,
        "predicted": predicted.astype(int).tolist(),
        "score": np.where(np.isfinite(score), score, undecided).tolist(),
    }


def _is_out_of_memory(job: Job, error: Exception) -> bool:
    if isinstance(error, MemoryError):
        return True
    if not isinstance(job.settings, Network):
        return False
    from histobench.training import backend

    return backend.is_out_of_memory(error)
