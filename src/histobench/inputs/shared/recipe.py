"""A fingerprint of how an input is made, whatever the images."""

from functools import cache
from importlib import metadata

from histobench.core import code
from histobench.core.files import digest
from histobench.inputs.shared.settings import Input

EXTRACTION = "histobench.inputs.shared.extraction"
# Those that do arithmetic, by the name that imports them. A new decoder shows in the pixel hashes.
LIBRARIES = {
    "cv2": "opencv-python-headless", "PIL": "pillow", "skimage": "scikit-image", "sklearn": "scikit-learn",
    **{name: name for name in ("numba", "numpy", "scipy", "timm", "torch", "torchvision", "transformers")},
}  # fmt: skip


def recipe(settings: Input) -> str:
    """Of its settings, its code and the libraries that it computes with."""
    modules = (type(settings).__module__, EXTRACTION)
    versions = {name: _versions(LIBRARIES[name]) for name in code.libraries(*modules) & set(LIBRARIES)}
    return digest(settings.model_dump(mode="json"), code.fingerprint(*modules), versions)


@cache
def _versions(library: str) -> list[str]:
    return [package.version for package in metadata.distributions(name=library)][:1]
