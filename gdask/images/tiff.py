"""Grey, RGB and CMYK TIFFs of any depth and layout.

Pillow returns noise for 16-bit samples stored plane by plane, and a negative where zero is white.
"""

import io
import logging
from typing import IO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from gdask.images.limits import check_size
from gdask.images.pixels import Raster, raster_of_array

MODES = {
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
# Pillow's suffix for a mode with each kind of alpha.
ALPHAS = {EXTRASAMPLE.UNASSALPHA: "A", EXTRASAMPLE.ASSOCALPHA: "a"}
ORIENTATION_TAG = 274
READ_AHEAD_BYTES = 16 << 20

# It logs every odd tag, and what matters is raised.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def read_tiff(file: IO[bytes], directory: int) -> Raster | None:
    """None for the kinds that are left to Pillow: bitonal, palette, Lab and JPEG-compressed."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    with tifffile.TiffFile(file, name="image.tif") as tiff:
        page = tiff.pages[directory].aspage()
        check_size(page.imagewidth, page.imagelength, page.samplesperpixel * -(-page.bitspersample // 8))
        # Neither decoder complains of every missing strip.
        if any(at + length > size for at, length in zip(page.dataoffsets, page.databytecounts, strict=False)):
            raise EOFError("the file ends before its pixels do")
        mode = MODES.get(PHOTOMETRIC(page.photometric))
        if not mode or page.bitspersample < 8 or page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG):
            return None
        if mode != "CMYK" and page.extrasamples:
            mode += ALPHAS.get(EXTRASAMPLE(page.extrasamples[0]), "")
        # The axes are plane, depth, row, column and sample; one of the first and last has length 1.
        samples = page.asarray(squeeze=False, maxworkers=1, buffersize=READ_AHEAD_BYTES)[:, 0]
        samples = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, 2)
        orientation = int(page.tags.valueof(ORIENTATION_TAG, 1))
        inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    return raster_of_array(samples[..., : len(mode)], mode, orientation, inverted)
