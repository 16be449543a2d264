"""These tests import Keras. `make test` runs them once on each backend."""

from histobench.study.training_params import Training
from histobench.training.runtime import start_keras

start_keras(Training(seed=0, seeds=1))
