"""Removing a dvc.lock that a kill has cut short. `make` runs this before `dvc repro`."""

from pathlib import Path

from dvc.dvcfile import Lockfile
from dvc.utils.serialize import ParseError, load_yaml
from dvc.utils.strictyaml import YAMLValidationError


def remove_if_broken(lock: Path) -> None:
    try:
        if lock.exists():
            Lockfile.validate(load_yaml(lock))
    except (ParseError, YAMLValidationError):
        if b"<<<<<<<" not in lock.read_bytes():  # a merge's conflict is the user's to settle
            print(f"{lock} was cut short, so it is made anew. Finished runs are reused.")
            lock.unlink()


if __name__ == "__main__":
    remove_if_broken(Path("dvc.lock"))
