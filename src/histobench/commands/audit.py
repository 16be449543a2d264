"""`histobench audit`."""

import json
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer


def audit(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A table (CSV, TSV, xlsx), a document (PDF, LaTeX, HTML, Markdown, text), a claims file "
            "(.yaml), or - for pasted text. Default: the papers that come with histobench."
        ),
    ] = None,
    classes: Annotated[int | None, typer.Option(min=2, help="Number of classes.")] = None,
    folds: Annotated[
        int | None, typer.Option(min=1, help="Folds or runs behind each row; 1 for one test set.")
    ] = None,
    fold_sizes: Annotated[
        str | None,
        typer.Option(help="equal, stratified, same (runs on one set), or positives+negatives: 20+30,21+29."),
    ] = None,
    mean: Annotated[bool, typer.Option("--mean", help="The rows are means over folds or runs.")] = False,
    test_size: Annotated[
        int | None, typer.Option(min=2, help="Images in the one test set, or with --folds in all folds.")
    ] = None,
    positives: Annotated[
        int | None, typer.Option(min=1, help="Positive test images, of two classes.")
    ] = None,
    negatives: Annotated[int | None, typer.Option(min=1, help="Negative test images.")] = None,
    min_size: Annotated[int | None, typer.Option(min=2, help="The test set is at least this large.")] = None,
    max_size: Annotated[
        int | None, typer.Option(min=2, help="The test set is at most this large. Default: 100,000.")
    ] = None,
    table: Annotated[str | None, typer.Option(help="Only this table of a document: 2, or 'line 40'.")] = None,
    review: Annotated[
        bool, typer.Option("--review", help="Print a paragraph per finding, for a referee report.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list with an entry per row.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if a row is impossible.")] = False,
) -> None:
    """Check whether printed metrics can be true, and name the cells that cannot."""
    from histobench.auditing import api
    from histobench.auditing.writing.documents import omissions
    from histobench.core.errors import InputError

    if review and as_json:
        raise InputError("give --review or --json, not both")
    result = api.audit(
        sys.stdin.buffer.read().decode("utf-8-sig", "replace") + "\n" if str(file) == "-" else file,
        classes=classes,
        folds=folds,
        fold_sizes=fold_sizes,
        mean=mean,
        test_size=test_size,
        positives=positives,
        negatives=negatives,
        min_size=min_size,
        max_size=max_size,
        table=table,
    )
    if review or as_json:
        print(result.review if review else json.dumps(result, indent=1))
        remarks = [*(line for paper in result.papers for line in omissions(paper)), *result.advice]
        sys.stderr.writelines(f"{line}\n" for line in remarks)
    else:
        print(result.text(shutil.get_terminal_size().columns if sys.stdout.isatty() else None))
    if strict and any(row["verdict"] == "impossible" for row in result):
        raise typer.Exit(1)
