"""`histobench show`."""

from pathlib import Path
from typing import Annotated

import typer


def show(
    path: Annotated[
        Path, typer.Argument(metavar="[PATH]", help="A study's folder, or its results, such as results/demo.")
    ] = Path(),
    task: Annotated[str | None, typer.Option(help="Only this task's table.")] = None,
    md: Annotated[bool, typer.Option("--md", help="Print Markdown.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every task.")] = False,
) -> None:
    """Print a study's findings, and its scores with timing and parameter counts."""
    import json

    from histobench.report.glance import Glance
    from histobench.reproduction.results import COMPARISON, read_comparison
    from histobench.study.loading import load

    if md and as_json:
        raise typer.BadParameter("give --md or --json, not both")
    study = load(path).study
    has_verdicts = study.format > 1 and (study.folder / COMPARISON).exists()
    glance = Glance(study, read_comparison(study.folder) if has_verdicts else None, task)
    typer.echo(
        json.dumps(glance.content(), indent=1) if as_json else glance.markdown() if md else glance.text()
    )
