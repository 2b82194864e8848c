"""Gives each page of a multi-page TIFF a row of its own in the catalogue."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.photographs import fetch
from gdask.images.tiff_pages import MAX_PAGES, tiff_pages
from gdask.io.access import Access
from gdask.io.locations import filesystem, is_http, is_local, local_path
from gdask.wording import counted, some

# Requests to a bucket spend their time waiting.
REMOTE_READERS = 16
DIRECTORY_BYTES = 1 << 14


def with_pages(catalogue: Catalogue, count_remote_pages: bool) -> Catalogue:
    """The catalogue with its pages as FILE#page=N. A TIFF not looked into fails later if it has several."""
    images = catalogue.images
    tiffs = images[images["url"].str.contains(r"(?i)\.p?tiff?$") & (images["status"] == "")]
    counts = np.ones(len(images), np.int64)
    in_buckets = {}
    for row, url, number in zip(tiffs.index, tiffs["url"].tolist(), tiffs["access"].tolist(), strict=True):
        access = catalogue.access[number]
        if is_local(url) or (count_remote_pages and is_http(url)):
            counts[row] = _count(url, access)
        elif count_remote_pages:
            in_buckets[row] = (url, access)
    with ThreadPoolExecutor(REMOTE_READERS) as pool:
        counts[list(in_buckets)] = list(pool.map(lambda task: _count(*task), in_buckets.values()))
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
    note = f"Each page of {counted(len(several), 'multi-page TIFF')} is an image: {some(several)}."
    return replace(catalogue, images=images, notes=(*catalogue.notes, note))


def _count(url: str, access: Access) -> int:
    try:
        if is_local(url):
            file = Path(local_path(url)).open("rb")  # noqa: SIM115
        elif is_http(url):
            file = fetch(url, access)  # type: ignore[assignment]
        else:
            system, path = filesystem(url, access)
            file = system.open(path, "rb", block_size=DIRECTORY_BYTES)
        with file:
            pages = len(tiff_pages(file))
    except Exception:
        return 1  # Reading it will fail too, and record why.
    return pages if 1 <= pages <= MAX_PAGES else 1
