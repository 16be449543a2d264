"""A fold's number in a name, and the usual names of a column of folds."""

import re

FOLD_COLUMNS = ["fold", "kfold", "foldid", "foldnumber", "cvfold"]
FOLD = re.compile(r"(?:fold|split)s?[ _-]?(\d+)(?![\dx])", re.IGNORECASE)  # `split_40x` is a magnification


def fold_named(text: str) -> str:
    """`fold 3`, by the last such word in the text. Else empty."""
    found = FOLD.findall(text)
    return f"fold {int(found[-1])}" if found else ""
