"""Asking git, which is all that provenance and `histobench diff` need of a repository."""

import subprocess
from pathlib import Path


def git(*arguments: str, folder: Path = Path()) -> bytes | None:
    """The output, or None if git refuses or is not installed."""
    try:
        done = subprocess.run(["git", "--no-optional-locks", *arguments], cwd=folder, capture_output=True)
    except FileNotFoundError:
        return None
    return done.stdout if done.returncode == 0 else None
