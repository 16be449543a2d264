"""`histobench audit`."""

import json
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer


def audit(
    table: Annotated[
        Path | None,
        typer.Argument(
            help="A CSV, TSV, xlsx or Markdown table, or a claims file (.yaml). Default: both papers."
        ),
    ] = None,
    test_size: Annotated[int | None, typer.Option(min=2, help="Images in the test set.")] = None,
    positives: Annotated[int | None, typer.Option(min=1, help="Positive test images.")] = None,
    negatives: Annotated[int | None, typer.Option(min=1, help="Negative test images.")] = None,
    min_size: Annotated[int | None, typer.Option(min=2, help="The test set is at least this large.")] = None,
    max_size: Annotated[
        int | None, typer.Option(min=2, help="The test set is at most this large. Default: 100,000.")
    ] = None,
    mean: Annotated[bool, typer.Option("--mean", help="The rows are means over folds or runs.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list with an entry per row.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if a row is impossible.")] = False,
) -> None:
    """Check whether printed metrics can come from a confusion matrix, and name the cells that cannot."""
    from histobench.auditing.claims import load_claims, shipped_papers
    from histobench.auditing.examine import examine
    from histobench.auditing.writing.documents import as_text, omissions
    from histobench.core.errors import InputError

    options = {
        "test_size": test_size,
        "positives": positives,
        "negatives": negatives,
        "min_size": min_size,
        "max_size": max_size,
        "mean": mean,
    }
    known = {name: value for name, value in options.items() if value}
    advice = []
    if table and table.suffix.lower() not in (".yaml", ".yml"):
        from histobench.auditing.reading.table_file import read_results, size_advice

        papers = [read_results(table, known)]
        advice = size_advice(papers[0])
    elif known:
        option = "--" + next(iter(known)).replace("_", "-")
        raise InputError(
            f"{option} goes with a table: claims files, as the papers' are, state this themselves"
        )
    else:
        papers = [load_claims(path) for path in ([table] if table else shipped_papers().values())]
    audits = [examine(claims) for claims in papers]
    rows = [row.model_dump() for result in audits for row in result.rows]
    if as_json:
        print(json.dumps(rows, indent=1))
        for result in audits:
            sys.stderr.writelines(f"{line}\n" for line in omissions(result))
    else:
        print(as_text(audits, shutil.get_terminal_size().columns if sys.stdout.isatty() else None))
    for line in advice:
        print(line, file=sys.stderr if as_json else sys.stdout)
    if strict and any(row["verdict"] == "impossible" for row in rows):
        raise typer.Exit(1)
