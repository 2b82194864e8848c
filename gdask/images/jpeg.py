"""JPEG, decoded by Pillow. OpenCV is no quicker, and can fill a truncated file with the last image."""

import io
from dataclasses import replace
from typing import IO

import imagecodecs
import numpy as np
from PIL import UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from gdask.images.limits import check_size, reduction_for
from gdask.images.metadata import dpi_in, exif_of, orientation_in, square_dpi
from gdask.images.pixels import Raster, open_header, raster_of_array, raster_of_image

SIGNATURES = (b"\xff\xd8\xff",)
# JFIF's codes for inches and centimetres, and how many make an inch. 0 gives only the pixels' shape.
JFIF_UNITS = {1: 1, 2: 2.54}
# The markers that start a frame, whose first byte is its precision (ITU-T T.81, B.2.2).
FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
SCAN_MARKER, END_MARKER = b"\xff\xda", b"\xff\xd9"
# The mean quantisation step of the frequencies that survive halving, at about libjpeg's quality 75.
FINE_STEP = 8.5


def read_jpeg(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a JPEG, reducing a large one on the way."""
    try:
        image = open_header(JpegImageFile, file)
    except UnidentifiedImageError:
        return _read_deep(file, max_pixels)
    width, height = image.size
    check_size(width, height, max_pixels)
    if (reduction := reduction_for(width, height, has_levels=False)) > 1:
        if image.info.get("progressive"):
            image = _without_last_bit(file, image)
        image.draft(None, (width // reduction, height // reduction))
    raster = raster_of_image(image, round(width / image.width))
    return replace(raster, full_size=(width, height), dpi=_dpi(image))


def _without_last_bit(file: IO[bytes], image: JpegImageFile) -> JpegImageFile:
    """A finely quantised progressive JPEG without its last scan, if that only adds the grey's lowest bit.

    That scan takes a third of the time, and reducing averages most of it away.
    """
    grey, _, _, table = image.layer[0]
    if np.reshape(image.quantization.get(table, [np.inf] * 64), (8, 8))[:4, :4].mean() > FINE_STEP:
        return image
    file.seek(0)
    data = file.read()
    at = data.rfind(SCAN_MARKER)
    # Its components, their coding tables, its frequencies, and its bits (ITU-T T.81, B.2.3).
    count, component, _, lowest, _, bits = data[at + 4 : at + 10].ljust(6)
    is_last_bit = (count, component, bits) == (1, grey, 0x10) and lowest > 0
    if not is_last_bit or data.find(END_MARKER, at) < 0:  # A truncated file must still be refused.
        return image
    return open_header(JpegImageFile, io.BytesIO(data[:at] + END_MARKER))


def _read_deep(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a JPEG of more than 8 bits. Pillow declines it, but reads a header that claims 8."""
    file.seek(0)
    data, at = file.read(), 2
    while data[at : at + 1] == b"\xff" and at + 4 < len(data) and data[at + 1] not in FRAME_MARKERS:
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    header = open_header(JpegImageFile, io.BytesIO(data[: at + 4] + b"\x08" + data[at + 5 :]))
    check_size(*header.size, max_pixels, 2 * len(header.getbands()))
    if data.find(END_MARKER, at) < 0:  # The decoder would fill the rest with grey.
        raise EOFError("the file ends before its pixels do")
    samples = np.atleast_3d(imagecodecs.jpeg8_decode(data))
    return replace(raster_of_array(samples, header.mode, orientation_in(exif_of(header))), dpi=_dpi(header))


def _dpi(image: JpegImageFile) -> float | None:
    """JFIF's resolution, or else EXIF's. Pillow's own reading of EXIF makes up 72 where none is stated."""
    if image.info.get("jfif_unit") in JFIF_UNITS and all(image.info["jfif_density"]):
        return square_dpi(
            *(JFIF_UNITS[image.info["jfif_unit"]] * each for each in image.info["jfif_density"])
        )
    return dpi_in(exif_of(image))
