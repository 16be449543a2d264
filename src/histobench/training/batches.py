"""Examples as blocks of batches, so that one compiled shape serves parts of any size."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from keras import ops

from histobench.training import backend
from histobench.training.job import Examples

BYTES_PER_BLOCK = 2**24
BATCHES_PER_BLOCK = 64
DEVICE_BYTES = 2**31  # a larger part is sent block by block
DEVICE_ROWS = 256  # a part is filled up to a multiple, so that most folds share a compiled shape

_take = backend.compiled(lambda features, rows: ops.take(features, rows, axis=0))


def on_device(examples: Examples) -> Examples:
    """The same examples, with their inputs in the device's memory if they fit."""
    if len(examples) * examples.features[0].nbytes > DEVICE_BYTES:
        return examples
    rows = np.resize(examples.rows, len(examples) + -len(examples) % DEVICE_ROWS)
    features = ops.convert_to_tensor(examples.features[rows])
    return replace(examples, features=features, rows=np.arange(len(examples)))


def blocks(
    examples: Examples, size: int, values: dict[str, np.ndarray], fill: bool
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each block's count of examples, and its `inputs` and `values` as (batches, size, ...).

    A short last batch is filled with its own images. Without `fill` it is a block of its own shape.
    """
    features = examples.features
    item_bytes = np.dtype(getattr(features.dtype, "name", features.dtype)).itemsize
    batch_bytes = size * item_bytes * int(np.prod(features.shape[1:]))
    batches = min(max(BYTES_PER_BLOCK // batch_bytes, 1), BATCHES_PER_BLOCK)
    end = len(examples) - (0 if fill else len(examples) % size)
    spans = [
        (start, min(start + batches * size, end), (batches, size)) for start in range(0, end, batches * size)
    ]
    if end < len(examples):
        spans.append((end, len(examples), (1, len(examples) - end)))
    for start, stop, shape in spans:
        last_batch = np.arange(stop - 1 - (stop - 1 - start) % size, stop)
        filling = np.resize(last_batch, shape[0] * shape[1] - (stop - start))
        places = np.append(np.arange(start, stop), filling).reshape(shape)
        rows = examples.rows[places]
        inputs = features[rows] if isinstance(features, np.ndarray) else _take(features, rows)
        yield stop - start, {"inputs": inputs} | {name: each[places] for name, each in values.items()}
