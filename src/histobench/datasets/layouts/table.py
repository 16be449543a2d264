"""Images that a user's table lists, with their labels, and perhaps their patients, slides and parts."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from histobench.datasets.entry import Entry
from histobench.datasets.settings import Dataset


class Settings(Dataset):
    expected = "that the table lists"
    labelled_by_table = True

    @model_validator(mode="after")
    def check_table(self) -> Self:
        if self.table is None:
            raise ValueError("the kind table needs `table`, and belongs in listed_datasets")
        return self

    def entries(self, folder: Path, paths: list[str]) -> list[Entry]:
        from histobench.datasets.listed import table_entries

        assert self.table
        return table_entries(self.table, folder, paths)
