"""Our own CSV files. Text that a spreadsheet would take for a formula is stored behind an apostrophe."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import write_text
from histobench.core.formulas import guarded, unguarded

_TEXT = (
    "task", "protocol", "image", "path", "patient", "slide", "group", "subtype", "pixel_hash", "copy_of",
    "part",
)  # fmt: skip


def write_csv(path: Path, table: pd.DataFrame, **options: Any) -> None:
    write_text(path, _with_text(table, guarded).to_csv(index=False, lineterminator="\n", **options))


def read_csv(source: Path | IO[bytes], where: object = None, **types: Any) -> pd.DataFrame:
    try:
        # Only an empty cell is missing: a patient may be called "NA".
        table = pd.read_csv(
            source, dtype=dict.fromkeys(_TEXT, str) | types, keep_default_na=False, na_values=[""]
        )
    except ValueError as error:
        raise InputError(f"{where or source}: damaged, or not written by histobench: {error}") from None
    return _with_text(table, unguarded)


def _with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    for name in table.select_dtypes(exclude=["number", "bool"]):
        texts = (value for value in table[name].unique().tolist() if isinstance(value, str))
        if changed := {text: new for text in texts if (new := change(text)) != text}:
            table = table.assign(**{name: table[name].replace(changed)})
    return table
