"""Reads a folder of photographs, on a disk or in a bucket, into a catalogue."""

from collections import Counter

import pandas as pd

from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.names.file_names import is_image_name, parse_paths
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.listing import files_below
from gdask.io.locations import is_local, local_path, local_url, printable
from gdask.wording import some

# Pictures that gdask cannot decode. Unlike sidecar files, they are worth a word.
OTHER_PICTURES = frozenset(
    {"pdf", "djvu", "heic", "heif", "avif", "jxl", "psd", "dng", "cr2", "cr3", "nef", "arw"}
)
CATALOGUE_NAMES = ("catalogue.csv", "catalogue.tsv", "catalogue.xlsx")


def read_folder(url: str, name: str, access: Access, settings: CollectionSettings) -> Catalogue:
    """Every image below `url`, named by its path. `name` is the folder as the user wrote it."""
    stamps = files_below(url, access)
    paths = sorted(filter(is_image_name, stamps))
    suffixes = Counter(path.rpartition(".")[2].lower() for path in stamps)
    others = [
        f"{count:,} .{suffix}" for suffix, count in sorted(suffixes.items()) if suffix in OTHER_PICTURES
    ]
    unread = f" It has files of kinds that gdask does not read: {some(others)}." if others else ""
    if not paths:
        raise InputError(f"{name}: the folder holds no JPEG, PNG, TIFF, JPEG 2000 or WebP image.{unread}")

    catalogue = parse_paths([printable(path) for path in paths], settings)
    images, notes = catalogue.images, list(catalogue.notes)
    root = local_path(url).rstrip("/")
    urls = [local_url(f"{root}/{path}") if is_local(url) else f"{root}/{path}" for path in paths]
    images["url"] = pd.array(urls, dtype="str")
    images["stamp"] = pd.array([stamps[path] for path in paths], dtype="str")
    broken = (images["stamp"] == "") & (images["status"] == "")
    images.loc[broken, ["status", "reason"]] = ["failed", "a link to nothing, or not an ordinary file"]

    if others:
        notes.append(f"Files of kinds that gdask does not read were left out: {some(others)}.")
    notes += [
        f"Shelfmarks come from the files' names. To take them from {table}, give that file as the source."
        for table in CATALOGUE_NAMES
        if table in stamps
    ]
    return Catalogue(images, catalogue.metadata, (access,), tuple(f"{name}: {note}" for note in notes))
