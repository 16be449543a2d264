"""A network's compiled training and inference. They keep no state, so one compilation serves every run."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from histobench.methods.shared.network import Network
from histobench.methods.shared.networks import log_odds, losses
from histobench.methods.shared.scaling import Scaling
from histobench.training import backend
from histobench.training.augmentation import warp
from histobench.training.jobs import Examples

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Adam as Keras defines it
BYTES_PER_CALL = 2**24  # a call loops over as many batches as fit in this
BATCHES_PER_CALL = 64


class State(NamedTuple):
    weights: Any  # all trainable weights, as one vector
    mean: Any  # Adam's two moments
    square: Any
    step: Any
    others: list[Any]  # dropout's seeds, batch normalisation's averages


class Outputs(NamedTuple):
    """One value per image."""

    loss: np.ndarray
    log_odds: np.ndarray


def initial_state(network: keras.Model) -> State:
    weights = np.concatenate([variable.numpy().ravel() for variable in network.trainable_variables])
    others = [variable.numpy() for variable in network.non_trainable_variables]
    return State(weights, np.zeros_like(weights), np.zeros_like(weights), np.zeros((), np.float32), others)


def assign_state(network: keras.Model, state: State) -> None:
    for variable, value in zip(network.trainable_variables, _unpack(network, state.weights), strict=True):
        variable.assign(value)
    for variable, value in zip(network.non_trainable_variables, state.others, strict=True):
        variable.assign(value)


class Steps:
    def __init__(self, network: keras.Model, settings: Network) -> None:
        self.network, self.settings = network, settings
        self._train = backend.compiled(self._train_batches)
        self._infer = backend.compiled(self._infer_batches)

    def train(
        self, state: State, examples: Examples, scaling: Scaling, warps: np.ndarray | None, rate: float
    ) -> tuple[State, Outputs]:
        """One Adam step per batch, in the order of `examples`."""
        outputs = []
        for call in self._calls(examples, scaling, warps):
            state, output = self._train(_tensors(state), call, _tensors(np.float32(rate)))
            outputs.append(output)
        return state, _join(outputs, len(examples))

    def infer(self, state: State, examples: Examples, scaling: Scaling) -> Outputs:
        weights, others = _tensors((state.weights, state.others))
        outputs = [self._infer(weights, others, call) for call in self._calls(examples, scaling, None)]
        return _join(outputs, len(examples))

    def _calls(self, examples: Examples, scaling: Scaling, warps: np.ndarray | None) -> Iterator[Any]:
        """The examples in blocks of one shape, whatever their number. No examples give one empty block."""
        size = self.settings.batch_size
        batch_bytes = size * examples.features[0].nbytes
        batches = min(max(BYTES_PER_CALL // batch_bytes, 1), BATCHES_PER_CALL)
        for start in range(0, max(len(examples), 1), batches * size):
            places = np.arange(start, min(start + batches * size, len(examples)))
            # A short last batch is filled with its own images, which then count for nothing.
            short = len(places) % size
            filled = np.append(places, np.resize(places[len(places) - short :], -short % size))

            def block(values: np.ndarray, batches: int = batches) -> np.ndarray:
                whole = np.zeros((batches * size, *values.shape[1:]), values.dtype)
                whole[: len(values)] = values
                return whole.reshape(batches, size, *values.shape[1:])

            call = {
                "inputs": block(examples.features[examples.rows[filled]]),
                "targets": block(examples.targets[filled].astype(np.float32)),
                "count": np.int32(len(places)),
                "mean": scaling.mean,
                "spread": scaling.spread,
                "limit": scaling.limit,
            }
            yield _tensors(call if warps is None else call | {"warps": block(warps[filled])})

    def _train_batches(self, state: State, call: dict[str, Any], rate: Any) -> tuple[State, Any]:
        def step(index: Any, carried: tuple[State, Any]) -> tuple[State, Any]:
            state, outputs = carried
            inputs, targets, real = self._batch(call, index)

            def mean_loss(weights: Any) -> tuple[Any, Any]:
                logits, others, penalties = self.network.stateless_call(
                    _unpack(self.network, weights), state.others, inputs, training=True, return_losses=True
                )
                each = losses(logits, targets, self.settings)
                return ops.sum(each * real) / ops.sum(real) + sum(penalties), (logits, others)

            slope, (logits, others) = backend.gradient(mean_loss, state.weights)
            return _adam(state, slope, rate, others), self._record(outputs, index, logits, targets)

        return self._loop(call, step, (state, self._no_outputs(call)))

    def _infer_batches(self, weights: Any, others: list[Any], call: dict[str, Any]) -> Any:
        trainable = _unpack(self.network, weights)

        def step(index: Any, outputs: Any) -> Any:
            inputs, targets, _ = self._batch(call, index)
            logits, _ = self.network.stateless_call(trainable, others, inputs, training=False)
            return self._record(outputs, index, logits, targets)

        return self._loop(call, step, self._no_outputs(call))

    def _loop(self, call: dict[str, Any], step: Any, start: Any) -> Any:
        size = self.settings.batch_size
        return ops.fori_loop(0, (call["count"] + size - 1) // size, step, start)

    def _batch(self, call: dict[str, Any], index: Any) -> tuple[Any, Any, Any]:
        """Scaled inputs, targets, and 1 for each image that is not filling."""
        size = self.settings.batch_size
        left = call["count"] - index * size
        length = size if backend.uses_xla() else ops.minimum(left, size)
        inputs = (ops.cast(call["inputs"][index][:length], "float32") - call["mean"]) / call["spread"]
        inputs = ops.clip(inputs, -call["limit"], call["limit"])
        if "warps" in call:
            inputs = warp(inputs, call["warps"][index][:length])
        real = ops.cast(ops.arange(length, dtype="int32") < left, "float32")
        return inputs, call["targets"][index][:length], real

    def _no_outputs(self, call: dict[str, Any]) -> Any:
        return ops.zeros((*call["targets"].shape, 2), "float32")

    def _record(self, outputs: Any, index: Any, logits: Any, targets: Any) -> Any:
        found = ops.stack([losses(logits, targets, self.settings), log_odds(logits, self.settings)], axis=-1)
        size = self.settings.batch_size
        found = ops.reshape(ops.concatenate([found, ops.zeros((size, 2), "float32")])[:size], (1, size, 2))
        here = ops.arange(outputs.shape[0], dtype="int32")[:, None, None] == index
        return ops.where(here, found, outputs)


def _adam(state: State, slope: Any, rate: Any, others: list[Any]) -> State:
    step = state.step + 1
    mean = state.mean + (slope - state.mean) * (1 - BETA_1)
    square = state.square + (slope * slope - state.square) * (1 - BETA_2)
    pace = rate * ops.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
    return State(state.weights - pace * mean / (ops.sqrt(square) + EPSILON), mean, square, step, others)


def _unpack(network: keras.Model, weights: Any) -> list[Any]:
    shapes = [variable.shape for variable in network.trainable_variables]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    parts = ops.split(weights, ends[:-1].tolist())
    return [ops.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]


def _tensors(arrays: Any) -> Any:
    return keras.tree.map_structure(ops.convert_to_tensor, arrays)


def _join(outputs: list[Any], count: int) -> Outputs:
    rows = np.concatenate([ops.convert_to_numpy(output).reshape(-1, 2) for output in outputs])
    return Outputs(*rows[:count].astype(np.float64).T)
