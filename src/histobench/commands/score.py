"""`histobench score`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def score(
    files: Annotated[list[Path], typer.Argument(help="Tables with a row per image: CSV, .xlsx or Markdown.")],
    manifest: Annotated[
        Path | None, typer.Option(help="A study's manifest, for labels and patients.")
    ] = None,
    image_column: Annotated[str | None, typer.Option(help="The column of image names or paths.")] = None,
    label_column: Annotated[str | None, typer.Option(help="The column of true labels.")] = None,
    patient_column: Annotated[str | None, typer.Option(help="The column of patients.")] = None,
    prediction_column: Annotated[str | None, typer.Option(help="The column of predicted labels.")] = None,
    score_column: Annotated[str | None, typer.Option(help="The column of probabilities or scores.")] = None,
    positive: Annotated[
        str | None, typer.Option(help="The positive class: its name, its code in the file, or NAME=CODE.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(help="A score above this is positive.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Score only these rows. May be repeated.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score anybody's predictions, and compare several.

    Intervals are over patients, and files are compared pairwise on the images that they share.
    """
    from histobench.foreign.images import read_manifest
    from histobench.foreign.predictions.reading import Options, read_predictions
    from histobench.foreign.predictions.scores import as_text, score_files

    options = Options(
        manifest=read_manifest(manifest) if manifest else None,
        image_column=image_column,
        label_column=label_column,
        patient_column=patient_column,
        prediction_column=prediction_column,
        score_column=score_column,
        positive=positive,
        threshold=threshold,
        where=where or [],
    )
    scores = score_files([read_predictions(path, options) for path in files])
    print(json.dumps(scores, indent=1) if as_json else as_text(scores))
