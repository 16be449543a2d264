"""Finding the images that are copies of each other."""

from collections import defaultdict
from collections.abc import Sequence

from histobench.images.inspection import Inspected


def copy_sets(images: Sequence[Inspected]) -> list[list[int]]:
    """The positions of each set of exact or near copies, in order. Blank and unreadable images are in none."""
    sets = defaultdict(list)
    for position, image in enumerate(images):
        if image.pixel_hash and not image.blank:
            sets[image.pixel_hash].append(position)
    return [members for members in sets.values() if len(members) > 1]
