"""The inputs of many images, computed on every core and written straight to .npy files."""

from collections.abc import Callable, Iterator, Sequence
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
from histobench.images.files import read_rgb
from histobench.images.parallel import map_images
from histobench.inputs.shared.image_set import ImageSet
from histobench.inputs.shared.reuse import once, reusing
from histobench.inputs.shared.settings import Input, SetInput
from histobench.inputs.shared.stain import restain

CHUNK = 8  # images that a worker takes at once


def compute_input(settings: Input, files: Sequence[Path], bit_depth: int | None = None) -> np.ndarray:
    """An entry per image file, equal to what a study stores for it."""
    if not settings.from_images:
        raise InputError(f"histobench cannot compute the {settings.title} from images")
    _prepare_process()
    if isinstance(settings, SetInput):
        return np.stack(list(settings.entries(ImageSet(files, bit_depth))))
    return np.stack(map_images(lambda file: _entries([settings], bit_depth, file)[0], files, "features"))


def write_inputs(inputs: dict[Path, Input], images: ImageSet, workers: int) -> None:
    """Write each input to its file, as an array with an entry per image."""
    _prepare_process()
    per_image = {file: settings for file, settings in inputs.items() if not isinstance(settings, SetInput)}
    if per_image:
        _write_per_image(per_image, images, workers)
    for file, settings in inputs.items():
        if isinstance(settings, SetInput):
            entries = settings.entries(images)
            with atomic(file) as unfinished:
                _create(unfinished, next(entries), len(images.files))
                with unfinished.open("ab") as stream:
                    stream.writelines(entry.tobytes() for entry in entries)


def _write_per_image(inputs: dict[Path, Input], images: ImageSet, workers: int) -> None:
    count = len(images.files)
    compute = partial(_entries, list(inputs.values()), images.bit_depth)
    first = compute(images.files[0])  # gives the entries' shapes, and compiles the loops for all workers
    with ExitStack() as stack:
        files = [stack.enter_context(atomic(file)) for file in inputs]
        starts = [_create(file, entry, count) for file, entry in zip(files, first, strict=True)]
        forms = [(entry.shape, entry.dtype) for entry in first]
        write = partial(_write_entries, compute, list(zip(files, starts, forms, strict=True)))
        rows, rest = range(1, count), images.files[1:]
        if workers == 1 or count <= CHUNK:
            done: Iterator[None] = map(write, rows, rest)
        else:
            pool = ProcessPoolExecutor(min(workers, count // CHUNK + 1), initializer=_start_worker)
            stack.callback(pool.shutdown, cancel_futures=True)
            done = pool.map(write, rows, rest, chunksize=CHUNK)
        try:
            for _ in progress(done, "features", len(rows)):
                pass
        except BrokenProcessPool:
            raise InputError(
                "features: a worker was killed, probably for lack of memory. Set compute.workers lower"
            ) from None


def _entries(inputs: list[Input], bit_depth: int | None, file: Path) -> list[np.ndarray]:
    try:
        rgb = read_rgb(file, bit_depth)
        with reusing():
            return [settings.compute(once(restain, rgb, settings.stain)) for settings in inputs]
    except MemoryError:
        raise InputError(f"{file}: too large for this machine's memory") from None


def _create(file: Path, first: np.ndarray, count: int) -> int:
    """Begin an array with its first entry, and return where that starts."""
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": (count, *first.shape)}
    with file.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        start = stream.tell()
        stream.write(first.tobytes())
        return start


def _write_entries(
    compute: Callable[[Path], list[np.ndarray]], places: list[tuple[Path, int, tuple]], row: int, image: Path
) -> None:
    for entry, (file, start, form) in zip(compute(image), places, strict=True):
        if (entry.shape, entry.dtype) != form:
            raise InputError(
                f"{image}: its input '{file.parent.name}' differs from the others' in shape or type"
            )
        with file.open("r+b") as stream:
            stream.seek(start + row * entry.nbytes)
            stream.write(entry.tobytes())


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
