"""Running an encoder over many images. In a study each embedding is kept as it comes, so a run resumes."""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.forced import is_forced
from histobench.core.progress import progress
from histobench.core.store import WORK
from histobench.images.files import read_rgb
from histobench.inputs.shared.encoders.weights import locate
from histobench.inputs.shared.image_set import ImageSet
from histobench.inputs.shared.recipe import recipe
from histobench.inputs.shared.stain import restain

if TYPE_CHECKING:
    from histobench.inputs.encoder import Settings

KEPT = WORK / "embeddings"
BATCH = {"cpu": 8, "gpu": 64}  # a CPU is fastest while the activations fit its cache


def embeddings(settings: "Settings", images: ImageSet) -> Iterator[np.ndarray]:
    """A float32 vector per image, in order."""
    hashes = images.pixel_hashes
    if hashes is None:
        yield from encode(settings, images.files, images.bit_depth)
        return
    with _opened(KEPT / f"{recipe(settings)[:32]}.sqlite") as kept:
        done = (
            set() if is_forced() else {pixels for (pixels,) in kept.execute("select pixels from embeddings")}
        )
        missing = {
            pixels: file for pixels, file in zip(hashes, images.files, strict=True) if pixels not in done
        }
        vectors = encode(settings, list(missing.values()), images.bit_depth) if missing else ()
        try:
            for number, row in enumerate(zip(missing, map(np.ndarray.tobytes, vectors), strict=True), 1):
                kept.execute("insert or replace into embeddings values (?, ?)", row)
                if number % BATCH["gpu"] == 0:
                    kept.commit()
        finally:
            kept.commit()
        for pixels in hashes:
            (vector,) = kept.execute("select vector from embeddings where pixels = ?", [pixels]).fetchone()
            yield np.frombuffer(vector, np.float32)


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file)) as kept:
            kept.execute("create table if not exists embeddings (pixels text primary key, vector blob)")
            yield kept
    except sqlite3.Error as error:
        raise InputError(f"{file}: {error}. If it is damaged, delete it to encode afresh") from None


def encode(settings: "Settings", files: Sequence[Path], bit_depth: int | None) -> Iterator[np.ndarray]:
    """While the network works on one batch, threads prepare the next."""
    import torch

    from histobench.inputs.shared.encoders.networks import build

    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    torch.backends.cudnn.allow_tf32 = False  # its ten bits would make embeddings depend on the machine
    folder = locate(settings).folder
    with _blamed(settings):
        encoder = build(settings, folder, device)
    size = BATCH["cpu" if device.type == "cpu" else "gpu"]

    def prepare(file: Path) -> torch.Tensor:
        image = Image.fromarray(restain(read_rgb(file, bit_depth), settings.stain))
        with _blamed(settings):
            return encoder.prepare(image)

    def vectors(threads: ThreadPoolExecutor) -> Iterator[np.ndarray]:
        upcoming = threads.map(prepare, files[:size])
        for start in range(0, len(files), size):
            prepared = list(upcoming)
            upcoming = threads.map(prepare, files[start + size : start + 2 * size])
            with _blamed(settings), torch.inference_mode():
                batch = torch.stack(prepared)
                output = encoder.embed(batch.to(device, memory_format=torch.channels_last))
            if output.ndim != 2:
                raise InputError(
                    f"the encoder {settings.model} does not pool. Set its `pooling` as its card says"
                )
            yield from output.float().cpu().numpy().copy()

    with ThreadPoolExecutor(machine.cores()) as threads:
        yield from progress(vectors(threads), settings.title, len(files))


@contextmanager
def _blamed(settings: "Settings") -> Iterator[None]:
    """The libraries meet the user's weights and arguments here, and raise errors of every type."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"the encoder {settings.model} fails: {type(error).__name__}: {cause}") from None
