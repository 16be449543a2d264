"""The life of a local worker process."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

STDERR = 2


def become_worker() -> None:
    """End with the parent, even a killed one, and start and stop quickly."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, even inside compiled code
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    collect_rarely()
    atexit.register(_exit_at_once)


def collect_rarely() -> None:
    """At Python's default, collecting garbage takes a fifth of importing Keras or of writing a report."""
    gc.set_threshold(50_000)


@contextmanager
def captured_stderr() -> Iterator[list[str]]:
    """Hold back what libraries write to standard error. The list gets its lines as the block ends."""
    lines: list[str] = []
    kept = os.dup(STDERR)
    with TemporaryFile("w+", errors="replace") as file:
        os.dup2(file.fileno(), STDERR)
        try:
            yield lines
        finally:
            os.dup2(kept, STDERR)
            os.close(kept)
            file.seek(0)
            lines += file.read().splitlines()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _exit_at_once() -> None:
    """Taking TensorFlow's modules apart would cost a second."""
    sys.stdout.flush()
    os._exit(0)
