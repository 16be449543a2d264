"""How many copies of real images are found, and how many distinct images are joined.

python -m benchmarks.copy_rates FOLDER... [--every N]

The folders must hold no near copies of their own. All their images are searched; every Nth is copied.
"""

import argparse
import io
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from tabulate import tabulate

from histobench.images.copies import copy_sets
from histobench.images.files import find_images, read_rgb
from histobench.images.inspection import described, inspect_images
from histobench.images.samples import Samples


def recompressed(image, quality):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return Image.open(buffer)


def scaled(image, factor, method=Image.BICUBIC):
    return image.resize((round(image.width * factor), round(image.height * factor)), method)


COPIES = {
    **{turn.name.lower(): lambda image, turn=turn: image.transpose(turn) for turn in Image.Transpose},
    "halved": lambda image: scaled(image, 0.5),
    "halved without smoothing": lambda image: scaled(image, 0.5, Image.NEAREST),
    "enlarged": lambda image: scaled(image, 1.3),
    "224 x 224": lambda image: image.resize((224, 224), Image.BILINEAR),
    "JPEG 75": lambda image: recompressed(image, 75),
    "JPEG 30": lambda image: recompressed(image, 30),
    "grey": lambda image: image.convert("L"),
    "turned, 64 x 64, JPEG 60": lambda image: recompressed(
        image.transpose(Image.ROTATE_90).resize((64, 64)), 60
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    paths = [path for folder in arguments.folders for path in find_images(folder)]
    images = inspect_images(paths, "originals").images
    print(
        "blank:",
        dict(Counter(path.parent.name for path, image in zip(paths, images, strict=True) if image.blank)),
    )
    sources = [place for place in range(0, len(paths), arguments.every) if not images[place].blank]
    copies = {kind: [] for kind in COPIES}
    for place in sources:
        original = Image.fromarray(read_rgb(paths[place]))
        for kind, copy in COPIES.items():
            copies[kind].append(described(Samples(np.asarray(copy(original).convert("RGB"))), None))
    origins = [image.pixel_hash for image in images] + [images[place].pixel_hash for place in sources]
    rows = []
    for kind, made in copies.items():  # one kind at a time, so that no copy is found by way of another
        sets = copy_sets(images + made)
        wrong = [members for members in sets if len({origins[place] for place in members}) > 1]
        found = sum(place >= len(images) for members in sets if members not in wrong for place in members)
        rows.append((kind, len(made), f"{found / len(made):.2%}", len(wrong)))
    print(f"{len(paths):,} images")
    print(tabulate(rows, ["Copy", "Made", "Found", "Sets with distinct images"]))


if __name__ == "__main__":
    main()
