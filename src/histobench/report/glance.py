"""A study in a screen or two: what `histobench show` prints, and what the report stage ends with."""

import textwrap
from dataclasses import asdict
from typing import Any

from tabulate import tabulate

from histobench.core.errors import InputError
from histobench.report import naming, reading
from histobench.report.findings.summary import findings, question
from histobench.report.findings.verdicts import judged
from histobench.report.tables.claims import rerun_cells
from histobench.report.tables.differences import gap_cell
from histobench.report.tables.formats import markdown_grid
from histobench.report.tables.runs import costs
from histobench.report.tables.table import Cell, Record, Table, amount, estimate, model_cell, share
from histobench.report.words import capital, percent, shortened
from histobench.reproduction.results import Comparison
from histobench.study.stored import StoredStudy
from histobench.tables.markup import markdown_text, terminal_text

COLUMNS = 120
_ROWS = 36  # of all tasks' tables. The tasks past that get a line each
_SHORT = {"Training (s)": "Fit (s)", "Inference (ms per image)": "Infer (ms)"}


class Glance:
    def __init__(self, study: StoredStudy, comparison: Comparison | None, task: str | None = None) -> None:
        """With `task`, only that one has its table."""
        self.study, self.comparison, self.tasks = study, comparison, reading.leading_tasks(study)
        if task and task not in self.tasks:
            raise InputError(f"--task: '{task}' is not one of {', '.join(self.tasks)}")
        self.task, self.findings = task, findings(study, comparison)

    def headline(self) -> str:
        lead = f"Findings of the {self.study.name} study. {findings_scope(self.study)}"
        return "\n".join(
            [_wrapped(lead), *(_wrapped(f"{f.topic}: {f.headline}", "  ") for f in self.findings)]
        )

    def text(self) -> str:
        opening = _wrapped(f"{question(self.study)} {self.study.note}")
        blocks = [f"{_wrapped(table.title)}\n{_grid(table)}" for table in self._tables()]
        return "\n\n".join([opening, self.headline(), *blocks, _wrapped(self._small_print())])

    def markdown(self) -> str:
        bullets = "\n".join(f"- **{each.topic}.** {markdown_text(each.headline)}" for each in self.findings)
        opening = f"{question(self.study)} {self.study.note} {findings_scope(self.study)}"
        blocks = [f"### {markdown_text(table.title)}\n\n{markdown_grid(table)}" for table in self._tables()]
        title = f"## {markdown_text(self.study.name)}"
        return "\n\n".join(
            [title, markdown_text(opening), bullets, *blocks, markdown_text(self._small_print())]
        )

    def content(self) -> dict[str, Any]:
        """For programs: every task's table, with the names and numbers of the CSV files."""
        tables = {task: self._overview(task) for task in ([self.task] if self.task else self.tasks)}
        return {
            "study": self.study.name,
            "note": self.study.note,
            "source": naming.source(self.study, self.tasks, self.study.models),
            "question": question(self.study),
            "findings": [asdict(finding) for finding in self.findings],
            "verdicts": judged(self.comparison) if self.comparison else [],
            "tasks": {task: {"title": table.title, "rows": _stored(table)} for task, table in tables.items()},
        }

    def _tables(self) -> list[Table]:
        if self.task:
            return [self._overview(self.task)]
        tables = self._verdicts()
        rest = list(self.tasks)
        while rest:
            table = self._overview(rest[0])
            if rest != self.tasks and sum(len(each.rows) + 4 for each in [*tables, table]) > _ROWS:
                break
            tables.append(table)
            rest.pop(0)
        return [*tables, self._briefly(rest)] if rest else tables

    def _verdicts(self) -> list[Table]:
        records: list[Record] = []
        for claim in judged(self.comparison) if self.comparison else []:
            cells = rerun_cells(self.study, claim, claim)
            plain = {name: cell if isinstance(cell, str) else _bare(cell) for name, cell in cells.items()}
            plain["Best of"] = amount(claim["best_of"])
            records.append({"Claim": f"{claim['paper_model']}, {claim['paper_task']}", **plain})
        return [Table("Printed accuracies beside ours, in percent", records, "")] if records else []

    def _overview(self, task: str) -> Table:
        study, gaps = self.study, reading.gaps(self.study, task)
        names = {
            each: capital(naming.by_words(study, task, each)) for each in reading.shown_protocols(study, task)
        }
        *leaky, main = names
        records: list[Record] = []
        for model, entry in reading.ranked(study, task, main).items():
            runs = study.models[model].runs_of(task)
            others = {names[each]: study.entry(model, task, each) for each in leaky}
            records.append(
                {
                    "Model": model_cell(study, model),
                    names[main]: estimate(entry["metrics"]["balanced_accuracy"]),
                    **{
                        name: share(reading.balanced(other)) if other else ""
                        for name, other in others.items()
                    },
                    "Gap": _bare(gap_cell(gaps[model])) if model in gaps else "",
                    **{_SHORT.get(name, name): cell for name, cell in costs(study, task, model).items()},
                    "Failed": amount(
                        sum(run.status != "ok" for run in runs if run.protocol in names) or None
                    ),
                }
            )
        controls: dict[str, Record] = {}
        for protocol in names:
            for name, control in reading.controls(study, task, protocol).items():
                cell = estimate(control.balanced_accuracy.model_dump())
                record = controls.setdefault(
                    name, {"Model": f"control: {name.lower()} (chance {percent(control.chance)})"}
                )
                record[names[protocol]] = cell if protocol == main else _bare(cell)
        return Table(
            f"{naming.task_title(study, task)}: balanced accuracy", [*records, *controls.values()], ""
        )

    def _briefly(self, tasks: list[str]) -> Table:
        records: list[Record] = []
        for task in tasks:
            model, entry = next(
                iter(reading.ranked(self.study, task, self.study.main_protocol(task)).items())
            )
            gap = reading.gaps(self.study, task).get(model)
            records.append(
                {
                    "--task": task,
                    "Highest": model_cell(self.study, model),
                    "Split": naming.by_words(self.study, task, self.study.main_protocol(task)),
                    "Balanced accuracy": estimate(entry["metrics"]["balanced_accuracy"]),
                    "Gap": _bare(gap_cell(gap)) if gap else "",
                }
            )
        return Table("The other tasks", records, "")

    def _small_print(self) -> str:
        sizes = naming.network_sizes(self.study, self.tasks, self.study.models)
        text = (
            "In percent, with 95% intervals where groups are enough. Gap: the score by image minus the one "
            "with groups kept apart. Fit: the median of a run. Infer: per image. Failed runs diverged or "
            "answered one class."
        )
        return text + f" Networks: {sizes}." * bool(sizes)


def findings_scope(study: StoredStudy) -> str:
    task = reading.leading_tasks(study)[0]
    return f"Scores are balanced accuracies (every class counts alike) on {naming.task_words(study, task)}."


def _bare(cell: Cell) -> Cell:
    return Cell(cell.text, cell.stored, style=cell.style)


def _stored(table: Table) -> list[dict[str, Any]]:
    return [{name: cell.stored or cell.text or None for name, cell in row.items()} for row in table.rows]


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(terminal_text(text), COLUMNS, initial_indent=indent, subsequent_indent=2 * indent)


def _grid(table: Table) -> str:
    """Long names are cut until it fits."""
    align = ["right" if name in table.numeric else "left" for name in table.headings]
    texts = [[f"{c.text} ({c.interval})" if c.interval else c.text for c in line] for line in table.lines()]
    for most in range(64, 18, -1):
        rows = [[shortened(terminal_text(text), most) for text in line] for line in texts]
        grid = tabulate([table.headings, *rows], tablefmt="plain", disable_numparse=True, colalign=align)
        if max(map(len, grid.splitlines())) <= COLUMNS:
            break
    return grid
