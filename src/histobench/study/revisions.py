"""The studies of a git repository, as committed or as they lie in the working tree."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import pandas as pd
from ruamel.yaml import YAML, YAMLError

from histobench.core.errors import InputError
from histobench.study.git import git
from histobench.study.params_file import PARAMS_FILE
from histobench.study.predictions import predictions_by_test_set
from histobench.study.results import Results, read_versioned

T = TypeVar("T")


@dataclass(frozen=True)
class Revision:
    root: Path
    name: str  # as typed
    commit: str | None  # None: the working tree

    def studies(self) -> list[str]:
        """The folders, from the repository's root, that hold a study's scores."""
        files = set(map(PurePosixPath, self._files(".json")))
        return sorted(
            str(file.parent)
            for file in files
            if file.name == "study.json" and file.with_name("metrics.json") in files
        )

    def study(self, folder: str) -> dict[str, Any]:
        path = Path(folder, "study.json")
        study = self._versioned(path)
        if not {"params", "datasets", "models", "hashes", "provenance"} <= study.keys():
            raise InputError(f"{path} in {self.name}: damaged, or not written by histobench")
        return study

    def params_files(self, folder: str) -> dict[Path, Any]:
        """The unchecked content of each params.yaml that sends its results to `folder`."""
        found = {}
        for path in map(Path, self._files(PARAMS_FILE.name)):
            with suppress(YAMLError, KeyError, TypeError):  # another program's, or it names no results
                raw = YAML(typ="safe", pure=True).load(self._read(path))
                results = self.root / path.parent / raw["paths"]["results"]
                if path.name == PARAMS_FILE.name and results.resolve() == (self.root / folder).resolve():
                    found[path] = raw
        return found

    def statuses(self, folder: str, model: str) -> list[str]:
        """Of each run."""
        path = Results(Path(folder)).facts_file(model)
        return [run["status"] for run in self._versioned(path)["runs"]]

    def predictions(self, folder: str, model: str) -> dict[tuple[str, str], pd.DataFrame]:
        path = Results(Path(folder)).predictions_file(model)
        return self._parse(path, lambda root: predictions_by_test_set(Results(root / folder), model))

    def pixel_hashes(self, folder: str, dataset: str) -> pd.Series:
        """By image."""
        path = Results(Path(folder)).manifest_file(dataset)
        manifest = self._parse(path, lambda root: Results(root / folder).manifest(dataset))
        return manifest.set_index("image")["pixel_hash"]

    def changed_code(self, other: "Revision") -> list[str]:
        commits = [revision.commit for revision in (self, other) if revision.commit]
        return self._paths("diff", "--name-only", "-z", *commits, "--", "*.py")

    def _files(self, ending: str) -> list[str]:
        if self.commit:
            listed = self._paths("ls-tree", "-r", "-z", "--name-only", self.commit)
        else:
            listed = self._paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [
            path for path in listed if path.endswith(ending) and (self.commit or (self.root / path).is_file())
        ]

    def _paths(self, *arguments: str) -> list[str]:
        listing = git(*arguments, folder=self.root)
        if listing is None:
            raise InputError(f"{self.root}: `git {arguments[0]}` failed for {self.name}")
        return os.fsdecode(listing).split("\0")[:-1]

    def _read(self, path: Path) -> bytes:
        if self.commit is None:
            return (self.root / path).read_bytes()
        content = git("cat-file", "blob", f"{self.commit}:{path.as_posix()}", folder=self.root)
        if content is None:
            raise InputError(f"{path}: not in {self.name}. Commit the whole of a study's results")
        return content

    def _versioned(self, path: Path) -> dict[str, Any]:
        return self._parse(path, lambda root: read_versioned(root / path))

    def _parse(self, path: Path, reader: Callable[[Path], T]) -> T:
        """Give `reader` a root folder in which `path` is as in this revision."""
        if ".." in path.parts or path.is_absolute():
            raise InputError(f"{path}: a study.json in {self.name} names a file outside its study")
        with tempfile.TemporaryDirectory() as temporary:
            copy = Path(temporary, path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(self._read(path))
            try:
                return reader(Path(temporary))
            except InputError as error:
                raise InputError(str(error).replace(str(copy), f"{path} in {self.name}")) from None


def revision(name: str | None) -> Revision:
    """A revision of the repository around the current folder. None is its working tree."""
    top = git("rev-parse", "--show-toplevel")
    if top is None:
        raise InputError(f"{Path.cwd()}: not in a git repository, or git is not installed")
    root = Path(os.fsdecode(top).removesuffix("\n"))
    if name is None:
        return Revision(root, "the working tree", None)
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if commit is None or not commit.strip().isalnum():
        if not git("rev-list", "--all", "--max-count=1"):
            raise InputError(f"{root}: has no commit to compare with. Commit the results first")
        raise InputError(f"'{name}' is no commit of this repository. In a shallow clone, fetch it first")
    return Revision(root, name, commit.decode().strip())
