"""TIFF of any depth and layout.

tifffile decodes grey, RGB, CMYK and Lab, since Pillow returns noise for 16-bit samples stored plane by plane,
and a negative where zero is white. Pillow decodes the rest: bitonal, palette, and JPEG of 8 bits.
"""

import io
import struct
from dataclasses import replace
from typing import IO

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from gdask.errors import UnreadableImageError
from gdask.images.lab import raster_of_lab
from gdask.images.limits import check_size, reduction_for
from gdask.images.metadata import dpi_in, orientation_in
from gdask.images.pixels import Raster, open_header, raster_of_array, raster_of_image
from gdask.images.tiff_pages import MAX_PAGES, level_of, open_tiff, page_directories, picture_of

# Classic and BigTIFF, in either byte order.
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MODES = {
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}
# Pillow's suffix for a mode with each kind of alpha.
ALPHAS = {EXTRASAMPLE.UNASSALPHA: "A", EXTRASAMPLE.ASSOCALPHA: "a"}
READ_AHEAD_BYTES = 16 << 20


class _UnlimitedTiff(TiffImageFile):
    """Pillow's TIFF reader, which applies its process-wide size limit only if it must allocate the pixels."""

    def load_prepare(self) -> None:
        stored_size = (self.tag_v2[Tag.ImageWidth], self.tag_v2[Tag.ImageLength])
        self.im = Image.new(self.mode, stored_size, None).im
        super().load_prepare()


def read_tiff(file: IO[bytes], max_pixels: int, page: int | None) -> Raster:
    """Decodes one page of a TIFF. `page` counts from 1, and may be None if there is only one."""
    with open_tiff(file) as tiff:
        number = _directory_number(page, page_directories(tiff) or [0])
        listed = tiff.pages[number].aspage()
        directory = picture_of(listed)
        bytes_a_pixel = directory.samplesperpixel * -(-directory.bitspersample // 8)
        check_size(directory.imagewidth, directory.imagelength, max_pixels, bytes_a_pixel)
        size = directory.imagewidth, directory.imagelength
        reduction, level = level_of(tiff, number, reduction_for(*size))
        # Neither decoder complains of every missing strip.
        strips = zip(level.dataoffsets, level.databytecounts, strict=False)
        if any(at + length > tiff.filehandle.size for at, length in strips):
            raise EOFError("the file ends before its pixels do")
        # A page's orientation holds for its picture and its levels too, and its resolution does not.
        tagged = next((each for each in (level, directory) if Tag.Orientation in each.tags), listed)
        orientation = orientation_in({Tag.Orientation.value: tagged.tags.valueof(Tag.Orientation)})
        raster = _by_tifffile(level, orientation)
        if not raster and level.is_subifd:
            raster = _by_pillow(_starting_at(level, file), 0, max_pixels)
        raster = raster or _by_pillow(file, level.index, max_pixels)
        if tagged is not level:  # Pillow has turned one that has the tag.
            raster = replace(raster, orientation=orientation)
        stated = (Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit)
        dpi = dpi_in({tag.value: directory.tags.valueof(tag) for tag in stated if tag in directory.tags})
    return replace(raster, reduction=reduction, full_size=size, dpi=dpi)


def _directory_number(page: int | None, pages: list[int]) -> int:
    if len(pages) > MAX_PAGES:
        raise UnreadableImageError(f"a TIFF of more than {MAX_PAGES:,} pages")
    if page is None and len(pages) > 1:
        raise UnreadableImageError(
            f"a TIFF of {len(pages)} pages: name one as FILE#page=1, or set collection.count_remote_pages"
        )
    if page is not None and not 1 <= page <= len(pages):
        raise UnreadableImageError(f"no page {page}: the file has {len(pages)}")
    return pages[(page or 1) - 1]


def _by_tifffile(page: tifffile.TiffPage, orientation: int) -> Raster | None:
    """None for the kinds that are left to Pillow."""
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    mode = (
        "RGB"
        if is_jpeg and page.photometric == PHOTOMETRIC.YCBCR
        else MODES.get(PHOTOMETRIC(page.photometric))
    )
    if not mode or page.bitspersample < 8 or (is_jpeg and page.bitspersample == 8):
        return None
    if mode in ("L", "RGB") and page.extrasamples:
        mode += ALPHAS.get(EXTRASAMPLE(page.extrasamples[0]), "")
    # The axes are plane, depth, row, column and sample; one of the first and last has length 1.
    samples = page.asarray(squeeze=False, maxworkers=1, buffersize=READ_AHEAD_BYTES)[:, 0]
    samples = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, 2)
    if mode == "LAB":
        return raster_of_lab(samples, page.photometric == PHOTOMETRIC.CIELAB, orientation)
    inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    return raster_of_array(samples[..., : len(mode)], mode, orientation, inverted)


def _starting_at(directory: tifffile.TiffPage, file: IO[bytes]) -> IO[bytes]:
    """A copy of the file whose header points to a SubIFD, which Pillow has no other way to reach."""
    layout = directory.parent.tiff
    file.seek(0)
    copy = io.BytesIO(file.read())
    copy.seek(layout.offsetsize)
    copy.write(struct.pack(layout.offsetformat, directory.offset))
    return copy


def _by_pillow(file: IO[bytes], directory: int, max_pixels: int) -> Raster:
    image = open_header(_UnlimitedTiff, file)
    image.seek(directory)
    check_size(*image.size, max_pixels)  # Where a tag is repeated, Pillow and tifffile may read other sizes.
    return raster_of_image(image)
