"""Write generated images under BreakHis's 7,909 names, to rehearse studies/paper without the real set.

    python benchmarks/rehearsal.py MKFOLD_FOLDER TARGET_FOLDER [--times 10] [--height H --width W]

The files are marked as generated. With --times, further patients repeat the real ones' counts of images;
the official folds do not list them, so take `published_folds` out of such a study.
"""

from pathlib import Path
from typing import Annotated

import typer

from histobench.core.errors import plain_errors
from histobench.datasets.sources.generated import write_images
from histobench.datasets.splitting.published import read_folds

Positive = Annotated[int, typer.Option(min=1)]


def rehearsal_names(mkfold: Path, times: int) -> list[str]:
    """A further patient is a real one with a number before the year, as in 114-22549 for 14-22549."""
    stems = sorted(set().union(*read_folds(mkfold).values()))
    return [stem.replace("-", f"-{copy or ''}", 1) + ".png" for copy in range(times) for stem in stems]


def main(
    mkfold: Path, target: Path, times: Positive = 1, height: Positive = 48, width: Positive = 64
) -> None:
    with plain_errors():
        names = rehearsal_names(mkfold, times)
        write_images(names, target, height, width)
    print(f"generated {len(names):,} images of {width}x{height} in {target}")


if __name__ == "__main__":
    typer.run(main)
