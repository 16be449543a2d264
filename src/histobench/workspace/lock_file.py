"""Removing those of DVC's lock files that a kill has cut short. `make` runs this before `dvc repro`."""

import json
from pathlib import Path

from dvc.dvcfile import Lockfile
from dvc.utils.serialize import ParseError, load_yaml
from dvc.utils.strictyaml import YAMLValidationError


def remove_if_broken(lock: Path) -> None:
    """`lock` is a study's dvc.lock. DVC's list of the files in use lies in the project around it."""
    lists = (folder / ".dvc/tmp/rwlock" for folder in lock.absolute().parents)
    if in_use := next(filter(Path.exists, lists), None):
        try:
            json.loads(in_use.read_bytes())
        except ValueError:
            in_use.unlink()
    try:
        if lock.exists():
            Lockfile.validate(load_yaml(lock))
    except (ParseError, YAMLValidationError):
        if b"<<<<<<<" not in lock.read_bytes():  # a merge's conflict is the user's to settle
            print(f"{lock} was cut short, so it is made anew. Finished runs are reused.")
            lock.unlink()


if __name__ == "__main__":
    remove_if_broken(Path("dvc.lock"))
