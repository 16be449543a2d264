"""Folders that histobench shares with the user: it removes only the files that it wrote there."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from histobench.core.errors import InputError
from histobench.core.files import read_json, write_json

LEDGER = ".histobench-files.json"


@contextmanager
def rewritten(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its files replace our earlier ones in `folder`."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file, where histobench writes a folder. Move it away first")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder.parent) as temporary:
        fresh = Path(temporary)
        yield fresh
        names = sorted(path.relative_to(fresh).as_posix() for path in fresh.rglob("*") if path.is_file())
        earlier = written(folder)
        write_json(folder / LEDGER, sorted({*earlier, *names}))  # so that a kill leaves no file unclaimed
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(fresh / name, folder / name)
        remove(folder, sorted(set(earlier) - set(names)))
        write_json(folder / LEDGER, names)


def written(folder: Path) -> list[str]:
    """Our files in `folder`, as paths below it."""
    ledger = folder / LEDGER
    return read_json(ledger) if ledger.exists() else []


def remove(folder: Path, names: list[str]) -> None:
    """Remove files below `folder`, and the folders that this leaves empty."""
    inside = folder.resolve()
    for name in names:
        path = (inside / name).parent.resolve() / Path(name).name
        if not path.is_relative_to(inside) or not path.is_file():
            continue
        path.unlink()
        while (path := path.parent) != inside and not any(path.iterdir()):
            path.rmdir()
