"""Faults that the user can mend, and how they are shown."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the shell's status after Ctrl-C


class InputError(Exception):
    """A fault in the user's files or settings. The message names the file and the cause."""


@contextmanager
def stored_file(path: object, *faults: type[Exception]) -> Iterator[None]:
    """Blame a ValueError of the block, or one of `faults`, on the file of ours that it reads."""
    faults += (ValueError,)
    try:
        yield
    except FileNotFoundError:
        raise
    except faults:
        raise InputError(f"{path}: damaged, or not written by histobench") from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a fault of the input or the machine into a message without a traceback, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Finished runs are kept.", file=sys.stderr)
        raise SystemExit(INTERRUPTED) from None
    except InputError as error:
        message = str(error)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = "the disk is full. Free some space and run the command again: finished runs are kept"
        else:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    else:
        return
    print(f"error: {message}", file=sys.stderr)
    raise SystemExit(2)
