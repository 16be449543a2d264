"""Fitting one run and predicting its test part. With its method and family, this decides a run."""

import time
from importlib import import_module
from typing import Any

import numpy as np

from histobench.core.outputs import Outputs
from histobench.training.job import Fitted, Job


def fit_and_test(job: Job) -> tuple[Fitted, Outputs, dict[str, Any]]:
    """The model, its answers, and the run's facts. A tuning trial answers for its validation part."""
    unseen = job.examples("test" if "test" in job.parts else "validation")
    fitted: Fitted = import_module(f"histobench.training.{job.settings.family}").fit(job)
    began = time.perf_counter()
    outputs = fitted.classify(unseen)
    timing = fitted.timing | {"inference_seconds_per_image": (time.perf_counter() - began) / len(unseen)}
    # One answer is no collapse where the test part itself has one class.
    collapsed = len(set(outputs.predicted)) == 1 and len(set(unseen.targets)) > 1
    status = "one_class" if collapsed else "ok"
    if fitted.diverged or not np.isfinite(outputs.margins).all():
        status, outputs = "diverged", _undecided_where_lost(outputs)
    facts = {
        "status": status,
        "converged": fitted.converged,
        "parameters": fitted.parameters,
        "input_shape": unseen.features.shape[1:],
        "chosen": fitted.chosen,
        "validation": {name: value and round(float(value), 6) for name, value in fitted.validation.items()},
        "timing": {name: seconds and float(f"{seconds:.4g}") for name, seconds in timing.items()},
    }
    return fitted, outputs, facts


def _undecided_where_lost(outputs: Outputs) -> Outputs:
    lost = ~np.isfinite(outputs.margins).all(axis=1, keepdims=True)
    probabilities = outputs.probabilities
    if probabilities is not None:
        probabilities = np.where(lost, 1 / probabilities.shape[1], probabilities)
    return Outputs(outputs.predicted, np.where(lost, 0, outputs.margins), probabilities)
