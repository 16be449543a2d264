"""`histobench predict`"""

from pathlib import Path
from typing import Annotated

import typer

RUN_HELP = "A run's folder, such as models/cnet/demo/image_kfold/repeat0-fold0-seed0."


def predict(
    run: Annotated[Path, typer.Argument(help=RUN_HELP)],
    images: Annotated[list[Path], typer.Argument(help="Image files, or folders of them.")],
) -> None:
    """Apply a trained model, with its own preprocessing, to images. Prints CSV."""
    from histobench.core.formulas import guarded
    from histobench.workspace.trained import open_stored, predict_images

    stored = open_stored(run)
    table = predict_images(stored, images)
    notes = [f"The positive class is {stored.classes[1]!r}."] if len(stored.classes) == 2 else []
    if stored.card["generated"]:
        notes.append("This model was trained on generated images.")
    if stored.card["status"] != "ok":
        notes.append(f"Its run is marked {stored.card['status']}.")
    if notes:
        typer.echo(" ".join(notes), err=True)
    text = ["path", "predicted"]
    table[text] = table[text].map(guarded)
    print(table.to_csv(index=False, lineterminator="\n"), end="")
