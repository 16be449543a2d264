"""`histobench check-split`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def check_split(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Tables or JSON files that list the parts, or a file or folder per part."),
    ],
    images: Annotated[
        Path | None, typer.Option(help="The folder of the images that the tables name, to compare pixels.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(help="A study's manifest, for patients and pixels.")
    ] = None,
    image_column: Annotated[str | None, typer.Option(help="The column of image names or paths.")] = None,
    part_column: Annotated[str | None, typer.Option(help="The column that says train or test.")] = None,
    patient_column: Annotated[str | None, typer.Option(help="The column of patients.")] = None,
    pattern: Annotated[
        str | None,
        typer.Option(help="A regular expression that finds (?P<patient>...) in each image's path."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check anybody's split for leaks.

    Exits with 1 if two parts share an image, a slide, a case or copies of an image.
    """
    from histobench.foreign.splits import api

    result = api.check_split(
        *paths,
        images=images,
        manifest=manifest,
        pattern=pattern,
        image_column=image_column,
        part_column=part_column,
        patient_column=patient_column,
    )
    print(json.dumps(result, indent=1) if as_json else result)
    raise typer.Exit(int(result["leak"]))
