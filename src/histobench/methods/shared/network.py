"""The settings of every network."""

from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from histobench.core.sections import Section, Share
from histobench.methods.shared.settings import Method

if TYPE_CHECKING:
    import keras


class Augmentation(Section):
    flip: bool
    rotation: NonNegativeFloat  # degrees
    shear: NonNegativeFloat  # degrees
    zoom: Share
    shift: Share


class Network(Method):
    family = "networks"

    learning_rate: PositiveFloat
    epochs: PositiveInt
    batch_size: PositiveInt
    augmentation: Augmentation | None = None

    def build(self, shape: tuple[int, ...], classes: int) -> "keras.Model":
        """Map scaled inputs to a logit per class."""
        raise NotImplementedError

    def parameters(self, shape: tuple[int, ...], classes: int) -> int | None:
        """The count of `build`'s weights, without Keras. None where only building tells."""
        return None
