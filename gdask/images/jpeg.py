"""JPEG, decoded by Pillow. OpenCV is no quicker, and can fill a truncated file with the last image."""

from dataclasses import replace
from typing import IO

from PIL.JpegImagePlugin import JpegImageFile

from gdask.images.limits import check_size, reduction_for
from gdask.images.metadata import dpi_in, exif_of, square_dpi
from gdask.images.pixels import Raster, open_header, raster_of_image

SIGNATURES = (b"\xff\xd8\xff",)
# JFIF's codes for inches and centimetres, and how many make an inch. 0 gives only the pixels' shape.
JFIF_UNITS = {1: 1, 2: 2.54}


def read_jpeg(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a JPEG, reducing a large one on the way."""
    image = open_header(JpegImageFile, file)
    width, height = image.size
    check_size(width, height, max_pixels)
    if (reduction := reduction_for(width, height)) > 1:
        image.draft(None, (width // reduction, height // reduction))
    raster = raster_of_image(image, round(width / image.width))
    return replace(raster, full_size=(width, height), dpi=_dpi(image))


def _dpi(image: JpegImageFile) -> float | None:
    """JFIF's resolution, or else EXIF's. Pillow's own reading of EXIF makes up 72 where none is stated."""
    if image.info.get("jfif_unit") in JFIF_UNITS and all(image.info["jfif_density"]):
        return square_dpi(
            *(JFIF_UNITS[image.info["jfif_unit"]] * each for each in image.info["jfif_density"])
        )
    return dpi_in(exif_of(image))
