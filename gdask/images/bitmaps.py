"""PNG, BMP and GIF, decoded by Pillow."""

import io
from dataclasses import replace
from typing import IO

import imagecodecs
import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.PngImagePlugin import PngImageFile

from gdask.images.limits import check_size
from gdask.images.metadata import dpi_in, exif_of, square_dpi
from gdask.images.pixels import MODES, Raster, open_header, raster_of_array, raster_of_image

PNG = b"\x89PNG\r\n\x1a\n"
PLUGINS = {PNG: PngImageFile, b"BM": BmpImageFile, b"GIF8": GifImageFile}
SIGNATURES = tuple(PLUGINS)
# Where a PNG's header gives the bits of a sample.
BIT_DEPTH_AT = 24
# Pillow refuses a file in which one of these unpacks to over a megabyte, as an editor's history does.
BULKY_CHUNKS = frozenset({b"iTXt", b"zTXt", b"tEXt", b"iCCP"})


def read_bitmap(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a PNG, BMP or GIF; of an animation, the first frame."""
    try:
        return _read(file, max_pixels)
    except ValueError as error:
        if "MAX_TEXT" not in str(error):
            raise
    return _read(_without_bulky_chunks(file), max_pixels)


def _read(file: IO[bytes], max_pixels: int) -> Raster:
    file.seek(0)
    start = file.read(BIT_DEPTH_AT + 1)
    image = open_header(next(PLUGINS[each] for each in PLUGINS if start.startswith(each)), file)
    check_size(*image.size, max_pixels)
    raster = raster_of_image(image)
    dpi = square_dpi(*image.info["dpi"]) if "dpi" in image.info else dpi_in(exif_of(image))
    # Of deep colour Pillow keeps the high byte, which is nearly empty if only 10 to 14 bits are used.
    is_deep_colour = start.startswith(PNG) and start[BIT_DEPTH_AT] == 16 and len(image.getbands()) > 1
    if is_deep_colour and np.max(image.getextrema()[:3]) < 64:
        orientation = raster.orientation
        check_size(*image.size, max_pixels, 2 * len(image.getbands()))
        del raster, image
        file.seek(0)
        samples = imagecodecs.png_decode(file.read())
        raster = raster_of_array(samples, MODES[samples.shape[2]], orientation)
    return replace(raster, dpi=dpi)


def _without_bulky_chunks(png: IO[bytes]) -> IO[bytes]:
    png.seek(len(PNG))
    chunks = [PNG]
    while header := png.read(8):
        length = int.from_bytes(header[:4]) + 4  # with its checksum
        if header[4:] in BULKY_CHUNKS:
            png.seek(length, io.SEEK_CUR)
        else:
            chunks += [header, png.read(length)]
    return io.BytesIO(b"".join(chunks))
