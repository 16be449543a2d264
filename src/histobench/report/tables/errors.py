"""Where the models go wrong, under a task's main protocol."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from PIL import Image

from histobench.core.outputs import Outputs
from histobench.images.files import read_rgb
from histobench.report import naming, reading
from histobench.report.tables.table import Record, Table, amount, model_cell, share
from histobench.report.words import counted
from histobench.study.stored import StoredStudy

WORST = 12  # images
_THUMBNAIL = (240, 240)


class Picture(NamedTuple):
    name: str
    label: str
    address: str


class Errors:
    def __init__(self, study: StoredStudy, task: str, predictions: dict[str, pd.DataFrame]) -> None:
        """`predictions` are by model."""
        self.study, self.task, self.protocol = study, task, study.main_protocol(task)
        self.entries = reading.ranked(study, task, self.protocol)
        self.dataset = study.dataset(task, self.protocol)
        self.sound = [name for name, entry in self.entries.items() if not naming.failures(entry)]
        self.mean = "over the models without a failed run" if self.sound else "over all models"
        misses = [self._misses(model, predictions[model]) for model in self.sound or self.entries]
        means = pd.concat(misses).groupby("image").mean().round(9)
        images = study.manifest(self.dataset.name).join(means, "image", how="inner")
        # The manifest's rows of the test images, worst first.
        self.images = images.sort_values(["error", "miss", "image"], ascending=[False, False, True])
        self.worst = self.images[self.images["error"] > 0].head(WORST)

    def by_subtype(self) -> list[Table]:
        subtypes = sorted(
            (self._titles(rows["label"]), self._titles([name]), name, len(rows))
            for name, rows in self.images.groupby("subtype")
        )
        headings = {name: f"{title} ({label}, {size:,})" for label, title, name, size in subtypes}
        records: list[Record] = []
        for model, entry in self.entries.items():
            rates = {heading: entry["errors"]["by_subtype"].get(name) for name, heading in headings.items()}
            cells = {name: share(rate, 0, shade=rate or 0) for name, rate in rates.items()}
            records.append({"Model": model_cell(self.study, model), **cells})
        legend = "Percent wrong of each subtype's test images; its class and their number are in brackets."
        return [self._table("errors by subtype", records, legend)] if len(subtypes) > 1 else []

    def by_group(self) -> list[Table]:
        if not (unit := self.dataset.unit):
            return []
        groups = self.images.groupby("group")
        labels, subtypes = (groups[column].unique() for column in ("label", "subtype"))
        sizes, errors = groups.size(), groups["error"].mean().round(9)
        names = {f"{self.study.models[model].label} ": model for model in self.entries}  # unlike any heading
        records: list[Record] = []
        for group, error in errors.sort_values(ascending=False, kind="stable").items():
            rates = {
                name: self.entries[model]["errors"]["by_group"].get(group) for name, model in names.items()
            }
            records.append(
                {
                    unit.title(): group,
                    "Class": self._titles(labels[group]),
                    "Subtype": self._titles(subtypes[group]),
                    "Images": amount(int(sizes[group])),
                    "Wrong (%)": share(error, 0, shade=error),
                    **{name: share(rate, 0, shade=rate or 0) for name, rate in rates.items()},
                }
            )
        legend = "Percent wrong of each group's test images, hardest first, and then by model."
        table = self._table(f"errors by {unit}", records, legend, f"The mean is {self.mean}.")
        table.columns, table.layout = names, "matrix"
        return [table] if records else []

    def worst_images(self) -> list[Table]:
        records: list[Record] = [
            {
                "Image": row.image,
                "Class": self._titles([getattr(row, self.study.tasks[self.task].column)]),
                (self.dataset.unit or "group").title(): row.group,
                "Wrong (%)": share(row.error, shade=row.error),
            }
            for row in self.worst.fillna({"group": ""}).itertuples()
        ]
        always = (self.images["error"] == 1).sum()
        note = (
            f"The mean is {self.mean}. Always wrong: {always:,} of {counted(len(self.images), 'test image')}."
        )
        has_probabilities = self.images["miss"].notna().any()
        ties = "by the probability that their true class got" if has_probabilities else "by name"
        table = self._table("the worst-classified images", records, f"Ties are ordered {ties}.", note)
        return [table] if records else []

    def thumbnails(self, folder: Path) -> list[Picture]:
        pictures = []
        for row in self.worst.itertuples():
            picture, jpeg = Image.fromarray(read_rgb(folder / row.path, self.dataset.bit_depth)), io.BytesIO()
            picture.thumbnail(_THUMBNAIL)
            picture.save(jpeg, "JPEG", quality=80)
            address = "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
            pictures.append(Picture(row.image, self._titles([row.label]), address))
        return pictures

    def _misses(self, model: str, rows: pd.DataFrame) -> pd.DataFrame:
        """By image: its share of wrong answers, and the probability that went to other classes."""
        classes, label = len(self.study.tasks[self.task].classes), rows["label"].to_numpy(int)
        stated = Outputs.of_rows(rows, classes, self.study.models[model].probabilities).probabilities
        miss = float("nan") if stated is None else 1 - stated[range(len(label)), label]
        rows = rows.assign(error=label != rows["predicted"], miss=miss)
        return rows.groupby("image")[["error", "miss"]].mean()

    def _titles(self, names: Iterable[str]) -> str:
        titles = sorted({self.dataset.class_titles.get(name, name) for name in names if pd.notna(name)})
        return ", ".join(titles) if len(titles) < 4 else f"{len(titles)} of them"

    def _table(self, what: str, records: list[Record], legend: str, note: str = "") -> Table:
        title = f"{naming.test_title(self.study, self.task, self.protocol)}: {what}"
        source = naming.source(self.study, [self.task], self.entries)
        return Table(title, records, source, note, legend, {"Task": self.task, "Protocol": self.protocol})
