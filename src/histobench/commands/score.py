"""`histobench score`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def score(
    files: Annotated[
        list[Path], typer.Argument(help="Tables with a row per image or slide, or a folder of folds.")
    ],
    manifest: Annotated[
        Path | None, typer.Option(help="A study's manifest, for labels and patients.")
    ] = None,
    image_column: Annotated[str | None, typer.Option(help="The column of image names or paths.")] = None,
    label_column: Annotated[str | None, typer.Option(help="The column of true labels.")] = None,
    patient_column: Annotated[str | None, typer.Option(help="The column of patients.")] = None,
    prediction_column: Annotated[str | None, typer.Option(help="The column of predicted labels.")] = None,
    score_column: Annotated[str | None, typer.Option(help="The column of probabilities or scores.")] = None,
    pattern: Annotated[
        str | None,
        typer.Option(help="A regular expression that finds (?P<patient>...) in each image's path."),
    ] = None,
    classes: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="All classes, in the order of their codes.")
    ] = None,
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
    Files such as fold_0.csv and fold_1.csv are folds of one model.
    """
    from histobench.foreign.predictions import api

    result = api.score(
        files,
        classes=[name.strip() for name in classes.split(",")] if classes else None,
        positive=positive,
        threshold=threshold,
        manifest=manifest,
        pattern=pattern,
        where=where or [],
        image_column=image_column,
        label_column=label_column,
        patient_column=patient_column,
        prediction_column=prediction_column,
        score_column=score_column,
    )
    print(json.dumps(result, indent=1) if as_json else result)
