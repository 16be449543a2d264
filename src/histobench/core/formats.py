"""The columns of the stored tables. docs/reference/architecture.md describes them."""

FORMAT = 2  # of every stored result and model

SPLIT_KEYS = ["task", "protocol", "repeat", "fold"]
RUN_KEYS = [*SPLIT_KEYS, "seed"]
MANIFEST_COLUMNS = [
    "image", "path", "label", "patient", "slide", "group", "subtype", "magnification", "width", "height",
    "pixel_hash", "copy_of", "part",
]  # fmt: skip
SPLIT_COLUMNS = [*SPLIT_KEYS, "image", "part"]
PREDICTION_COLUMNS = [*RUN_KEYS, "image", "group", "label", "predicted"]  # then those of core/outputs.py
HISTORY_COLUMNS = [*RUN_KEYS, "epoch", "part", "loss", "accuracy", "balanced_accuracy", "mcc"]
