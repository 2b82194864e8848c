"""JPEG 2000, decoded at a lower resolution level if large: in full it needs some 20 bytes a pixel."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

import cv2
import imagecodecs
import numpy as np
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from gdask.errors import UnreadableImageError
from gdask.images.limits import check_size, reduction_for
from gdask.images.metadata import square_dpi
from gdask.images.pixels import MODES, Raster, open_header, raster_of_array, raster_of_image

# The most that can be decoded in one piece within 2 GB.
MAX_WHOLE_PIXELS = 70_000_000
SIZE_MARKER, CODING_MARKER = 0xFF51, 0xFF52
_CODESTREAM = b"\xff\x4f\xff\x51"
SIGNATURES = (_CODESTREAM, b"\0\0\0\x0cjP  \r\n\x87\n")
# The boxes that hold the resolution boxes and the codestream.
_CONTAINERS = (b"jp2h", b"res ", b"jp2c")
METRES_PER_INCH = 0.0254


@dataclass(frozen=True)
class _Coding:
    """How a codestream is tiled and compressed."""

    tile_pixels: int
    bits: int
    # How many times the image can be halved by leaving detail undecoded.
    levels: int


def read_jpeg2000(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a JP2 file or a bare codestream, reducing a large one on the way."""
    image = open_header(Jpeg2KImageFile, file)
    size = image.size
    check_size(*size, max_pixels)
    dpi = _dpi(file)
    return replace(_raster(image, file, reduction_for(*size)), full_size=size, dpi=dpi)


def _raster(image: Jpeg2KImageFile, file: IO[bytes], reduction: int) -> Raster:
    coding, (width, height) = _coding(file), image.size
    piece = min(coding.tile_pixels, width * height)
    # Pillow rounds deep colour to 8 bits in a way that makes pure white overflow to black.
    overflows = coding.bits > 8 and image.mode in MODES.values()
    halvings = min(reduction.bit_length() - 1, coding.levels)
    fits_whole = width * height <= MAX_WHOLE_PIXELS
    if overflows and not halvings and fits_whole:
        return _whole_raster(file)

    if piece >> 2 * halvings > MAX_WHOLE_PIXELS:
        raise UnreadableImageError("a JPEG 2000 this large needs tiles or resolution levels")
    if halvings:
        # The decoder rounds the reduced size up and Pillow to the nearest, which fails unless they agree.
        image._size = (width + -width % 2**halvings, height + -height % 2**halvings)
        image.reduce = halvings
    if not overflows:
        return raster_of_image(image, 2**halvings)
    planes = [_without_overflow(np.array(plane)) for plane in image.split()]
    # The samples may use fewer bits than they have, and Pillow keeps only the highest 8.
    if fits_whole and planes[0].max() < 128:
        return _whole_raster(file)
    return raster_of_array(np.dstack(planes), image.mode, orientation=1, reduction=2**halvings)


def _whole_raster(file: IO[bytes]) -> Raster:
    file.seek(0)
    samples = np.atleast_3d(imagecodecs.jpeg2k_decode(file.read(), numthreads=1))
    return raster_of_array(samples, MODES[samples.shape[2]], orientation=1)


def _without_overflow(plane: np.ndarray) -> np.ndarray:
    """Restores white that overflowed to zero: a patch of zeros whose edge is mostly bright."""
    count, patches = cv2.connectedComponents((plane == 0).view(np.uint8))
    beside = cv2.dilate(plane, np.ones((3, 3), np.uint8))
    edge = (patches > 0) & (beside > 0)
    was_white = np.bincount(patches[edge], beside[edge] - 127.5, count) > 0
    # Only a plane that is zero throughout has no edge: the alpha of an opaque picture.
    plane[was_white[patches] | (not plane.any())] = 255
    return plane


def _coding(file: IO[bytes]) -> _Coding:
    """Reads the SIZ and COD segments of the codestream's main header (ITU-T T.800, A.5.1 and A.6.1)."""
    for _ in _boxes(file):
        pass
    segments: dict[int, bytes] = {}
    while CODING_MARKER not in segments:
        marker, length = struct.unpack(">HH", file.read(4))
        segments[marker] = file.read(max(length - 2, 0))
        if marker < 0xFF00:
            raise ValueError("no coding style in the header")
    size, style = segments[SIZE_MARKER], segments[CODING_MARKER]
    tile_width, tile_height = struct.unpack_from(">II", size, 18)
    return _Coding(tile_width * tile_height, (size[36] & 0x7F) + 1, levels=style[5])


def _dpi(file: IO[bytes]) -> float | None:
    """The capture resolution, or else the display resolution, which Pillow ignores (T.800, I.5.3.7)."""
    stated = {kind: file.read(10) for kind in _boxes(file) if kind in (b"resc", b"resd")}
    if not stated:
        return None
    fields = struct.unpack(">HHHHbb", stated.get(b"resc") or stated[b"resd"])
    down, across = (
        numerator / denominator * 10.0**exponent * METRES_PER_INCH if denominator else 0
        for numerator, denominator, exponent in zip(fields[0:4:2], fields[1:4:2], fields[4:], strict=True)
    )
    return square_dpi(across, down)


def _boxes(file: IO[bytes]) -> Iterator[bytes]:
    """Yields the type of each box before the codestream, with the file at the box's content.

    At the end, the file is behind the marker that starts the codestream.
    """
    at = 0
    while file.seek(at) >= 0 and not (header := file.read(16)).startswith(_CODESTREAM):
        length, kind, long_length = struct.unpack(">I4sQ", header)
        inside = 16 if length == 1 else 8
        file.seek(at + inside)
        yield kind
        at += inside if kind in _CONTAINERS else max(long_length if length == 1 else length, inside)
    file.seek(at + 2)
