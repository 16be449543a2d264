"""The scikit-learn classifier that a function in the user's file returns."""

from typing import Any

import numpy as np

from histobench.core.errors import InputError
from histobench.methods.shared.estimator import Estimator, Trained
from histobench.methods.shared.own import call_builder
from histobench.methods.shared.settings import OwnFile


class Settings(Estimator, OwnFile):
    seeded = True
    cheap = False  # its cost is unknown

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self._classifier(), "predict_proba")

    def fit(self, x: np.ndarray, y: np.ndarray, units: np.ndarray, seed: int) -> Trained:
        classifier = self._classifier()
        # An SVM's shape changes no prediction, but with "ovo" its margins are of pairs, not classes.
        ours = {"random_state": seed, "decision_function_shape": "ovr"}
        names = {key: key.rpartition("__")[2] for key in classifier.get_params()}
        np.random.seed(seed)
        classifier.set_params(**{key: ours[name] for key, name in names.items() if name in ours}).fit(x, y)
        return Trained(classifier)

    def _classifier(self) -> Any:
        from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier

        built = call_builder(self)
        if not (
            isinstance(built, BaseEstimator) and (isinstance(built, ClassifierMixin) or is_classifier(built))
        ):
            raise InputError(
                f"{self.file}: {self.function} returns {type(built).__name__}, not a scikit-learn classifier"
            )
        return built
