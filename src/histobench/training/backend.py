"""The one seam between Keras and its backend: compiling, differentiating and finding the device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import keras
from keras import ops

from histobench.core import machine

JAX = keras.backend.backend() == "jax"
BFLOAT16_CAPABILITY = 8  # NVIDIA's Ampere and later

if JAX:
    import jax
else:
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")  # it takes the different networks of a search for needless retracing

_deterministic = False


def set_determinism(on: bool) -> None:
    global _deterministic
    _deterministic = on
    if on and not JAX:
        tf.config.experimental.enable_op_determinism()


def uses_xla(network: keras.Model) -> bool:
    """XLA compiles once per shape. TensorFlow's is slower than oneDNN on a CPU, never deterministic, and
    lacks some layers.
    """
    supported = all(layer.supports_jit for layer in network._flatten_layers())
    return JAX or (bool(gpu_name()) and not _deterministic and supported)


def compiled(function: Callable[..., Any], xla: bool = False) -> Callable[..., Any]:
    if JAX:
        return jax.jit(function)
    return tf.function(function, jit_compile=xla, autograph=False)


def gradient(function: Callable[[Any], tuple[Any, Any]], weights: Any) -> tuple[Any, Any]:
    """For `function(weights) -> (loss, extras)`: the loss's gradient, and the extras."""
    if JAX:
        return jax.grad(function, has_aux=True)(weights)
    with tf.GradientTape() as tape:
        tape.watch(weights)
        loss, extras = function(weights)
    return tf.convert_to_tensor(tape.gradient(loss, weights)), extras


@contextmanager
def memory_errors() -> Iterator[None]:
    """Raise the backend's lack of memory as Python's."""
    failure = jax.errors.JaxRuntimeError if JAX else tf.errors.ResourceExhaustedError
    try:
        yield
    except failure as error:
        if JAX and "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise MemoryError from error


def gpu_fault() -> str | None:
    """Why no convolution runs on a GPU, if none does."""
    try:
        if not gpu_name():
            return "no GPU found"
        ops.convert_to_numpy(ops.relu(ops.conv(ops.ones((1, 8, 8, 8)), ops.ones((3, 3, 8, 8)))))
    except Exception as error:  # each library below the backend fails in its own way
        return str(error)
    return None


def gpu_name() -> str | None:
    return _gpu()[0]


def has_bfloat16() -> bool:
    name, capability = _gpu()
    return capability >= BFLOAT16_CAPABILITY if name else machine.processor_has_bfloat16()


@cache
def _gpu() -> tuple[str | None, float]:
    if JAX:
        device = jax.devices()[0]
        return (
            (device.device_kind, float(device.compute_capability)) if device.platform == "gpu" else (None, 0)
        )
    for device in tf.config.list_physical_devices("GPU"):
        details = tf.config.experimental.get_device_details(device)
        return details.get("device_name", "GPU"), details.get("compute_capability", (0,))[0]
    return None, 0
