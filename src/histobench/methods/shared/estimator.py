"""The settings of every scikit-learn model."""

from histobench.methods.shared.settings import Method


class Estimator(Method):
    family = "estimators"
    seeded = False
    cheap = True
