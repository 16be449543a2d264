"""The output of `histobench diff`, for a terminal or as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
from tabulate import tabulate

from histobench.diff.changes import StudyDiff
from histobench.diff.measuring import Change
from histobench.study.stored import StoredStudy
from histobench.tables.markup import markdown_text, terminal_text

_ORDER = ("worse", "better", "undetermined", "not paired", "within noise", "removed", "added", "no change")
_COLUMNS = ("Model", "Task", "Protocol", "Before", "After", "Change", "95% interval", "p (Holm)", "Verdict")
_MOST = 12  # names in a line, or lines under one heading


def diff_text(
    diffs: list[StudyDiff], old: str, new: str, metric: str, tolerance: float, markdown: bool
) -> str:
    text = markdown_text if markdown else terminal_text
    blocks = [text(f"From {old} to {new}: {metric}, in percent. The tolerance is a drop of {tolerance:g}.")]
    for diff in diffs:
        blocks.append(("### " if markdown else "== ") + text(diff.folder))
        blocks += _study(diff, text, "github" if markdown else "simple")
    return "\n\n".join(blocks)


def _study(diff: StudyDiff, text: Callable[[str], str], table_format: str) -> list[str]:
    counts = Counter(change.verdict for change in diff.changes.values())
    blocks = [
        text(f"In {side}, the results are older than {file} ({'; '.join(_cut(lines))}). Run `dvc repro`.")
        for (side, file), lines in diff.stale.items()
    ]
    blocks += [", ".join(f"{counts[verdict]} {verdict}" for verdict in _ORDER if counts[verdict]) + "."]
    ordered = sorted(diff.changes.items(), key=lambda item: _ORDER.index(item[1].verdict))
    rows = [
        [*map(text, key), *_figures(change), text(_verdict(change))]
        for key, change in ordered
        if change.verdict not in ("no change", "added", "removed")
    ]
    if rows:
        align = ["left"] * 3 + ["right"] * 5 + ["left"]
        blocks.append(tabulate(rows, _COLUMNS, table_format, disable_numparse=True, colalign=align))
        blocks.append(text(_caption(diff.study)))
    lines = diff.failed_runs + _one_sided(diff) + _differences(diff)
    return blocks + (["\n".join(f"- {text(line)}" for line in lines)] if lines else [])


def _caption(study: StoredStudy) -> str:
    datasets = study.datasets.values()
    units = ", ".join(f"{dataset.unit or 'image'}s in {dataset.name}" for dataset in datasets)
    generated = "Generated data. " if any(dataset.generated for dataset in datasets) else ""
    return f"Intervals are paired, over training runs and {units}. {generated}{study.note}".strip()


def _figures(change: Change) -> list[str]:
    gap, p = change.difference, change.p_holm
    return [
        _percent(change.before),
        _percent(change.after),
        _percent(gap.value, "+"),
        "" if np.isnan(gap.low) else f"{_percent(gap.low, '+')} to {_percent(gap.high, '+')}",
        "" if np.isnan(p) else f"{p:.3f}" if p >= 0.001 else f"{p:.0e}",
    ]


def _percent(share: float, sign: str = "") -> str:
    return "" if np.isnan(share) else f"{100 * share:{sign}z.1f}"


def _verdict(change: Change) -> str:
    remarks = ["may hide a drop"] * change.may_hide_drop + [change.reason] * bool(change.reason)
    return f"{change.verdict}: {'; '.join(remarks)}" if remarks else change.verdict


def _one_sided(diff: StudyDiff) -> list[str]:
    """A model that came or went whole is named once."""
    verdicts = defaultdict(set)
    for (model, *_), change in diff.changes.items():
        verdicts[model].add(change.verdict)
    lines = []
    for verdict in ("removed", "added"):
        keys = [key for key, change in diff.changes.items() if change.verdict == verdict]
        if names := dict.fromkeys(key[0] if len(verdicts[key[0]]) == 1 else "/".join(key) for key in keys):
            lines.append(f"{verdict}: {', '.join(_cut(list(names)))}")
    return lines


def _differences(diff: StudyDiff) -> list[str]:
    differs = diff.differs
    lines = [f"{kind}: {line}" for kind, found in differs.items() for line in _cut(found)]
    same = [kind for kind, found in differs.items() if not found and not (kind == "params" and diff.stale)]
    return lines + ([f"the same: {', '.join(same)}"] if same else [])


def _cut(items: list[str]) -> list[str]:
    return items if len(items) <= _MOST + 1 else [*items[:_MOST], f"and {len(items) - _MOST} more"]
