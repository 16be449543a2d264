"""`histobench check-split`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def check_split(
    paths: Annotated[
        list[Path],
        typer.Argument(help="A table with a part column, a file or folder per part, or mkfold's files."),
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
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check anybody's split for leaks.

    Exits with 1 if two parts share an image, a slide, a case or equal pixels.
    """
    from histobench.foreign.images import read_manifest
    from histobench.foreign.splits.check import as_text, check
    from histobench.foreign.splits.reading import SplitReader

    reader = SplitReader(
        image_column,
        part_column,
        patient_column,
        read_manifest(manifest) if manifest else None,
        [images] if images else [],
    )
    rows = reader.read(paths)
    findings = check(rows, reader.image_folders, reader.notes)
    print(json.dumps(findings, indent=1) if as_json else as_text(findings))
    raise typer.Exit(int(findings["leak"]))
