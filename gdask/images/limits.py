"""The limits on a photograph's size, and how far a large one is reduced."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from typing import NamedTuple

from gdask.errors import UnreadableImageError

# Pillow holds four bytes a pixel, and a worker has 2 GB.
MAX_PIXELS = 300_000_000
# For decoders that keep every sample: 200 megapixels of four 16-bit channels.
MAX_SAMPLE_BYTES = 1_610_000_000
# Unless the caller asks for another size. A run chooses by the writing.
MAX_KEPT_PIXELS = 16_000_000


class Size(NamedTuple):
    """How large a picture is wanted."""

    most: float  # pixels
    # A picture with no more pixels is not reduced, and a larger one will next be wanted at this size.
    spared: float = 0


FULL_SIZE = Size(inf)
_wanted = ContextVar[Size | None]("wanted", default=None)


class TooLargeError(UnreadableImageError):
    """An image is past a limit, by what its header says."""

    pixels = 0


def reduction_for(width: int, height: int, has_levels: bool = True) -> int:
    """The least power of two that leaves no more pixels than are wanted, even if the sides are rounded up.

    A decoder that `has_levels` saves most of its work by reducing. Any other should not run twice.
    """
    most, spared = _wanted.get() or Size(MAX_KEPT_PIXELS)
    if not has_levels or width * height <= spared:
        most = max(most, spared)
    reduction = 1
    while -(-width // reduction) * -(-height // reduction) > most:
        reduction *= 2
    return reduction


@contextmanager
def wanting(size: Size | None) -> Iterator[None]:
    """Within it, this thread fetches and decodes photographs at this size."""
    token = _wanted.set(size)
    try:
        yield
    finally:
        _wanted.reset(token)


def check_size(width: int, height: int, max_pixels: int, bytes_a_pixel: int = 4) -> None:
    """Refuses an image from its header, before any memory is spent on it."""
    limit = min(max_pixels, MAX_SAMPLE_BYTES // bytes_a_pixel)
    if width * height > limit:
        error = TooLargeError(
            f"{width:,} × {height:,} pixels is past the limit of {limit // 10**6} megapixels"
        )
        error.pixels = width * height
        raise error
    if min(width, height) < reduction_for(width, height):
        raise UnreadableImageError(f"{width:,} × {height:,} pixels is too narrow for a photograph")
