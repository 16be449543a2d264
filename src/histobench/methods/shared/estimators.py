"""Every scikit-learn model behind one contract: flat raw inputs in, a class and a score out."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline

from histobench.core.errors import InputError
from histobench.core.files import atomic
from histobench.methods.shared.own import call_builder
from histobench.methods.shared.settings import OwnSklearn

ESTIMATOR = "model.skops"


def flat(inputs: np.ndarray) -> np.ndarray:
    return inputs.reshape(len(inputs), -1).astype(np.float64)


def fit_own(settings: OwnSklearn, x: np.ndarray, y: np.ndarray, seed: int) -> Any:
    estimator = call_builder(settings)
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise InputError(
            f"{settings.file}: {settings.function} returns {type(estimator).__name__}, "
            "not a scikit-learn classifier"
        )
    states = [key for key in estimator.get_params() if key.rpartition("__")[2] == "random_state"]
    np.random.seed(seed)
    return estimator.set_params(**dict.fromkeys(states, seed)).fit(x, y)


def gives_probabilities(estimator: Any) -> bool:
    """Not LDA: on this many features they round to 0 or 1, and the ties would lower its AUC."""
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return hasattr(last, "predict_proba") and not isinstance(last, LinearDiscriminantAnalysis)


def classify(estimator: Any, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Predicted classes and scores: probabilities where the estimator has them, else its margins."""
    predicted = estimator.predict(x)
    if gives_probabilities(estimator):
        return predicted, estimator.predict_proba(x)[:, 1]
    return predicted, estimator.decision_function(x) if hasattr(estimator, "decision_function") else predicted


def save_estimator(folder: Path, estimator: Any) -> None:
    import skops.io

    with atomic(folder / ESTIMATOR) as partial:
        skops.io.dump(estimator, partial)


def load_estimator(folder: Path) -> Any:
    """Load the types that skops trusts and scikit-learn's own, and refuse any other."""
    import skops.io

    path = folder / ESTIMATOR
    unlisted = skops.io.get_untrusted_types(file=path)
    if foreign := [name for name in unlisted if not name.startswith("sklearn.")]:
        raise InputError(
            f"{path}: holds {', '.join(foreign)}, and histobench loads only scikit-learn's types. One "
            "from an installed package that you trust loads with skops.io.load(file, trusted=[...])"
        )
    return skops.io.load(path, trusted=unlisted)
