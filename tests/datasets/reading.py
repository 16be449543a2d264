from pathlib import Path

import numpy as np
from PIL import Image

from histobench.datasets.manifest import ingest
from histobench.datasets.settings import Dataset


def dataset(kind, path="set", **keys):
    return Dataset.parse({"kind": kind, "path": path, "image_size": 8, **keys})


def read(kind, path="set", table=None, **keys):
    """Ingest a data set. `table` is the text of its table."""
    if table is not None:
        Path("table.csv").write_text(table, encoding="utf-8")
        keys["table"] = "table.csv"
    return ingest(dataset(kind, path, **keys))


def tissue(seed):
    """A smooth random picture, which stays itself when resized."""
    coarse = np.random.default_rng(seed).integers(40, 230, (18, 24, 3), np.uint8)
    return Image.fromarray(coarse).resize((128, 96), Image.Resampling.BICUBIC)
