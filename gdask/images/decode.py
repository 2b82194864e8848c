"""From a file in any of the libraries' formats to plain pixels of a bounded size."""

import errno
import io
import warnings
from dataclasses import dataclass
from typing import IO

import imagecodecs
import numpy as np
import xxhash
from PIL import Image, UnidentifiedImageError
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from gdask.errors import UnreadableImageError
from gdask.images.jpeg2000 import read_jpeg2000
from gdask.images.limits import check_size, reduction_for
from gdask.images.pixels import Raster, orientation_of, plain_pixels, raster_of_array, raster_of_image
from gdask.images.tiff import read_tiff
from gdask.images.tiff_pages import MAX_PAGES, tiff_pages
from gdask.wording import first_line

FORMATS = ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF")
DISK_ERRORS = frozenset({errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.EHOSTDOWN})

# Pillow's own limit is below a 200-megapixel scan; check_size takes its place.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True, eq=False)
class Photograph:
    # uint8 RGB, or RGBA if some pixel is transparent; the way up that the file's orientation asks for.
    pixels: np.ndarray
    # How many of the original photograph's pixels lie along one of these.
    reduction: float
    # Of the pixels, so that lossless forms of one picture share it.
    digest: str


def is_web_page(file: IO[bytes]) -> bool:
    start = file.read(256)
    file.seek(0)
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def decode(file: bytes | IO[bytes], page: int | None = None) -> Photograph:
    """`page` counts from 1, and a TIFF of several pages needs it. Raises only UnreadableImageError."""
    file = io.BytesIO(file) if isinstance(file, bytes) else file
    try:
        # Pillow warns of odd metadata, which is no concern here.
        with warnings.catch_warnings(action="ignore"):
            pixels, reduction = _decode(file, page)
    except UnreadableImageError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableImageError(_what_else(file)) from error
    except MemoryError as error:
        raise UnreadableImageError("not enough memory to decode it", transient=True) from error
    except Exception as error:
        # A damaged file can make a decoder raise anything.
        if isinstance(error, OSError) and error.errno in DISK_ERRORS:
            raise UnreadableImageError(f"cannot be read: {first_line(error)}", transient=True) from error
        raise UnreadableImageError(f"damaged or truncated: {first_line(error)}") from error
    digest = xxhash.xxh3_128(repr(pixels.shape).encode())
    digest.update(pixels.data)
    return Photograph(pixels, reduction, digest.hexdigest())


def _decode(file: IO[bytes], page: int | None) -> tuple[np.ndarray, int]:
    pages = tiff_pages(file)
    directory = _directory_of(page, pages or [0])
    if pages and (raster := read_tiff(file, directory)):
        reduction = reduction_for(raster.width, raster.height)
        return plain_pixels(raster, reduction), reduction
    file.seek(0)
    with Image.open(file, formats=FORMATS) as image:
        image.seek(directory)
        check_size(*image.size)
        reduction = reduction_for(*image.size)
        return plain_pixels(_raster(image, file, reduction), reduction), reduction


def _raster(image: Image.Image, file: IO[bytes], reduction: int) -> Raster:
    if isinstance(image, Jpeg2KImageFile):
        return read_jpeg2000(image, file, reduction)
    if image.format == "WEBP" and not getattr(image, "is_animated", False):
        # Pillow would hold four copies of the picture.
        file.seek(0)
        samples = imagecodecs.webp_decode(file.read())
        return raster_of_array(samples, "RGBA"[: samples.shape[2]], orientation_of(image))
    width = image.width
    if reduction > 1:
        # Only a JPEG heeds this. OpenCV is no quicker, and can fill a truncated file with the last image.
        image.draft(None, (width // reduction, image.height // reduction))
    return raster_of_image(image, round(width / image.width))


def _directory_of(page: int | None, pages: list[int]) -> int:
    if len(pages) > MAX_PAGES:
        raise UnreadableImageError(f"a TIFF of more than {MAX_PAGES:,} pages")
    if page is None and len(pages) > 1:
        raise UnreadableImageError(
            f"a TIFF of {len(pages)} pages: name one as FILE#page=1, or set collection.count_remote_pages"
        )
    if page is not None and not 1 <= page <= len(pages):
        raise UnreadableImageError(f"no page {page}: the file has {len(pages)}")
    return pages[(page or 1) - 1]


def _what_else(file: IO[bytes]) -> str:
    if file.seek(0, io.SEEK_END) == 0:
        return "the file is empty"
    file.seek(0)
    if is_web_page(file):
        return "an HTML or XML page, not an image"
    return "not a readable JPEG, PNG, TIFF, JPEG 2000, WebP, BMP or GIF image"
