"""What the Python API returns."""

from collections.abc import Mapping
from typing import Any


class Result(dict[str, Any]):
    """Indexed like the command's JSON, and printed as its table."""

    def __init__(self, content: Mapping[str, Any], text: str) -> None:
        super().__init__(content)
        self.text = text

    def __repr__(self) -> str:
        return self.text
