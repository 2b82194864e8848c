"""The limits on a photograph's size, and how far a large one is reduced."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gdask.errors import UnreadableImageError

# Pillow holds four bytes a pixel, and a worker has 2 GB.
MAX_PIXELS = 300_000_000
# For decoders that keep every sample: 200 megapixels of four 16-bit channels.
MAX_SAMPLE_BYTES = 1_610_000_000
# Enough for a full page of small writing to keep 40 pixels a line.
MAX_KEPT_PIXELS = 16_000_000


class TooLargeError(UnreadableImageError):
    """An image is past a limit, by what its header says."""

    pixels = 0


def reduction_for(width: int, height: int) -> int:
    """The least power of two that leaves at most MAX_KEPT_PIXELS, even if the sides are rounded up."""
    if _is_unreduced.get():
        return 1
    reduction = 1
    while -(-width // reduction) * -(-height // reduction) > MAX_KEPT_PIXELS:
        reduction *= 2
    return reduction


_is_unreduced = ContextVar("is_unreduced", default=False)


@contextmanager
def unreduced() -> Iterator[None]:
    """Within it, this thread fetches and decodes photographs at their full size, as print needs them."""
    token = _is_unreduced.set(True)
    try:
        yield
    finally:
        _is_unreduced.reset(token)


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
