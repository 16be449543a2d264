"""What every method's `Settings` offers. Params load these classes, so they import Keras and scikit-learn
only inside functions.
"""

from pathlib import Path
from typing import ClassVar

from pydantic import PositiveInt

from histobench.core.sections import Kind, Name, Names, Section


class Method(Kind):
    package = "histobench.methods"
    family: ClassVar[str]  # the module of histobench.training whose `fit` trains it
    seeded: ClassVar[bool] = True  # another seed gives another model
    cheap: ClassVar[bool] = False  # it runs on every repeat that a k-fold has by default

    input: Name
    tasks: Names | None = None  # None: all of the study's
    protocols: Names | None = None
    repeats: PositiveInt | None = None  # of each protocol, at most

    @property
    def title(self) -> str:
        """The method as people name it, such as "Model-1"."""
        return self.kind

    @property
    def size(self) -> str:
        """How it differs from its paper's in size, such as "width 8 of 64", for the small print."""
        return ""


class OwnFile(Section):
    """A method that a function in the user's file builds."""

    file: Path
    function: str


def title_of(name: str, settings: Method) -> str:
    """The user's own model goes by its name in params.yaml."""
    return name if isinstance(settings, OwnFile) else settings.title
