"""JPEG 2000, which holds its own reductions, and needs some 20 bytes a pixel to decode without them."""

import struct
from dataclasses import dataclass
from typing import IO

import cv2
import imagecodecs
import numpy as np
from PIL import Jpeg2KImagePlugin

from gdask.errors import UnreadableImageError
from gdask.images.pixels import Raster, raster_of_array, raster_of_image

# The most that can be decoded in one piece within 2 GB.
MAX_WHOLE_PIXELS = 70_000_000
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
SIZE_MARKER, CODING_MARKER = 0xFF51, 0xFF52
_CODESTREAM = b"\xff\x4f\xff\x51"


@dataclass(frozen=True)
class _Coding:
    tile_pixels: int
    bits: int
    # How many times the image can be halved by leaving detail undecoded.
    levels: int
    reversible: bool


def read_jpeg2000(image: Jpeg2KImagePlugin.Jpeg2KImageFile, file: IO[bytes], reduction: int) -> Raster:
    """A lossless file is decoded in full if memory allows, to give the pixels that its TIFF would."""
    coding, (width, height) = _coding(file), image.size
    piece = min(coding.tile_pixels, width * height)
    # Pillow rounds deep colour to 8 bits in a way that makes pure white overflow to black.
    overflows = coding.bits > 8 and image.mode in MODES.values()
    if overflows and width * height <= MAX_WHOLE_PIXELS:
        file.seek(0)
        samples = np.atleast_3d(imagecodecs.jpeg2k_decode(file.read(), numthreads=1))
        return raster_of_array(samples, MODES[samples.shape[2]], orientation=1)

    whole = coding.reversible and piece <= MAX_WHOLE_PIXELS and not overflows
    halvings = 0 if whole else min(reduction.bit_length() - 1, coding.levels)
    if piece >> 2 * halvings > MAX_WHOLE_PIXELS:
        raise UnreadableImageError("a JPEG 2000 this large needs tiles or resolution levels")
    if halvings:
        # The decoder rounds the reduced size up and Pillow to the nearest, which fails unless they agree.
        image._size = (width + -width % 2**halvings, height + -height % 2**halvings)
        image.reduce = halvings
    if overflows:
        planes = [_without_overflow(np.array(plane)) for plane in image.split()]
        return raster_of_array(np.dstack(planes), image.mode, orientation=1, reduction=2**halvings)
    return raster_of_image(image, 2**halvings)


def _without_overflow(plane: np.ndarray) -> np.ndarray:
    """A patch of zeros was white if the pixels along its edge are mostly bright."""
    count, patches = cv2.connectedComponents((plane == 0).view(np.uint8))
    beside = cv2.dilate(plane, np.ones((3, 3), np.uint8))
    edge = (patches > 0) & (beside > 0)
    was_white = np.bincount(patches[edge], beside[edge] - 127.5, count) > 0
    # Only a plane that is zero throughout has no edge: the alpha of an opaque picture.
    plane[was_white[patches] | (not plane.any())] = 255
    return plane


def _coding(file: IO[bytes]) -> _Coding:
    """From the SIZ and COD segments of the codestream's main header (ITU-T T.800, A.5.1 and A.6.1)."""
    _seek_codestream(file)
    segments: dict[int, bytes] = {}
    while CODING_MARKER not in segments:
        marker, length = struct.unpack(">HH", file.read(4))
        segments[marker] = file.read(max(length - 2, 0))
        if marker < 0xFF00:
            raise ValueError("no coding style in the header")
    size, style = segments[SIZE_MARKER], segments[CODING_MARKER]
    tile_width, tile_height = struct.unpack_from(">II", size, 18)
    return _Coding(tile_width * tile_height, (size[36] & 0x7F) + 1, levels=style[5], reversible=style[9] == 1)


def _seek_codestream(file: IO[bytes]) -> None:
    """Leaves the file behind the marker that starts the codestream, bare or in its box."""
    at = 0
    while file.seek(at) >= 0 and not (header := file.read(16)).startswith(_CODESTREAM):
        length, kind, long_length = struct.unpack(">I4sQ", header)
        inside = 16 if length == 1 else 8
        at += inside if kind == b"jp2c" else max(long_length if length == 1 else length, inside)
    file.seek(at + 2)
