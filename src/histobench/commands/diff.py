"""`histobench diff`."""

from enum import StrEnum
from typing import Annotated

import typer

Metric = StrEnum(
    "Metric",
    "balanced_accuracy accuracy precision npv recall specificity fpr fnr f1 macro_f1 mcc auc "
    "patient_recognition_rate",
)


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The older revision.")] = "HEAD",
    new: Annotated[
        str | None, typer.Argument(metavar="NEW", help="The newer revision; by default the working tree.")
    ] = None,
    study: Annotated[str | None, typer.Option(help="Only this study: its folder's name in results/.")] = None,
    metric: Annotated[Metric, typer.Option(help="The metric to judge.")] = Metric.balanced_accuracy,
    tolerance: Annotated[
        float, typer.Option(min=0, max=100, help="The drop that may pass, in percentage points.")
    ] = 2,
    md: Annotated[bool, typer.Option("--md", help="Print Markdown, for a pull request.")] = False,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 1 if a score is worse, and 2 unless every drop beyond the tolerance is ruled out.",
        ),
    ] = False,
) -> None:
    """Tell real changes in the scores of two git revisions from noise."""
    from histobench.diff.changes import diff_studies, has_regression
    from histobench.diff.changes_text import diff_text
    from histobench.study.revisions import revision

    before, after = revision(old), revision(new)
    diffs = diff_studies(before, after, study, metric.value, tolerance / 100)
    typer.echo(diff_text(diffs, before.name, after.name, metric.value, tolerance, md))
    if fail_on_regression and has_regression(diffs):
        raise typer.Exit(1)
