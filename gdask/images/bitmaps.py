"""PNG, BMP and GIF, which Pillow decodes with no help."""

from dataclasses import replace
from typing import IO

from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.PngImagePlugin import PngImageFile

from gdask.images.limits import check_size
from gdask.images.metadata import dpi_in, exif_of, square_dpi
from gdask.images.pixels import Raster, open_header, raster_of_image

PLUGINS = {b"\x89PNG\r\n\x1a\n": PngImageFile, b"BM": BmpImageFile, b"GIF8": GifImageFile}
SIGNATURES = tuple(PLUGINS)


def read_bitmap(file: IO[bytes], max_pixels: int) -> Raster:
    """Decodes a PNG, BMP or GIF; of an animation, the first frame."""
    start = file.read(8)
    image = open_header(next(PLUGINS[each] for each in PLUGINS if start.startswith(each)), file)
    check_size(*image.size, max_pixels)
    raster = raster_of_image(image)
    dpi = square_dpi(*image.info["dpi"]) if "dpi" in image.info else dpi_in(exif_of(image))
    return replace(raster, dpi=dpi)
