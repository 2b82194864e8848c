"""Finds the pages of a TIFF among its thumbnails, masks and pyramid levels."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import tifffile
from tifffile import FILETYPE

MAX_PAGES, MAX_SUBIFDS = 10_000, 32
# A copy this small of a page twice its size is a thumbnail, even if the file does not say so.
THUMBNAIL_SIDE = 256
# What tifffile raises for a damaged directory. The decoder reports it; an OSError is not the file's fault.
DAMAGE = (tifffile.TiffFileError, struct.error, ValueError, TypeError, LookupError)

Size = tuple[int, int]


def open_tiff(file: IO[bytes]) -> tifffile.TiffFile:
    """Opens a TIFF as a plain chain of directories. Closing it leaves `file` open."""
    file.seek(0)
    # A temporary file's own name is a number or None, which tifffile cannot use.
    return tifffile.TiffFile(file, name="image.tif", is_lsm=False, is_ndpi=False, is_scanimage=False)


def tiff_pages(file: IO[bytes]) -> list[int]:
    """The directory number of each page. Empty if the file is no TIFF, or is damaged at its start."""
    with suppress(*DAMAGE), open_tiff(file) as tiff:
        return page_directories(tiff)
    return []


def page_directories(tiff: tifffile.TiffFile) -> list[int]:
    """The directory number of each page of an open TIFF.

    tifffile's `series` will not do: it groups pages by their shape, and takes any smaller page that is in
    proportion for a pyramid's level.
    """
    pages: list[int] = []
    page = last = (0, 0)
    for number, directory in enumerate(map(picture_of, _directories(tiff))):
        size = (directory.imagewidth, directory.imagelength)
        is_marked = directory.subfiletype & (FILETYPE.REDUCEDIMAGE | FILETYPE.MASK)
        if not is_marked and not _is_reduced_copy(size, page, last):
            if number == 1 and pages and _is_thumbnail(page, size):
                pages.pop()
            pages.append(number)
            page = size
        last = size
    return pages


def picture_of(directory: tifffile.TiffPage) -> tifffile.TiffPage:
    """The directory itself, or its largest SubIFD if it is only that one's thumbnail, as in TIFF/EP."""
    return max([directory, *_children(directory)], key=lambda each: each.imagewidth * each.imagelength)


def level_of(tiff: tifffile.TiffFile, number: int, reduction: int) -> tuple[int, tifffile.TiffPage]:
    """The coarsest level of a page's pyramid that is reduced no further than this, and its reduction."""
    listed = tiff.pages[number].aspage()
    picture = picture_of(listed)
    if reduction == 1:
        return 1, picture
    stop = min((each for each in page_directories(tiff) if each > number), default=None)
    others = [*_children(listed), *islice(_directories(tiff), number + 1, stop)]
    alike = [each for each in others if each.samplesperpixel == picture.samplesperpixel]
    while reduction > 1:
        for each in alike:
            size = picture.imagewidth / reduction, picture.imagelength / reduction
            is_level = abs(each.imagewidth - size[0]) < 1 and abs(each.imagelength - size[1]) < 1
            if is_level and not each.subfiletype & FILETYPE.MASK:
                return reduction, each
        reduction //= 2
    return 1, picture


def _children(directory: tifffile.TiffPage) -> list[tifffile.TiffPage]:
    """The SubIFDs that are not masks."""
    with suppress(*DAMAGE):
        children = (child.aspage() for child in islice(directory.pages or (), MAX_SUBIFDS))
        return [child for child in children if not child.subfiletype & FILETYPE.MASK]
    return []


def _is_reduced_copy(size: Size, page: Size, last: Size) -> bool:
    """Many writers leave a pyramid's levels unmarked: each is a half or a quarter of the last."""
    if not all(size) or 2 * max(size) > max(page) + 1:
        return False
    level = any(all(abs(a / step - b) < 1 for a, b in zip(last, size, strict=True)) for step in (2, 4))
    return level or _is_thumbnail(size, page)


def _is_thumbnail(size: Size, page: Size) -> bool:
    same_shape = abs(size[0] * page[1] - size[1] * page[0]) <= max(page)
    return same_shape and max(size) <= min(THUMBNAIL_SIDE, (max(page) + 1) / 2)


def _directories(tiff: tifffile.TiffFile) -> Iterator[tifffile.TiffPage]:
    """Stops at a damaged directory, and where the chain loops, which tifffile would follow for ever."""
    seen: set[int] = set()
    with suppress(*DAMAGE):
        for directory in tiff.pages:
            if directory.offset in seen or len(seen) > MAX_PAGES:
                return
            seen.add(directory.offset)
            yield directory.aspage()
