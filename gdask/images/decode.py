"""Decodes an image file of any supported format to 8-bit pixels of a bounded size."""

import errno
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, Self

import numpy as np
import xxhash
from PIL import Image, UnidentifiedImageError

from gdask.errors import UnreadableImageError
from gdask.images import bitmaps, jpeg, jpeg2000, pdf, tiff, webp
from gdask.images.limits import MAX_PIXELS, TooLargeError, reduction_for
from gdask.images.pixels import Raster, plain_pixels, reduced
from gdask.wording import first_line

# Pillow's names for the supported formats.
FORMATS = ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF")
# The formats of one page, keyed by how their files begin.
READERS = {
    jpeg.SIGNATURES: jpeg.read_jpeg,
    jpeg2000.SIGNATURES: jpeg2000.read_jpeg2000,
    webp.SIGNATURES: webp.read_webp,
    bitmaps.SIGNATURES: bitmaps.read_bitmap,
}
DISK_ERRORS = frozenset({errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.EHOSTDOWN})


@dataclass(frozen=True, eq=False)
class Photograph:
    """A decoded photograph, reduced if it is large."""

    # uint8 RGB, or RGBA if some pixel is transparent; the way up that the file's orientation asks for.
    pixels: np.ndarray
    # How many of the original photograph's pixels lie along one of these.
    reduction: float
    # A hash of the pixels, so that lossless forms of one picture share it, unless a decoder has reduced one.
    digest: str
    # The original photograph's pixels an inch, as the file states them; often a mere default.
    # None if the file states none, gives no unit, or differs across and down.
    dpi: float | None = None
    # What a copy states that a service has scaled. That may be its own resolution, or the original's.
    copy_dpi: float | None = None

    @classmethod
    def of(cls, pixels: np.ndarray, reduction: float, dpi: float | None = None) -> Self:
        """The photograph with these pixels, which are contiguous."""
        digest = xxhash.xxh3_128(repr(pixels.shape).encode())
        digest.update(pixels.data)
        return cls(pixels, reduction, digest.hexdigest(), dpi)

    def with_pixels(self, pixels: np.ndarray) -> Self:
        """The same photograph, cropped or turned."""
        return replace(self, pixels=pixels, digest=self.of(pixels, self.reduction).digest)


# Gives one photograph, at whatever size the caller is `wanting`.
Source = Callable[[], Photograph]


def is_web_page(file: IO[bytes]) -> bool:
    """Whether a file, read from its start, is HTML or XML. It is left at its start."""
    start = file.read(256)
    file.seek(0)
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def decode(
    file: bytes | IO[bytes], page: int | None = None, max_pixels: int = MAX_PIXELS, reads_pdf: bool = False
) -> Photograph:
    """Decodes a photograph. Raises only UnreadableImageError.

    `page` counts from 1, and a file of several pages needs it. An image of more than `max_pixels` is refused
    from its header. A PDF is a program that may run for long, so it is read only if the caller `reads_pdf`.
    """
    return Decoder(io.BytesIO(file) if isinstance(file, bytes) else file, page, max_pixels, reads_pdf)()


@dataclass(eq=False)
class Decoder:
    """Decodes an open file as `decode` does, at one size after another. Only finer pixels are read anew."""

    file: IO[bytes]
    page: int | None = None
    max_pixels: int = MAX_PIXELS
    reads_pdf: bool = False
    _raster: Raster | None = None
    _last: Photograph | None = None

    def __call__(self) -> Photograph:
        with _unreadable_on_failure(self.file):
            if not self._raster or self._raster.reduction > reduction_for(*self._raster.size):
                self._raster = None  # The two would not fit side by side.
                self._raster = _read(self.file, self.page, self.max_pixels, self.reads_pdf)
            raster = self._raster
            wanted = reduction_for(*raster.size)
            # The size that will be wanted next is made first, since halving that is quick.
            reduction = max(reduction_for(*raster.size, has_levels=False), raster.reduction)
            if not self._last or self._last.reduction != reduction:
                self._last = Photograph.of(plain_pixels(raster, reduction), reduction, raster.dpi)
            if wanted == reduction:
                return self._last
            return Photograph.of(reduced(self._last.pixels, wanted // reduction), wanted, raster.dpi)


@contextmanager
def _unreadable_on_failure(file: IO[bytes]) -> Iterator[None]:
    try:
        yield
    except UnreadableImageError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableImageError(_why_unidentified(file)) from error
    except Image.DecompressionBombError as error:
        # Pillow's own limit cannot be avoided for the frames of an animation.
        raise UnreadableImageError("too large for an animated image") from error
    except MemoryError as error:
        raise UnreadableImageError("not enough memory to decode it", transient=True) from error
    except Exception as error:
        # A damaged file can make a decoder raise anything.
        if isinstance(error, OSError) and error.errno in DISK_ERRORS:
            raise UnreadableImageError(f"cannot be read: {first_line(error)}", transient=True) from error
        raise UnreadableImageError(f"damaged or truncated: {first_line(error)}") from error


def stated_pixels(file: IO[bytes]) -> int:
    """The pixels of a file's first page, by its header alone; 0 if it could not be decoded."""
    try:
        decode(file, 1, max_pixels=0, reads_pdf=True)
    except TooLargeError as refusal:
        return refusal.pixels if refusal.pixels <= MAX_PIXELS else 0
    except UnreadableImageError:
        pass
    return 0


def _read(file: IO[bytes], page: int | None, max_pixels: int, reads_pdf: bool) -> Raster:
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    if start.startswith(tiff.SIGNATURES):
        return tiff.read_tiff(file, max_pixels, page)
    if reads_pdf and start.startswith(pdf.SIGNATURES):
        return pdf.read_pdf(file, max_pixels, page)
    if page not in (None, 1):
        raise UnreadableImageError(f"no page {page}: the file has 1")
    for signatures, read in READERS.items():
        if start.startswith(signatures):
            return read(file, max_pixels)
    raise UnidentifiedImageError


def _why_unidentified(file: IO[bytes]) -> str:
    if file.seek(0, io.SEEK_END) == 0:
        return "the file is empty"
    file.seek(0)
    if is_web_page(file):
        return "an HTML or XML page, not an image"
    return "not a readable JPEG, PNG, TIFF, JPEG 2000, WebP, BMP or GIF image"
