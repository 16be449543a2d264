"""Where a study keeps its large files, relative to its folder."""

from pathlib import Path

FEATURES = Path("data/features")  # in DVC's cache
MODELS = Path("models")  # in DVC's cache
CARD = "model.json"  # describes a stored run
KEYS = Path("data/keys")  # what each stage depends on that DVC cannot see
WORK = Path(".work")  # unknown to DVC, so that finished runs outlive a failed stage


def features_file(input_name: str, dataset: str) -> Path:
    """An .npy array with one entry per row of the data set's manifest."""
    return FEATURES / input_name / f"{dataset}.npy"
