"""A network's compiled training and inference. They keep no state, so one compilation serves every run."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from histobench.methods.shared.network import Network
from histobench.methods.shared.scaling import Scaling
from histobench.training import backend
from histobench.training.augmentation import warp
from histobench.training.batches import blocks
from histobench.training.job import Examples

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Adam as Keras defines it

PER_IMAGE = ("inputs", "wanted", "weights", "warps")

Block = dict[str, Any]


class State(NamedTuple):
    weights: Any  # all trainable weights, as one vector
    mean: Any  # Adam's two moments
    square: Any
    step: Any
    others: list[Any]  # dropout's seeds, batch normalisation's averages


class Answers(NamedTuple):
    """One row per image."""

    loss: np.ndarray
    evidence: np.ndarray


def initial_state(network: keras.Model) -> State:
    parts = [variable.numpy().ravel() for variable in network.trainable_variables]
    weights = np.concatenate(parts, dtype=np.float32, casting="unsafe")
    others = [variable.numpy() for variable in network.non_trainable_variables]
    return State(weights, np.zeros_like(weights), np.zeros_like(weights), np.zeros((), np.float32), others)


def assign_state(network: keras.Model, state: State) -> None:
    weights = _unpack(network, ops.convert_to_numpy(state.weights), np)
    for variable, value in zip(network.trainable_variables, weights, strict=True):
        variable.assign(value)
    for variable, value in zip(network.non_trainable_variables, state.others, strict=True):
        variable.assign(value)


class Steps:
    def __init__(self, network: keras.Model, settings: Network) -> None:
        self.network, self.settings, self.classes = network, settings, network.output_shape[1]
        self.xla = backend.uses_xla(network)
        self._train = backend.compiled(self._train_batches, self.xla)
        self._infer = backend.compiled(self._infer_batches, self.xla)

    def train(
        self,
        state: State,
        examples: Examples,
        scaling: Scaling,
        rate: float,
        class_weights: np.ndarray,
        warps: np.ndarray | None = None,
    ) -> tuple[State, Answers]:
        """One Adam step per batch, in the order of `examples`."""
        values = {"weights": class_weights[examples.targets].astype(np.float32)}
        values |= {} if warps is None else {"warps": warps}
        # Filling would reach the statistics and penalties that some layers take over a whole batch.
        fill = self.settings.separable or not self.xla
        pace = _tensors({"rate": np.float32(rate), "warmup": np.float32(max(self.settings.warmup, 1))})
        state, outputs = _tensors(state), []
        for block in self._blocks(examples, scaling, values, fill):
            state, output = self._train(state, block | pace)
            outputs.append((output, block["count"]))
        return state, _join(outputs)

    def infer(self, state: State, examples: Examples, scaling: Scaling) -> Answers:
        weights, others = _tensors((state.weights, state.others))
        found = self._blocks(examples, scaling, {}, fill=True)
        return _join([(self._infer(weights, others, block), block["count"]) for block in found])

    def _blocks(
        self, examples: Examples, scaling: Scaling, values: dict[str, np.ndarray], fill: bool
    ) -> Iterator[Block]:
        values = values | {"wanted": np.eye(self.classes, dtype=np.float32)[examples.targets]}
        shared = _tensors({"mean": scaling.mean, "spread": scaling.spread, "limit": scaling.limit})
        for count, block in blocks(examples, self.settings.batch_size, values, fill):
            yield _tensors(block | {"count": np.int32(count)}) | shared

    def _train_batches(self, state: State, block: Block) -> tuple[State, Any]:
        def step(index: Any, carried: tuple[State, Any]) -> tuple[State, Any]:
            state, outputs = carried
            batch = self._batch(block, index)

            def mean_loss(weights: Any) -> tuple[Any, Any]:
                logits, others, penalties = self.network.stateless_call(
                    _unpack(self.network, weights),
                    state.others,
                    batch["inputs"],
                    training=True,
                    return_losses=True,
                )
                each = self.settings.losses(logits, batch["wanted"]) * batch["weights"] * batch["real"]
                penalty = sum(ops.sum(ops.cast(penalty, "float32")) for penalty in penalties)
                return ops.sum(each) / ops.sum(batch["real"]) + penalty, (logits, others)

            slope, (logits, others) = backend.gradient(mean_loss, state.weights)
            rate = block["rate"] * ops.minimum((state.step + 1) / block["warmup"], 1)
            state = _adam(state, slope, rate, others)
            state = state._replace(weights=_constrained(self.network, state.weights))
            return state, self._record(outputs, index, logits, batch["wanted"])

        return self._loop(block, step, (state, self._no_outputs(block)))

    def _infer_batches(self, weights: Any, others: list[Any], block: Block) -> Any:
        trainable = _unpack(self.network, weights)

        def step(index: Any, outputs: Any) -> Any:
            batch = self._batch(block, index)
            logits, _ = self.network.stateless_call(trainable, others, batch["inputs"], training=False)
            return self._record(outputs, index, logits, batch["wanted"])

        return self._loop(block, step, self._no_outputs(block))

    def _loop(self, block: Block, step: Any, start: Any) -> Any:
        batches, size = block["wanted"].shape[:2]
        if batches == 1:
            return step(0, start)
        return ops.fori_loop(0, (block["count"] + size - 1) // size, step, start)

    def _batch(self, block: Block, index: Any) -> Block:
        """With scaled inputs, and `real`: 1 for each image that is not filling."""
        size = block["wanted"].shape[1]
        left = block["count"] - index * size
        length = size if self.xla else ops.minimum(left, size)
        batch = {name: block[name][index][:length] for name in PER_IMAGE if name in block}
        inputs = (ops.cast(batch["inputs"], "float32") - block["mean"]) / block["spread"]
        inputs = ops.clip(inputs, -block["limit"], block["limit"])
        if "warps" in batch:
            inputs = warp(inputs, batch["warps"])
        return batch | {
            "inputs": inputs,
            "real": ops.cast(ops.arange(length, dtype="int32") < left, "float32"),
        }

    def _no_outputs(self, block: Block) -> Any:
        return ops.zeros((*block["wanted"].shape[:2], 1 + self.classes), "float32")

    def _record(self, outputs: Any, index: Any, logits: Any, wanted: Any) -> Any:
        batches, size, width = outputs.shape
        found = [self.settings.losses(logits, wanted)[:, None], self.settings.evidence(logits)]
        filled = ops.concatenate([ops.concatenate(found, axis=1), ops.zeros((size, width), "float32")])
        here = ops.arange(batches, dtype="int32")[:, None, None] == index
        return ops.where(here, ops.reshape(filled[:size], (1, size, width)), outputs)


def _adam(state: State, slope: Any, rate: Any, others: list[Any]) -> State:
    step = state.step + 1
    mean = state.mean + (slope - state.mean) * (1 - BETA_1)
    square = state.square + (slope * slope - state.square) * (1 - BETA_2)
    pace = rate * ops.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
    return State(state.weights - pace * mean / (ops.sqrt(square) + EPSILON), mean, square, step, others)


def _constrained(network: keras.Model, weights: Any) -> Any:
    constraints = [variable.constraint for variable in network.trainable_variables]
    if not any(constraints):
        return weights
    pairs = zip(constraints, _unpack(network, weights), strict=True)
    parts = [constraint(part) if constraint else part for constraint, part in pairs]
    return ops.concatenate([ops.cast(ops.ravel(part), "float32") for part in parts])


def _unpack(network: keras.Model, weights: Any, library: Any = ops) -> list[Any]:
    shapes = [variable.shape for variable in network.trainable_variables]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    parts = library.split(weights, ends[:-1].tolist())
    return [library.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]


def _tensors(arrays: Any) -> Any:
    return keras.tree.map_structure(ops.convert_to_tensor, arrays)


def _join(outputs: list[tuple[Any, Any]]) -> Answers:
    arrays = [(ops.convert_to_numpy(output), int(count)) for output, count in outputs]
    rows = np.concatenate(
        [each.reshape(-1, each.shape[2])[:count] for each, count in arrays], dtype=np.float64
    )
    return Answers(rows[:, 0], rows[:, 1:])
