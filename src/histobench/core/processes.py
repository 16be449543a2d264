"""The life of a local worker process."""

import atexit
import gc
import multiprocessing
import os
import sys
import threading


def become_worker() -> None:
    """End with the parent, even a killed one, and start and stop quickly."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(50_000)  # at the default, collections take a fifth of importing Keras
    atexit.register(_exit_at_once)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _exit_at_once() -> None:
    """Taking TensorFlow's modules apart would cost a second."""
    sys.stdout.flush()
    os._exit(0)
