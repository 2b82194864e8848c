"""WebP, decoded by imagecodecs. Pillow would hold four copies of the picture, and refuse a large one."""

import struct
from dataclasses import replace
from typing import IO

import imagecodecs
from PIL import Image, UnidentifiedImageError
from PIL.WebPImagePlugin import WebPImageFile

from gdask.images.limits import check_size
from gdask.images.metadata import dpi_in, exif_of, orientation_in
from gdask.images.pixels import Raster, open_header, raster_of_array, raster_of_image

SIGNATURES = (b"RIFF",)
HEADER_BYTES = 30
# Pillow's names for the chunks that may hold an orientation.
METADATA = {b"EXIF": "exif", b"XMP ": "xmp"}
ANIMATED = 0b10


def read_webp(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a WebP; of an animation, the first frame."""
    header = file.read(HEADER_BYTES)
    check_size(*_size(header), max_pixels)
    if header[12:16] == b"VP8X" and header[20] & ANIMATED:
        return raster_of_image(open_header(WebPImageFile, file))
    data = header + file.read()
    if len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise EOFError("the file is shorter than its header says")
    samples, exif = imagecodecs.webp_decode(data), exif_of(_metadata(data))
    raster = raster_of_array(samples, "RGBA"[: samples.shape[2]], orientation_in(exif))
    return replace(raster, dpi=dpi_in(exif))


def _size(header: bytes) -> tuple[int, int]:
    """Width and height, from the first chunk of a lossy, lossless or extended file (RFC 9649)."""
    match header[8:16]:
        case b"WEBPVP8 ":
            width, height = struct.unpack_from("<HH", header, 26)
            return width & 0x3FFF, height & 0x3FFF
        case b"WEBPVP8L":
            (bits,) = struct.unpack_from("<I", header, 21)
            return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        case b"WEBPVP8X":
            return int.from_bytes(header[24:27], "little") + 1, int.from_bytes(header[27:30], "little") + 1
    raise UnidentifiedImageError


def _metadata(data: bytes) -> Image.Image:
    """An image with no pixels that carries the file's EXIF and XMP, for Pillow to parse."""
    carrier, at = Image.Image(), 12
    while at + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, at)
        if kind in METADATA:
            carrier.info.setdefault(METADATA[kind], data[at + 8 : at + 8 + length])
        at += 8 + length + length % 2
    return carrier
