"""`histobench init`"""

from pathlib import Path
from typing import Annotated

import typer

DATA_HELP = (
    "BreakHis, Osteosarcoma, a folder per class, or a table of path, label and patient. Default: the demo."
)


def init(
    folder: Annotated[Path, typer.Argument(help="A new folder, or a study to link to this installation.")],
    data: Annotated[Path | None, typer.Option(help=DATA_HELP)] = None,
) -> None:
    """Make a study: git, DVC, the pipeline and commented params."""
    from histobench.workspace.init import init_study

    print("\n".join(init_study(folder, data)))
