"""The studies of a git repository, as committed or as they lie in the working tree."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML, YAMLError

from histobench.core.errors import InputError
from histobench.study.git import git
from histobench.study.params_file import PARAMS_FILE
from histobench.study.stored import STUDY, StoredStudy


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
            if file.name == STUDY and file.with_name("metrics.json") in files
        )

    def study(self, folder: str) -> StoredStudy:
        return StoredStudy(Path(folder), self._read, f" in {self.name}")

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

    def ignores(self, path: str) -> bool:
        return bool(git("check-ignore", "--no-index", "--", path, folder=self.root))

    def changed_files(self, other: "Revision") -> list[str]:
        commits = [revision.commit for revision in (self, other) if revision.commit]
        return self._paths("diff", "--name-only", "-z", *commits, "--")

    def file_digest(self, path: str) -> str | None:
        """None if this revision lacks the file."""
        return hashlib.sha256(self._read(Path(path))).hexdigest() if path in self._files(path) else None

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


def revision(name: str | None, folder: Path = Path()) -> Revision:
    """A revision of the repository around `folder`. None is its working tree."""
    top = git("rev-parse", "--show-toplevel", folder=folder)
    if top is None:
        raise InputError(f"{folder.resolve()}: not in a git repository, or git is not installed")
    root = Path(os.fsdecode(top).removesuffix("\n"))
    if name is None:
        return Revision(root, "the working tree", None)
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}", folder=root)
    if commit is None or not commit.strip().isalnum():
        if not git("rev-list", "--all", "--max-count=1", folder=root):
            raise InputError(f"{root}: has no commit to compare with. Commit the results first")
        raise InputError(f"'{name}' is no commit of this repository. In a shallow clone, fetch it first")
    return Revision(root, name, commit.decode().strip())
