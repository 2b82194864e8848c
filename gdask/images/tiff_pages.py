"""Which of a TIFF's directories are pages, and not thumbnails, masks or the levels of a pyramid.

The directories are read here because listing a collection looks at every TIFF, and an image library
takes ten times as long over one.
"""

import struct
from collections.abc import Iterator
from typing import IO

MAX_PAGES = 10_000
SUBFILE_TYPE, WIDTH, HEIGHT = 254, 256, 257
REDUCED_OR_MASK = 0b101
# A copy this small of a page twice its size is a thumbnail, even if the file does not say so.
THUMBNAIL_SIDE = 256
# The format of an offset and of a number of entries, by the version in the header: classic or BigTIFF.
_LAYOUTS = {42: ("I", "H"), 43: ("Q", "Q")}
_INTEGERS = {3: "H", 4: "I", 16: "Q"}


def tiff_pages(file: IO[bytes]) -> list[int]:
    """The pages' places among the directories. Empty if the file is no TIFF, or is damaged at its start."""
    pages: list[int] = []
    page = last = (0, 0)
    for place, tags in enumerate(_directories(file)):
        size = (tags.get(WIDTH, 0), tags.get(HEIGHT, 0))
        if not tags.get(SUBFILE_TYPE, 0) & REDUCED_OR_MASK and not _is_copy(size, page, last):
            pages.append(place)
            page = size
        last = size
    return pages


def _is_copy(size: tuple[int, int], page: tuple[int, int], last: tuple[int, int]) -> bool:
    """Many writers leave a pyramid's levels unmarked: each is a half or a quarter of the last."""
    if not all(size) or 2 * max(size) > max(page) + 1:
        return False
    level = any(all(abs(a / step - b) < 1 for a, b in zip(last, size, strict=True)) for step in (2, 4))
    same_shape = abs(size[0] * page[1] - size[1] * page[0]) <= max(page)
    return level or (same_shape and max(size) <= THUMBNAIL_SIDE)


def _directories(file: IO[bytes]) -> Iterator[dict[int, int]]:
    file.seek(0)
    header = file.read(16)
    order = {b"II": "<", b"MM": ">"}.get(header[:2])
    if not order:
        return
    try:
        offset, count = (
            struct.Struct(order + code) for code in _LAYOUTS[struct.unpack(order + "H", header[2:4])[0]]
        )
        entry = struct.Struct(f"{order}HH{offset.size}x{offset.size}s")
        (at,) = offset.unpack_from(header, offset.size)
        seen: set[int] = set()
        while at and at not in seen and len(seen) <= MAX_PAGES:
            seen.add(at)
            file.seek(at)
            length = min(count.unpack(file.read(count.size))[0], 0xFFFF) * entry.size
            body = file.read(length + offset.size)
            yield {
                tag: struct.unpack_from(order + _INTEGERS[kind], value)[0]
                for tag, kind, value in entry.iter_unpack(body[:length])
                if tag <= HEIGHT and kind in _INTEGERS
            }
            (at,) = offset.unpack_from(body, length)
    except (KeyError, OverflowError, ValueError, struct.error):
        return  # The decoder says what is wrong with the file.
