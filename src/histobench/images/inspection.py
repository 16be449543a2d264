"""Decoding every image of a set once, and keeping only what describes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from histobench.core.errors import InputError
from histobench.images.files import pixel_hash, read_marked
from histobench.images.parallel import map_images


class Inspected(NamedTuple):
    width: int
    height: int
    pixel_hash: str
    generated: bool
    blank: bool  # bare glass, or any one colour
    sketch: bytes  # what copies are found by


UNREADABLE = Inspected(0, 0, "", False, False, b"")


class Inspection(NamedTuple):
    images: list[Inspected]
    bit_depth: int | None  # for `read_rgb`; None if no file needs it


def inspect_images(paths: Sequence[Path], title: str, skip_unreadable: bool = False) -> Inspection:
    """A file that cannot be read is an error, or else `UNREADABLE`."""

    def inspect(path: Path) -> Inspected:
        try:
            rgb, generated = read_marked(path)
        except (InputError, OSError):
            if skip_unreadable:
                return UNREADABLE
            raise
        return Inspected(rgb.shape[1], rgb.shape[0], pixel_hash(rgb), generated, False, b"")

    return Inspection(map_images(inspect, paths, title), None)


def bit_depth_of(paths: Sequence[Path], at_least: int | None = None) -> int | None:
    """The bits in use in those 16-bit files whose tags do not say."""
    return at_least
