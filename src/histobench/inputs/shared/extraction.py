"""The inputs of many images, computed on every core and written straight to .npy files."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from histobench.core.errors import InputError
from histobench.core.files import atomic
from histobench.core.processes import become_worker
from histobench.core.progress import progress
from histobench.images.files import read_ingested
from histobench.inputs.shared.inputs import compute_inputs
from histobench.study.params import Features

CHUNK = 4  # images that a worker takes at once

Places = dict[str, tuple[Path, int]]  # each input's file, and where its first entry begins


def write_inputs(
    images: Sequence[Path], files: dict[str, Path], features: Features, image_size: int, workers: int
) -> None:
    """Write each input named in `files` as an array with one entry per image."""
    _prepare_process()
    # A tiny image gives the entries' shapes, and compiles the loops once for all workers.
    # It is read-only like a decoded one, or each worker would compile for that type.
    tiny = np.zeros((8, 8, 3), np.uint8)
    tiny.setflags(write=False)
    example = compute_inputs(tiny, features, image_size)
    with ExitStack() as stack:
        places = {
            name: _create(stack.enter_context(atomic(file)), example[name], len(images))
            for name, file in files.items()
        }
        write = partial(_write_entry, places, features, image_size)
        rows = range(len(images))
        if workers == 1:
            done: Iterator[None] = map(write, rows, images)
        else:
            pool = ProcessPoolExecutor(min(workers, len(images) // CHUNK + 1), initializer=_start_worker)
            stack.callback(pool.shutdown, cancel_futures=True)
            done = pool.map(write, rows, images, chunksize=CHUNK)
        try:
            for _ in progress(done, "features", len(images)):
                pass
        except BrokenProcessPool:
            raise InputError(
                "features: a worker was killed, probably for lack of memory. Set compute.workers lower"
            ) from None


def _create(file: Path, entry: np.ndarray, count: int) -> tuple[Path, int]:
    header = np.lib.format.header_data_from_array_1_0(entry) | {"shape": (count, *entry.shape)}
    with file.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        return file, stream.tell()


def _write_entry(places: Places, features: Features, image_size: int, row: int, image: Path) -> None:
    try:
        inputs = compute_inputs(read_ingested(image), features, image_size)
    except MemoryError:
        raise InputError(f"{image}: too large for this machine's memory") from None
    for name, (file, start) in places.items():
        with file.open("r+b") as stream:
            stream.seek(start + row * inputs[name].nbytes)
            stream.write(inputs[name].tobytes())


def _prepare_process() -> None:
    cv2.setNumThreads(1)
    # Once glibc has freed so large a block, it keeps smaller ones for reuse. Otherwise every image's
    # temporaries are fresh pages, which cost a third of the time.
    # NumPy marks the second one for huge pages, which the temporaries then inherit.
    for _ in range(2):
        np.empty(31 << 20, np.uint8)


def _start_worker() -> None:
    _prepare_process()
    become_worker()
