"""Grey and RGB TIFF files, however their samples are laid out."""

import logging
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffFrame, TiffPage

from histobench.core.errors import InputError
from histobench.images.samples import Samples, check_size

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # about tags that we do not use

_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def decode_tiff(file: BinaryIO, path: Path) -> Samples | None:
    """None if the colours need converting, as from a palette or CMYK."""
    # `_multifile` would open the other files that OME metadata name.
    with TiffFile(file, _multifile=False) as tiff:
        page = tiff.pages.first
        check_size(path, page.imagewidth, page.imagelength * page.imagedepth)
        if page.dtype is None or page.dtype.kind not in "ub" or page.bitspersample > 16:
            raise InputError(
                f"{path}: has signed, 32-bit or floating-point samples. Save it with 8 or 16 bits"
            )
        if not _is_grey_or_rgb(page):
            return None
        planes = [_samples(plane) for plane in _channel_pages(tiff, path)]
        samples = np.dstack(planes) if len(planes) > 1 else planes[0]
        colours = _colour_count(page, samples.shape[2], path)
        extra = page.extrasamples[-1] if page.extrasamples and samples.shape[2] > colours else None
        return Samples(
            samples[..., :colours],
            _bits(page, samples[..., :colours]),
            samples[..., -1:] if extra in _ALPHAS else None,
            premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
            white_is_zero=page.photometric == PHOTOMETRIC.MINISWHITE
            and "PhotometricInterpretation" in page.tags,
            orientation=page.tags.valueof("Orientation", 1),
        )


def bits_per_sample(file: BinaryIO) -> int:
    with TiffFile(file) as tiff:
        return tiff.pages.first.bitspersample


def _is_grey_or_rgb(page: TiffPage) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression == COMPRESSION.JPEG  # whose decoder gives RGB
    return page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)


def _channel_pages(tiff: TiffFile, path: Path) -> list[TiffPage | TiffFrame]:
    """The first page, or three grey ones. Previews, and further depths or times, are passed over."""
    first = tiff.pages.first
    if first.samplesperpixel > 1:
        return [first]
    if not _has_last_page(tiff):
        raise ValueError("a page is missing")
    if len(tiff.pages) == 1:
        return [first]
    axes = set(tiff.series[0].axes)
    if axes & {"Z", "T"} and "C" not in axes:
        return [first]
    pages = [page for page in tiff.pages if (page.shape, page.dtype) == (first.shape, first.dtype)]
    if len(pages) not in (1, 3):
        raise InputError(f"{path}: has {len(pages)} grey pages, not red, green and blue. Save it as RGB")
    return pages


def _has_last_page(tiff: TiffFile) -> bool:
    """The last page points to no other. Where one that it points to is lost, tifffile only logs that."""
    if (pointer := tiff.pages.next_page_offset) is None:
        return False
    tiff.filehandle.seek(pointer)
    return tiff.filehandle.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)


def _samples(page: TiffPage | TiffFrame) -> np.ndarray:
    """As (height, width, samples), whether stored by pixel or by plane."""
    end = page.dataoffsets[-1] + page.databytecounts[-1]
    if page.compression == COMPRESSION.JPEG and end > page.parent.filehandle.size:  # it would be filled in
        raise ValueError("its last pixels are missing")
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return planes[0] if len(planes) == 1 else np.dstack(list(planes))


def _colour_count(page: TiffPage, samples: int, path: Path) -> int:
    if page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        return 3
    channels = samples - sum(extra in _ALPHAS for extra in page.extrasamples)
    if channels not in (1, 3):
        raise InputError(f"{path}: has {channels} channels, not red, green and blue. Save it as RGB")
    return channels


def _bits(page: TiffPage, colours: np.ndarray) -> int | None:
    """A tag that says 16, as writers do by default, tells nothing. Nor does one that the samples belie."""
    if page.bitspersample != 16:
        return page.bitspersample
    top = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    stated = re.search(r'SignificantBits="(\d+)"', page.description)
    bits = int(stated[1]) if stated else top.bit_length() if top & (top + 1) == 0 else 16
    return bits if 8 <= bits < 16 and int(colours.max()) < 2**bits else None
