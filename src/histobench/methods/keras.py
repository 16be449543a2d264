"""The Keras model that a function in the user's file builds, from `shape` and, if it asks, `classes`."""

from typing import TYPE_CHECKING, Literal

from histobench.core.errors import InputError
from histobench.methods.shared.network import Network
from histobench.methods.shared.own import call_builder
from histobench.methods.shared.settings import OwnFile

if TYPE_CHECKING:
    from keras import Loss, Model, Optimizer


class Settings(OwnFile, Network):
    kind: Literal["keras"] = "keras"

    def build(self, shape: tuple[int, ...], classes: int) -> "Model":
        import keras
        from keras import ops

        model = call_builder(self, shape, classes=classes)
        where = f"{self.file}: {self.function}"
        if not isinstance(model, keras.Model):
            raise InputError(f"{where} returns {type(model).__name__}, not a Keras model")
        if unused := _unused_by_the_trainer(model):
            raise InputError(
                f"{where}: the model has {unused}, but histobench trains with plain Adam and cross-entropy. "
                "Leave that out, or train it yourself and give its predictions as own_predictions"
            )
        inputs = keras.Input(shape)
        try:
            output = ops.cast(model(inputs), "float32")
        except ValueError as error:
            raise InputError(f"{where}: the model does not take inputs of shape {shape}: {error}") from None
        last = model
        while isinstance(last, keras.Sequential | keras.Function):
            last = last.layers[-1] if isinstance(last, keras.Sequential) else last.operations[-1]
        if isinstance(last, keras.Model):
            raise InputError(
                f"{where}: what a subclassed model returns cannot be seen. Leave its last Dense layer out, "
                "and return keras.Sequential([model, that layer])"
            )
        is_softmax = isinstance(last, keras.layers.Softmax)
        ending = ("softmax" if is_softmax else last.get_config().get("activation"), *output.shape[1:])
        if ending == ("linear", classes):
            logits = output
        elif ending == ("softmax", classes):
            logits = ops.log(output + keras.config.epsilon())
        elif ending == ("linear", 1) and classes == 2:
            logits = ops.concatenate([0 * output, output], axis=-1)
        elif ending == ("sigmoid", 1) and classes == 2:
            logits = ops.log(ops.concatenate([1 - output, output], axis=-1) + keras.config.epsilon())
        else:
            allowed = "one sigmoid unit, two softmax units, or one or two logits"
            if classes > 2:
                allowed = f"{classes} softmax units or logits (a parameter named `classes` gets their number)"
            raise InputError(
                f"{where}: the model must end in a layer of {allowed}, not in {type(last).__name__} of "
                f"shape {output.shape[1:]}"
            )
        return keras.Model(inputs, logits)


def _unused_by_the_trainer(model: "Model") -> str | None:
    """What `fit` would heed, beyond the layers. The learning rate is a param, so a compiled one yields."""
    import keras

    for method in ("train_step", "compute_loss"):
        if getattr(type(model), method) is not getattr(keras.Model, method):
            return f"its own {method}"
    if not model.compiled:
        return None
    if model.optimizer:
        changed = _changes(model.optimizer, keras.optimizers.Adam()) - {"learning_rate"}
        if type(model.optimizer) is not keras.optimizers.Adam or changed:
            return f"the optimizer {type(model.optimizer).__name__}({', '.join(sorted(changed))})"
    for loss in filter(None, keras.tree.flatten(model.loss)):
        found = keras.losses.get(loss)
        name = getattr(found, "__name__", type(found).__name__).replace("_", "").lower()
        usual = name.removeprefix("sparse") in ("binarycrossentropy", "categoricalcrossentropy")
        if not usual or (isinstance(found, keras.Loss) and _changes(found, type(found)()) - {"from_logits"}):
            return f"the loss {getattr(found, 'name', name)}, or settings of it"
    return None


def _changes(given: "Optimizer | Loss", plain: "Optimizer | Loss") -> set[str]:
    usual = plain.get_config()
    return {key for key, value in given.get_config().items() if usual.get(key) != value} - {"name"}
