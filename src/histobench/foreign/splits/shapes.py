"""Splits in other shapes, as a table with a row for each item and a column `part`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.folds import fold_named
from histobench.foreign.predictions.classes import class_key
from histobench.foreign.splits.parts import beside_part, is_further_part
from histobench.tables.by_image import (
    IMAGE_COLUMNS,
    LABEL_COLUMNS,
    PART_COLUMNS,
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    looks_like_image,
    part_named,
)
from histobench.tables.cells import MAX_TEXT_BYTES, SAMPLE_LINES
from histobench.tables.columns import (
    Source,
    column_key,
    filled,
    map_distinct,
    matching_columns,
    parse_number,
    text_cells,
    text_table,
)

SPLIT = "split name"  # the column that tells apart the splits of one source


class NoSplitError(InputError):
    """The table is of another kind, such as CLAM's counts of each class."""


def long_table(table: pd.DataFrame, path: Source) -> pd.DataFrame:
    """From a column per part, of names or of flags, or from lines such as `a.png 0`. Others are unchanged."""
    if table.shape[1] == 1 and " " in table.iloc[0, 0]:
        pairs = table.iloc[:, 0].str.extract(r"(.+) +(\S+)$").fillna("").astype(object)
        if all(map(looks_like_image, pairs[0])) and not looks_like_image(pairs.iloc[0, 1]):
            return pairs.set_axis(["image", "label"], axis="columns")
    named = [column for column in table if part_named(column) or is_further_part(column)]
    columns = [column for column in named if not _is_fractional(table[column])]
    if len(set(map(part_named, columns))) < 2 or matching_columns(table, PART_COLUMNS):
        return table
    others = table.drop(columns=columns)
    keys = {column: map_distinct(table[column], class_key) for column in columns}
    if others.shape[1] and all(set(each) <= {"0", "1", ""} for each in keys.values()):
        if others.shape[1] == 1:
            others = others.rename(columns={"column 1": "image"})
        flagged = [others[each == "1"].assign(**_flag_place(column)) for column, each in keys.items()]
        return pd.concat(flagged).reset_index(drop=True).astype(object)
    are_counts = all(key.isdecimal() for each in keys.values() for key in each)
    has_classes = others.shape[1] and not class_key(others.iloc[0, 0]).isdecimal()
    if are_counts and (has_classes or str(path).endswith("_descriptor.csv")):
        raise NoSplitError(f"{path}: holds counts, not names")
    return _of_lists({column: table[column] for column in columns}, "")


def _flag_place(column: str) -> dict[str, str]:
    fold = fold_named(column)
    return {"part": part_named(column) or "", SPLIT: fold} if fold else {"part": column, SPLIT: ""}


def _is_fractional(cells: pd.Series) -> bool:
    return any(parse_number(cell) % 1 > 0 for cell in cells.head(SAMPLE_LINES))


def _of_lists(lists: dict[str, pd.Series], split: str) -> pd.DataFrame:
    """Keys such as `train`, `val_names` and `test_label`. Lists with like endings make a split."""
    by_rest: dict[str, dict[str, pd.Series]] = defaultdict(dict)
    for key, cells in lists.items():
        by_rest[beside_part(key) if part_named(key) else ""][key] = cells
    labels = {
        part_named(key): cells
        for rest in [rest for rest in by_rest if column_key(rest) in LABEL_COLUMNS]
        for key, cells in by_rest.pop(rest).items()
    }
    whole = [rest for rest, each in by_rest.items() if len(each) > 1]
    tables = []
    for rest, each in by_rest.items():
        for key, cells in each.items():
            table = pd.DataFrame({"image": cells}, dtype=object)
            for fact, usual in (("patient", PATIENT_COLUMNS), ("slide", SLIDE_COLUMNS)):
                if column_key(rest).removesuffix("s") in usual:
                    table[fact] = cells
            if len(label := labels.get(part_named(key), ())) == len(cells):
                table["label"] = label
            # A list without a counterpart, as `test_external`, is one more part of every split.
            for name in [rest] if rest in whole else whole or [""]:
                part = key if rest not in whole or not rest else part_named(key)
                title = f"{split} {name if len(whole) > 1 else ''}".strip()
                tables.append(table[filled(cells)].assign(part=part, **{SPLIT: title}))
    return _stacked(tables)


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True).astype(object).fillna("") if tables else pd.DataFrame()


def json_table(path: Path) -> pd.DataFrame:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: larger than {MAX_TEXT_BYTES // 10**6:,} MB, the limit for such a table")
    try:
        table = _stacked(list(_tables_within(json.loads(path.read_bytes()), "", {})))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON that can be read: {error}") from None
    if table.empty:
        raise NoSplitError(
            f'{path}: holds no parts. Write them as in {{"train": ["a.png"], "test": ["b.png"]}}'
        )
    return table


def parts_table(parts: Mapping[str, object]) -> pd.DataFrame:
    """Of parts given in Python, each as names or as a DataFrame, or of several such splits."""
    table = _stacked(list(_tables_within(parts, "", {}, any_name=True)))
    if table.empty:
        raise InputError("the parts hold no names. Give each as a list, an array, a Series or a DataFrame")
    return table


def _tables_within(
    node: object, split: str, patients: dict[str, str], any_name: bool = False
) -> Iterator[pd.DataFrame]:
    """Lists under keys that name parts or folds, at any depth. The keys above them name their split."""
    if isinstance(node, list):
        if (
            (records := _members(node)) is not None
            and matching_columns(records, [*PART_COLUMNS, "fold"])
            and len(node) > 1
            and records.shape[1] > 1
        ):
            yield records
        else:
            for number, item in enumerate(node):
                yield from _tables_within(item, f"{split} split {number + 1}".strip(), patients)
    if not isinstance(node, Mapping):
        return
    node = {str(key): value for key, value in node.items()}
    if len(node) > 1 and all(
        isinstance(part, str) and part.isalpha() and part_named(part) for part in node.values()
    ):
        yield pd.DataFrame({"image": list(node), "part": list(node.values()), SPLIT: split}, dtype=object)
        return
    if "tfrecords" in node:  # slideflow's splits.json
        of_slides = {
            slide: name for name, each in node.get("patients", {}).items() for slide in each["slides"]
        }
        yield from _tables_within(node["tfrecords"], split, of_slides)
        return
    lists, has_parts = {}, any(map(part_named, node))
    for key, value in node.items():
        is_other = is_further_part(key) if has_parts else fold_named(key) or key.isdecimal()
        is_part = any_name or part_named(key) or is_other
        if not is_part or (members := _members(value, nested=bool(part_named(key)))) is None:
            yield from _tables_within(value, f"{split} {key}".strip(), patients, any_name)
        elif list(members) != ["name"]:
            yield members.drop(columns=matching_columns(members, [*PART_COLUMNS, "fold"])).assign(
                part=key, **{SPLIT: split}
            )
        elif len(members) and not _is_fractional(members["name"]):
            lists[key] = members["name"]
    if lists:
        table = _of_lists(lists, split)
        yield table.assign(slide=table["image"], patient=table["image"].map(patients)) if patients else table


def _members(value: object, nested: bool = False) -> pd.DataFrame | None:
    """A part's items: names, pairs of name and label, records, or, if `nested`, any of these by class."""
    if isinstance(value, pd.DataFrame):
        return text_table(value)
    if isinstance(value, Mapping):
        return _members_by_key(value) if nested else None
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return None
    items = value.tolist() if hasattr(value, "tolist") else list(value)
    if items and all(isinstance(item, Mapping) for item in items):
        is_flat = not any(isinstance(cell, list | Mapping) for item in items for cell in item.values())
        return text_table(pd.DataFrame(items)) if is_flat else None
    if items and all(isinstance(item, list | tuple) and len(item) == 2 for item in items):
        return text_table(pd.DataFrame(items, columns=["image", "label"]).astype(str))
    if any(isinstance(item, list | tuple | Mapping) for item in items):
        return None
    return pd.DataFrame({"name": text_cells(pd.Series(items, dtype=object))}, dtype=object)


def _members_by_key(value: Mapping[str, object]) -> pd.DataFrame | None:
    """`{"images": [...], "labels": [...]}`, `{"benign": [...], ...}` or `{"a.png": 0, ...}`."""
    lists = {
        str(key): each["name"]
        for key, item in value.items()
        if (each := _members(item)) is not None and "name" in each
    }
    if not lists:
        is_labelled = value and all(map(looks_like_image, map(str, value)))
        return _members(list(value.items())) if is_labelled else None
    usual = {*IMAGE_COLUMNS, *SLIDE_COLUMNS, *PATIENT_COLUMNS, "id"}
    columns = {
        key.removesuffix("s"): cells
        for key, cells in lists.items()
        if column_key(key).removesuffix("s") in usual
    }
    if not columns:
        return _stacked([pd.DataFrame({"image": cells, "label": key}) for key, cells in lists.items()])
    if len(set(map(len, lists.values()))) == 1:
        return pd.DataFrame({key.removesuffix("s"): cells for key, cells in lists.items()})
    return _stacked([pd.DataFrame({"image": cells, key: cells}) for key, cells in columns.items()])
