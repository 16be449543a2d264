"""The settings of every network."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from histobench.core.errors import InputError
from histobench.core.sections import Section, Share
from histobench.methods.shared.settings import Method

if TYPE_CHECKING:
    from keras import KerasTensor, Model

PATIENCE = 600  # steps


class Augmentation(Section):
    flip: bool
    rotation: NonNegativeFloat  # degrees
    shear: NonNegativeFloat  # degrees
    zoom: Share
    shift: Share


class Network(Method):
    family = "networks"
    separable: ClassVar[bool] = False  # no image's loss depends on the rest of its batch

    learning_rate: PositiveFloat
    epochs: PositiveInt  # at most
    batch_size: PositiveInt
    patience: PositiveInt | None = PATIENCE  # steps without progress. None: every epoch, at one rate
    warmup: NonNegativeInt = 0  # steps over which the rate rises
    class_weights: bool = True
    augmentation: Augmentation | None = None

    def build(self, shape: tuple[int, ...], classes: int) -> "Model":
        """Map scaled inputs to a logit per class."""
        raise NotImplementedError

    def parameters(self, shape: tuple[int, ...], classes: int) -> int | None:
        """The count of `build`'s weights, without Keras. None where only building tells."""
        return None

    def losses(self, logits: "KerasTensor", wanted: "KerasTensor") -> "KerasTensor":
        """Each image's loss, where `wanted` is its class as one-hot."""
        from keras import ops

        return -ops.sum(wanted * ops.log_softmax(logits), axis=-1)

    def evidence(self, logits: "KerasTensor") -> "KerasTensor":
        """Values whose softmax is the classes' probabilities."""
        return logits

    def require_matrix(self, shape: tuple[int, ...], user: str = "a CNN") -> None:
        if len(shape) != 3:
            raise InputError(f"params.yaml: input '{self.input}' is a vector, and {user} needs a matrix")


def layer_parameters(kernel: int, before: int, after: int) -> int:
    """Of a convolution, or with a kernel of 1 of a dense layer."""
    return (kernel * kernel * before + 1) * after
