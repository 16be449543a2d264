"""The one seam between Keras and its backend: compiling, differentiating and finding the device."""

from collections.abc import Callable
from typing import Any

import keras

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


def uses_xla() -> bool:
    """XLA compiles once per shape. TensorFlow's is slower than oneDNN on a CPU, and never deterministic."""
    return JAX or (bool(gpu_name()) and not _deterministic)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    if JAX:
        return jax.jit(function)
    return tf.function(function, jit_compile=uses_xla(), autograph=False)


def gradient(function: Callable[[Any], tuple[Any, Any]], weights: Any) -> tuple[Any, Any]:
    """For `function(weights) -> (loss, extras)`: the loss's gradient, and the extras."""
    if JAX:
        return jax.grad(function, has_aux=True)(weights)
    with tf.GradientTape() as tape:
        tape.watch(weights)
        loss, extras = function(weights)
    return tape.gradient(loss, weights), extras


def is_out_of_memory(error: Exception) -> bool:
    if JAX:
        return isinstance(error, jax.errors.JaxRuntimeError) and "RESOURCE_EXHAUSTED" in str(error)
    return isinstance(error, tf.errors.ResourceExhaustedError)


def gpu_name() -> str | None:
    return _gpu()[0]


def has_bfloat16() -> bool:
    name, capability = _gpu()
    return capability >= BFLOAT16_CAPABILITY if name else machine.processor_has_bfloat16()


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
