"""From a file in any of the libraries' formats to plain pixels of a bounded size."""

import errno
import io
import warnings
from dataclasses import dataclass
from typing import IO

import numpy as np
import xxhash
from PIL import ExifTags, Image, UnidentifiedImageError

from gdask.collection.pixels import plain_pixels
from gdask.collection.tiff_pages import MAX_PAGES, tiff_pages
from gdask.collection.wording import first_line
from gdask.errors import UnreadableImageError

FORMATS = ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF")
# Pillow holds four bytes a pixel, and a worker has 2 GB.
MAX_PIXELS = 300_000_000
# Enough for a full page of small writing to keep 40 pixels a line.
MAX_KEPT_PIXELS = 16_000_000

DISK_ERRORS = frozenset({errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.EHOSTDOWN})

# Pillow's own limit is below a 200-megapixel scan; MAX_PIXELS takes its place.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True, eq=False)
class Photograph:
    # uint8 RGB, or RGBA if some pixel is transparent; the way up that the file's orientation asks for.
    pixels: np.ndarray
    # How many of the original photograph's pixels lie along one of these.
    reduction: float
    # Of the pixels, so that lossless forms of one picture share it.
    digest: str


def reduction_for(width: int, height: int) -> int:
    """The least power of two that leaves at most MAX_KEPT_PIXELS."""
    reduction = 1
    while (width // reduction) * (height // reduction) > MAX_KEPT_PIXELS:
        reduction *= 2
    return reduction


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
        raise UnreadableImageError("not enough memory to decode it", passing=True) from error
    except Exception as error:
        # A damaged file can make a decoder raise anything.
        if isinstance(error, OSError) and error.errno in DISK_ERRORS:
            raise UnreadableImageError(f"cannot be read: {first_line(error)}", passing=True) from error
        raise UnreadableImageError(f"damaged or truncated: {first_line(error)}") from error
    digest = xxhash.xxh3_128(repr(pixels.shape).encode())
    digest.update(pixels.data)
    return Photograph(pixels, reduction, digest.hexdigest())


def _decode(file: IO[bytes], page: int | None) -> tuple[np.ndarray, int]:
    directory = _directory_of(page, tiff_pages(file) or [0])
    file.seek(0)
    with Image.open(file, formats=FORMATS) as image:
        image.seek(directory)
        width, height = image.size
        if width * height > MAX_PIXELS:
            raise UnreadableImageError(
                f"{width:,} × {height:,} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels"
            )
        reduction = reduction_for(width, height)
        loaded, done = _load(image, file, reduction)
        # Asked after loading, because Pillow turns a TIFF itself and then drops the tag.
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        return plain_pixels(loaded, reduction // done, orientation), reduction


def _load(image: Image.Image, file: IO[bytes], reduction: int) -> tuple[Image.Image, int]:
    """The decoded image, and how much of the reduction the decoder has done."""
    done = 1
    if image.format in ("JPEG", "MPO") and reduction > 1:
        width = image.width
        image.draft(None, (width // reduction, image.height // reduction))
        done = round(width / image.width)
    image.load()
    return image, done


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
