"""`histobench init`"""

from pathlib import Path
from typing import Annotated

import typer

DATA_HELP = "A known data set, a folder per class, or a table of path, label and patient. Default: the demo."
ENCODER_HELP = "A pretrained encoder to probe: its name on the Hugging Face hub, or a folder."


def init(
    folder: Annotated[Path, typer.Argument(help="A new folder, or a study to bring up to date.")],
    data: Annotated[Path | None, typer.Option(help=DATA_HELP)] = None,
    encoder: Annotated[str | None, typer.Option(help=ENCODER_HELP)] = None,
) -> None:
    """Make a study: git, DVC, the pipeline and commented params."""
    from histobench.workspace.init import init_study

    print("\n".join(init_study(folder, data, encoder)))
