"""Decoding every image of a set, and keeping only what describes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2

from histobench.core.errors import InputError
from histobench.images.decoding import decode, has_16_bits
from histobench.images.files import pixel_hash
from histobench.images.parallel import map_images
from histobench.images.samples import Samples
from histobench.images.sketches import SIDE, is_blank, sketch_of


class Inspected(NamedTuple):
    width: int
    height: int
    pixel_hash: str
    generated: bool
    blank: bool  # bare glass, or any one colour
    sketch: bytes  # what near copies are found by; empty if the image is smaller than a sketch


UNREADABLE = Inspected(0, 0, "", False, False, b"")


class Inspection(NamedTuple):
    images: list[Inspected]
    bit_depth: int | None  # for `read_rgb`; None if no file needs it


def inspect_images(paths: Sequence[Path], title: str, skip_unreadable: bool = False) -> Inspection:
    """A file that cannot be read is an error, or else `UNREADABLE`."""

    def inspect(path: Path) -> tuple[Inspected, int | None]:
        try:
            samples = decode(path)
        except (InputError, OSError):
            if skip_unreadable:
                return UNREADABLE, None
            raise
        needed = None if samples.bits else samples.bits_needed()
        return described(samples, needed), needed

    found = map_images(inspect, paths, title)
    images = [image for image, _ in found]
    depth = max((needed for _, needed in found if needed), default=None)
    # Only the images too dark to show the set's depth are read again.
    if dark := [place for place, (_, needed) in enumerate(found) if needed and needed != depth]:
        again = map_images(lambda place: described(decode(paths[place]), depth), dark, title)
        for place, image in zip(dark, again, strict=True):
            images[place] = image
    return Inspection(images, depth)


def bit_depth_of(paths: Sequence[Path], at_least: int | None = None) -> int | None:
    """The bits in use in those 16-bit files whose tags do not say. No other file is decoded."""

    def needed(path: Path) -> int:
        samples = decode(path) if has_16_bits(path) else None
        return 0 if samples is None or samples.bits else samples.bits_needed()

    return (
        at_least if at_least == 16 else max([at_least or 0, *map_images(needed, paths, "bit depth")]) or None
    )


def described(samples: Samples, bit_depth: int | None) -> Inspected:
    rgb = samples.rgb(bit_depth)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    sketch = sketch_of(grey)
    kept = sketch.tobytes() if min(height, width) >= SIDE else b""
    return Inspected(width, height, pixel_hash(rgb), samples.generated, is_blank(grey, sketch), kept)
