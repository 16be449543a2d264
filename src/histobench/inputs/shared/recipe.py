"""A fingerprint of how an input is made, whatever the images."""

from histobench.core import code
from histobench.core.files import digest
from histobench.core.libraries import library_versions
from histobench.inputs.shared.settings import Input

EXTRACTION = "histobench.inputs.shared.extraction"
FETCHING = {"huggingface_hub"}  # what it brings shows in the revision


def recipe(settings: Input) -> str:
    """Of its settings, its code and the libraries that it computes with."""
    modules = (type(settings).__module__, EXTRACTION)
    versions = library_versions(code.libraries(*modules) - FETCHING)
    return digest(settings.model_dump(mode="json"), code.fingerprint(*modules), versions)
