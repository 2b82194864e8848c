"""Gives each page of a multi-page TIFF or a PDF a row of its own in the catalogue."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import IO

import numpy as np

from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.photographs import fetch
from gdask.errors import UnreadableImageError
from gdask.images.pdf import is_pdf_name, scanned_pages
from gdask.images.tiff_pages import MAX_PAGES, tiff_pages
from gdask.io.access import Access
from gdask.io.archives import open_seekable
from gdask.io.locations import is_http, is_local, split_member
from gdask.io.retry import source_error
from gdask.wording import counted, first_line, some

# Requests to a bucket spend their time waiting.
REMOTE_READERS = 16
DIRECTORY_BYTES = 1 << 14


def is_at_hand(url: str) -> bool:
    """Whether a file's header can be read without fetching or unpacking anything."""
    return is_local(url) and not split_member(url)[1]


def pages_of_pdf(url: str, access: Access) -> int:
    """The number of a PDF's pages, or 0 if it holds no scans. Raises UnreadableImageError for a bad file."""
    try:
        with _open(url, access) as file:
            return scanned_pages(file)
    except UnreadableImageError:
        raise
    except Exception as error:
        if is_local(url):
            raise UnreadableImageError(first_line(error)) from error
        raise source_error(url, error) from error


def with_pages(catalogue: Catalogue, count_remote_pages: bool) -> Catalogue:
    """The catalogue with its pages as FILE#page=N. A TIFF not looked into fails later if it has several."""
    images = catalogue.images
    tiffs = images[images["url"].str.contains(r"(?i)\.(?:p?tiff?|pdf)$") & (images["status"] == "")]
    counts = np.ones(len(images), np.int64)
    in_buckets = {}
    for row, url, number in zip(tiffs.index, tiffs["url"].tolist(), tiffs["access"].tolist(), strict=True):
        access = catalogue.access[number]
        if is_at_hand(url) or (is_http(url) and count_remote_pages):
            counts[row] = count_pages(url, access)
        elif count_remote_pages or (is_pdf_name(url) and not is_http(url)):
            in_buckets[row] = (url, access)
    with ThreadPoolExecutor(REMOTE_READERS) as pool:
        counts[list(in_buckets)] = list(pool.map(lambda task: count_pages(*task), in_buckets.values()))
    if (counts == 1).all():
        return catalogue

    several = images["image"][counts > 1].tolist()
    rows = images.index.repeat(counts)
    page = "#page=" + (rows.to_series().groupby(level=0).cumcount() + 1).astype("str")
    page = page.where(counts[rows] > 1, "").reset_index(drop=True)
    catalogue = catalogue.take(rows)
    images = catalogue.images.assign(
        image=catalogue.images["image"] + page, url=catalogue.images["url"] + page
    )
    note = f"Each page of {counted(len(several), 'multi-page file')} is an image: {some(several)}."
    return replace(catalogue, images=images, notes=(*catalogue.notes, note))


def _open(url: str, access: Access) -> IO[bytes]:
    if is_http(url) or split_member(url)[1]:
        return fetch(url, access)
    return open_seekable(url, access, DIRECTORY_BYTES)


def count_pages(url: str, access: Access) -> int:
    """The pages of a TIFF or a PDF; 1 for any other file."""
    try:
        with _open(url, access) as file:
            pages = scanned_pages(file) if is_pdf_name(url) else len(tiff_pages(file))
    except Exception:
        return 1  # Reading it will fail too, and record why.
    return pages if 1 <= pages <= MAX_PAGES else 1
