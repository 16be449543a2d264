"""Where the models go wrong, under a task's main protocol."""

import base64
import io
from pathlib import Path

import pandas as pd
from PIL import Image

from histobench.images.files import read_rgb
from histobench.report.study import Study
from histobench.report.table import Cell, Table, amount, share

WORST = 12  # groups, and images
_THUMBNAIL = (240, 240)


def image_errors(study: Study, task: str) -> pd.DataFrame:
    """The manifest's rows of the test images, worst first. `error` weighs every model alike."""
    rows = study.main_predictions(task)
    with_probabilities = [model for model, facts in study.record["models"].items() if facts["probabilities"]]
    rows = rows.assign(
        error=rows["label"] != rows["predicted"],
        miss=(rows["label"] - rows["score"]).abs().where(rows["model"].isin(with_probabilities)),
    )
    means = rows.groupby(["image", "model"])[["error", "miss"]].mean().groupby("image").mean().round(9)
    images = study.results.manifest(study.params["tasks"][task]["dataset"]).join(means, "image", how="inner")
    return images.sort_values(["error", "miss", "image"], ascending=[False, False, True])


def by_subtype(study: Study, task: str, images: pd.DataFrame) -> list[Table]:
    subtypes = sorted((_distinct(rows["label"]), name, len(rows)) for name, rows in images.groupby("subtype"))
    headings = {name: f"{name} ({label}, {size:,})" for label, name, size in subtypes}
    records: list[dict[str, Cell | str]] = []
    for model, entry in study.entries(task).items():
        rates = {heading: entry["errors"]["by_subtype"].get(name) for name, heading in headings.items()}
        records.append({"Model": model, **{name: share(r, 0, shade=r or 0) for name, r in rates.items()}})
    note = "Percent of each subtype's test images; its class and their number are in brackets. No intervals."
    return [_table(study, task, "errors by subtype", records, note)] if len(subtypes) > 1 else []


def _distinct(names: pd.Series) -> str:
    return ", ".join(sorted(set(names.dropna())))


def by_group(study: Study, task: str, images: pd.DataFrame) -> list[Table]:
    groups = images.groupby("group")
    worst = groups["error"].mean().round(9).sort_values(ascending=False, kind="stable").head(WORST)
    records: list[dict[str, Cell | str]] = [
        {
            study.unit(task).title(): group,
            "Class": _distinct(groups.get_group(group)["label"]),
            "Subtype": _distinct(groups.get_group(group)["subtype"]),
            "Images": amount(len(groups.get_group(group))),
            "Wrong (%)": share(error, shade=error),
        }
        for group, error in worst[worst > 0].items()
    ]
    note = "The share of wrong answers is the mean over all models. No intervals."
    return [_table(study, task, f"the hardest {study.unit(task)}s", records, note)] if records else []


def worst_rows(images: pd.DataFrame) -> pd.DataFrame:
    return images[images["error"] > 0].head(WORST)


def worst_images(study: Study, task: str, images: pd.DataFrame) -> list[Table]:
    records: list[dict[str, Cell | str]] = [
        {
            "Image": row.image,
            "Class": row.label,
            study.unit(task).title() if study.dataset(task)["unit"] else "Group": row.group,
            "Wrong (%)": share(row.error, shade=row.error),
        }
        for row in worst_rows(images).fillna({"group": ""}).itertuples()
    ]
    note = "The mean over all models. Ties go to the image whose wrong class got the higher probability."
    return [_table(study, task, "the worst-classified images", records, note)] if records else []


def thumbnails(images: pd.DataFrame, folder: Path) -> list[dict[str, str]]:
    pictures = []
    for row in worst_rows(images).itertuples():
        picture, jpeg = Image.fromarray(read_rgb(folder / row.path)), io.BytesIO()
        picture.thumbnail(_THUMBNAIL)
        picture.save(jpeg, "JPEG", quality=80)
        address = "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
        pictures.append({"name": row.image, "label": row.label, "address": address})
    return pictures


def _table(study: Study, task: str, what: str, records: list[dict[str, Cell | str]], note: str) -> Table:
    protocol, source = study.main_protocol(task), study.source([task], study.entries(task))
    return Table(f"{task}, {protocol}: {what}", records, source, note, {"Task": task, "Protocol": protocol})
