"""A row for each page of the TIFFs that have several."""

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
    """Pages are named FILE#page=N. A TIFF that was not looked into fails later if it has several."""
    images = catalogue.images.reset_index(drop=True)
    tiffs = images[images["_url"].str.contains(r"(?i)\.p?tiff?$") & (images["_status"] == "")]
    counts = np.ones(len(images), np.int64)
    in_buckets = {}
    for row, url, number in zip(tiffs.index, tiffs["_url"].tolist(), tiffs["_access"].tolist(), strict=True):
        access = catalogue.access[int(number)]
        if is_local(url) or (count_remote_pages and is_http(url)):
            counts[row] = _count(url, access)
        elif count_remote_pages:
            in_buckets[row] = (url, access)
    with ThreadPoolExecutor(REMOTE_READERS) as pool:
        counts[list(in_buckets)] = list(pool.map(lambda task: _count(*task), in_buckets.values()))
    if (counts == 1).all():
        return catalogue

    several = images["image"][counts > 1].tolist()
    images = images.loc[images.index.repeat(counts)]
    page = "#page=" + (images.groupby(level=0).cumcount() + 1).astype("str")
    page = page.where(counts[images.index] > 1, "").reset_index(drop=True)
    images = images.reset_index(drop=True)
    images = images.assign(image=images["image"] + page, _url=images["_url"] + page)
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
