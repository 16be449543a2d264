"""Whether the user asked for a real re-run."""

import os
import re

import psutil

_FORCE = re.compile(r"--force(-downstream)?|-[a-zA-Z]*f[a-zA-Z]*")


def is_forced() -> bool:
    """DVC does not tell a stage of `--force`, so this reads the command line that started it."""
    if "DVC_STAGE" not in os.environ:
        return False
    for parent in psutil.Process().parents():
        try:
            words = parent.cmdline()
        except psutil.Error:
            return False
        if "repro" in words or {"exp", "run"} <= set(words):
            return any(map(_FORCE.fullmatch, words))
    return False
