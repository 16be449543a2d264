"""`histobench export`"""

from pathlib import Path
from typing import Annotated

import typer

from histobench.commands.predict import RUN_HELP


def export(
    run: Annotated[Path, typer.Argument(help=RUN_HELP)],
    file: Annotated[Path, typer.Argument(help="NAME.keras for a network, NAME.skops for an estimator.")],
) -> None:
    """Write a trained model, with its scaling, as a file that loads without histobench."""
    from histobench.workspace.trained import export_model, open_stored

    card, *code = export_model(open_stored(run), file)
    print(f"Wrote {file}. {card} describes its input and classes.")
    for path in code:
        print(f"{path} defines its own types: Python must be able to import it.")
