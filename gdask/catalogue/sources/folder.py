"""Reads a folder of photographs, a ZIP archive or a PDF, on a disk or in a bucket, into a catalogue."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from zipfile import BadZipFile

import pandas as pd

from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.names.file_names import parse_paths
from gdask.catalogue.photographs import fetch, read_photograph
from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.contents import Contents, File, folder_contents
from gdask.catalogue.sources.copies import originals
from gdask.catalogue.sources.multipage import count_pages, is_at_hand, pages_of_pdf
from gdask.errors import InputError, UnreadableImageError
from gdask.images.decode import stated_pixels
from gdask.images.likeness import is_one_photograph
from gdask.images.pdf import is_pdf_name
from gdask.io.access import Access
from gdask.io.listing import stamps_of
from gdask.io.locations import is_local, printable
from gdask.io.retry import source_error
from gdask.wording import counted, some

_ARCHIVE = re.compile(r"\.zip(?=/)", re.IGNORECASE)
_LOSSY = re.compile(r"\.(?:jpe?g|jpe|jfif|webp|gif|pdf)$", re.IGNORECASE)


def read_folder(url: str, name: str, access: Access, settings: CollectionSettings) -> Catalogue:
    """Every image below `url`, named by its path. `name` is the folder as the user wrote it."""
    contents = folder_contents(url, access, settings.encoding)
    return _catalogue(contents, name, "folder", access, settings)


def read_archive(url: str, name: str, access: Access, settings: CollectionSettings) -> Catalogue:
    """Every image in a ZIP archive, named as if it were unpacked."""
    contents = Contents()
    try:
        contents.add_archive(url, "", access, settings.encoding)
    except BadZipFile as error:
        raise InputError(f"{name}: not a ZIP archive that can be read; perhaps it is cut short.") from error
    return _catalogue(contents, name, "archive", access, settings)


def read_pdf(url: str, name: str, access: Access, settings: CollectionSettings) -> Catalogue:
    """A PDF of scans, as a folder that holds nothing else."""
    if url not in (stamps := stamps_of([url], access)):
        raise InputError(f"{name}: no such file or folder.")
    try:
        if not pages_of_pdf(url, access):
            raise InputError(f"{name}: this PDF holds text or drawings, not scans.")
    except UnreadableImageError as error:
        raise InputError(f"{name}: {error}.") from error
    file = File(printable(url.rpartition("/")[2]), url, stamps[url])
    return _catalogue(Contents([file]), name, "PDF", access, settings)


def _catalogue(
    contents: Contents, name: str, kind: str, access: Access, settings: CollectionSettings
) -> Catalogue:
    files = []
    for file in sorted(contents.files):
        if fault := is_pdf_name(file.path) and _why_not_scans(file, access):
            contents.left_out[f".pdf ({fault})"] += 1
        else:
            files.append(file)
    if not files:
        unread = f" It has files of kinds that gdask does not read: {contents.unread()}." * bool(
            contents.left_out
        )
        raise InputError(f"{name}: the {kind} holds no JPEG, PNG, TIFF, JPEG 2000 or WebP image.{unread}")

    catalogue = _without_copies(files, access, settings)
    images, notes = catalogue.images, list(catalogue.notes)
    images["url"] = pd.array([file.url for file in files], dtype="str")
    images["stamp"] = pd.array([file.stamp for file in files], dtype="str")
    broken = (images["stamp"] == "") & (images["status"] == "")
    images.loc[broken, ["status", "reason"]] = ["failed", "a link to nothing, or not an ordinary file"]

    if contents.left_out:
        notes.append(f"Files of kinds that gdask does not read were left out: {contents.unread()}.")
    advice = "give that file as the source" if kind == "folder" else "unpack the archive and give that file"
    notes += [
        f"Shelfmarks come from the files' names. To take them from {table}, {advice}."
        for table in contents.tables
    ]
    return Catalogue(images, catalogue.metadata, (access,), tuple(f"{name}: {note}" for note in notes))


def _why_not_scans(file: File, access: Access) -> str:
    try:
        return "" if pages_of_pdf(file.url, access) else "text, not scans"
    except UnreadableImageError:
        return "damaged or locked"


def _without_copies(files: list[File], access: Access, settings: CollectionSettings) -> Catalogue:
    """The files' catalogue, in which all but the best copy of each photograph are skipped."""
    paths = [file.path for file in files]
    unpacked = [_ARCHIVE.sub("", path) for path in paths]
    places = originals(unpacked, lambda a, b: _look_alike(files[a], files[b], access))
    if len(set(places)) == len(places):
        return parse_paths(paths, settings, unpacked)

    catalogue = parse_paths(paths, settings, [f"{folder}/{stem}".lstrip("/") for folder, stem in places])
    images = catalogue.images
    # A pattern may read different fragments into two paths that would otherwise be copies.
    names = images.loc[images["status"] == "", ["shelfmark", "leaf", "side"]]
    groups = defaultdict(list)
    for row, *name in names.itertuples():
        groups[places[row], *name].append(row)
    best: dict[int, int] = {}
    for rows in (each for each in groups.values() if len(each) > 1):
        reads_headers = all(is_at_hand(files[row].url) for row in rows)
        used = max((_merit(files[row], access, reads_headers), -row, row) for row in rows)[2]
        best |= {row: used for row in rows if row != used}
    if not best:
        return catalogue
    copies = list(best)
    images.loc[copies, "status"] = "skipped"
    images.loc[copies, "reason"] = [f'a copy of "{paths[row]}"' for row in best.values()]
    # An image without a leaf or a side gives its name to its leaf.
    own_leaves = [
        row for row, leaf, side in images.loc[copies, ["leaf", "side"]].itertuples() if not leaf + side
    ]
    images.loc[own_leaves, "leaf"] = [" ".join(paths[best[row]].split()) for row in own_leaves]
    listed = some([f"{paths[row]} (of {paths[used]})" for row, used in best.items()], 3)
    note = f"Skipped {counted(len(best), 'copy', 'copies')} of a photograph that has a better file: {listed}."
    return replace(catalogue, notes=(*catalogue.notes, note))


def _merit(file: File, access: Access, reads_headers: bool) -> tuple[int, ...]:
    """The most pages win, then pixels, then a lossless format. Without headers, the largest file does."""
    pages, pixels = 1, 0
    if reads_headers and file.stamp:
        with suppress(UnreadableImageError), fetch(file.url, access) as opened:
            pages, pixels = count_pages(file.url, access), stated_pixels(opened)
    is_lossless = not _LOSSY.search(file.path)
    return pages, pixels, is_lossless and pixels > 0, int(file.stamp.partition(":")[0] or -1), is_lossless


def _look_alike(one: File, other: File, access: Access) -> bool:
    try:
        a, b = (read_photograph(file.url, access).pixels for file in (one, other))
    except UnreadableImageError as error:
        if error.transient and not is_local(one.url):  # Names must not depend on an outage.
            raise source_error(one.url, error.__cause__ or error) from error
        return False
    return is_one_photograph(a, b)
