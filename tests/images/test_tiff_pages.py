import io
import struct

import numpy as np
import pytest
import tifffile

from gdask.images.tiff_pages import tiff_pages

PAGE = (1200, 900)


def tiff(*directories, **options):
    """Each directory is a height and width, and perhaps a subfile type."""
    with tifffile.TiffWriter(file := io.BytesIO(), **options) as writer:
        for height, width, *kind in directories:
            writer.write(np.zeros((height, width), bool), subfiletype=sum(kind), metadata=None)
    return file


def link(file, directory, offset):
    """Makes a directory point to another offset as the next."""
    file.seek(0)
    with tifffile.TiffFile(file) as opened:
        page = opened.pages[directory]
        file.seek(page.offset + 2 + 12 * len(page.tags))
        file.write(struct.pack("<I", offset))
    return file


@pytest.mark.parametrize("options", [{}, {"bigtiff": True}, {"byteorder": ">"}])
@pytest.mark.parametrize(
    ("directories", "pages"),
    [
        ([PAGE], [0]),
        ([PAGE, PAGE, (900, 1200)], [0, 1, 2]),
        ([PAGE, (800, 600), (400, 310)], [0, 1, 2]),
        ([PAGE, (600, 450), (300, 225), (75, 57)], [0]),
        ([PAGE, (600, 450), PAGE, (600, 450)], [0, 2]),
        ([PAGE, (160, 120), PAGE], [0, 2]),
        ([(160, 120, 1), PAGE, (800, 600, 1)], [1]),
    ],
    ids=["one", "three", "smaller pages", "pyramid", "two pyramids", "thumbnail", "marked copies"],
)
def test_thumbnails_and_levels_are_not_pages(directories, pages, options):
    assert tiff_pages(tiff(*directories, **options)) == pages


def test_a_chain_that_loops_or_breaks_gives_the_pages_before():
    assert tiff_pages(link(tiff(PAGE, PAGE, PAGE), 2, 8)) == [0, 1, 2]
    assert tiff_pages(link(tiff(PAGE, PAGE, PAGE), 1, 1 << 30)) == [0, 1]


@pytest.mark.parametrize("data", [b"", b"II*\0", b"II*\0\xff\xff\0\0", b"\x89PNG\r\n\x1a\n"])
def test_a_file_that_is_no_tiff_has_no_pages(data):
    assert tiff_pages(io.BytesIO(data)) == []
