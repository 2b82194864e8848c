"""Reads a CSV file or a workbook, with a row for each image, into a catalogue."""

import pandas as pd
from pydantic import ValidationError

from gdask.catalogue.catalogue import ACCESS_COLUMN, URL_COLUMN, Catalogue, metadata_name
from gdask.catalogue.names.file_names import is_image_name
from gdask.catalogue.names.sides import leaf_and_side, side_of
from gdask.catalogue.sources.image_columns import IMAGE, LEAF, SIDE, names_images, with_a_row_an_image
from gdask.errors import InputError
from gdask.io.access import ONLY_HTTP, Access
from gdask.io.locations import beside, file_of, is_http, is_relative, without_password
from gdask.io.lookalikes import locate
from gdask.io.table_reader import SHELFMARK, Table, column_key, read_tables
from gdask.wording import counted, some

LIBRARY = ("library", "institution", "repository")
# gdask gives these a meaning, so it spells them one way.
KNOWN = ("credit", "rights", "link")


def read_catalogue_tables(data: bytes, url: str, name: str, access: Access, encoding: str) -> list[Catalogue]:
    """One catalogue for each sheet that has the columns."""
    tables = read_tables(data, name, _is_header, encoding)
    listing = [table for table in tables if any(table.header)]
    if not listing:
        first = [cell[:40] for cell in tables[0].rows[0] if cell]
        raise InputError(
            f'{name}: a catalogue needs a header with the columns "image" and "shelfmark". '
            f"Its first row has: {some(first, 10)}."
        )
    return [_catalogue(with_a_row_an_image(table), url, access, encoding) for table in listing]


def _is_header(keys: list[str]) -> bool:
    return any(key in SHELFMARK for key in keys) and any(map(names_images, keys))


def _catalogue(table: Table, url: str, access: Access, encoding: str) -> Catalogue:
    images, metadata = _columns(table)
    images, notes = _without_remarks(table, images)
    _read_sides(table, images)
    accesses = _read_access(table, images, access)
    _locate(table, images, url, accesses, encoding)
    images, repeats = _without_repeats(table, images)
    return Catalogue.of(images, metadata, accesses, notes + repeats)


def _columns(table: Table) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The columns that gdask reads, still as text, and the user's own."""
    image, shelfmark, leaf, side, library = (table.find(*n) for n in (IMAGE, SHELFMARK, LEAF, SIDE, LIBRARY))
    url, access = table.find(column_key(URL_COLUMN)), table.find(column_key(ACCESS_COLUMN))
    status, reason = table.find("status"), table.find("reason")
    skipped = [cell.casefold() == "skipped" for cell in table.cells(status)]
    columns = {
        "image": table.cells(image),
        "shelfmark": table.names(shelfmark),
        "leaf": table.leaves(leaf),
        "side": table.cells(side),
        "library": table.cells(library),
        "url": table.cells(url),
        "access": table.cells(access),
        "status": ["skipped" if skip else "" for skip in skipped],
        "reason": [
            (why or "skipped in the catalogue") if skip else ""
            for skip, why in zip(skipped, table.cells(reason), strict=True)
        ],
    }
    used = {image, shelfmark, leaf, side, library, url, access}
    if url is not None:
        used |= {status, reason}
    metadata: dict[str, list[str]] = {}
    for column, name in enumerate(table.header):
        if column not in used and (any(cells := table.cells(column)) or name):
            name = column_key(name) if column_key(name) in KNOWN else " ".join(name.split())
            metadata[metadata_name(name or f"column {column + 1}", set(metadata))] = cells
    return pd.DataFrame(columns, dtype="str"), metadata


def _without_remarks(table: Table, images: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Leaves out rows that name no image: a total, a comment, a fragment not yet photographed."""
    unnamed = images[images["shelfmark"] == ""]
    for position, image in unnamed["image"].items():
        if (is_image_name(file_of(image)) or "://" in image) and not image.startswith("#"):
            raise InputError(f'{table.at(position)}: "{without_password(image)}" has no shelfmark.')
    comments = images["image"].str.startswith("# ") & (images["url"] == "")
    remarks = (images["image"] == "") | (images["shelfmark"] == "") | comments
    if not remarks.any():
        return images, ()
    rows = [table.row_numbers[position] for position in images.index[remarks]]
    note = (
        f"{table.name}: left out {counted(len(rows), 'row')} without an image and a shelfmark: {some(rows)}."
    )
    return images[~remarks].copy(), (note,)


def _read_sides(table: Table, images: pd.DataFrame) -> None:
    """A side may carry its leaf ("12r"), and a folio its side. A column called leaf is taken at its word."""
    folios = table.find("leaf") is None
    leaves, sides = [], []
    for position, leaf, text in zip(
        images.index, images["leaf"].tolist(), images["side"].tolist(), strict=True
    ):
        side = side_of(text)
        if side is None:
            if not (both := leaf_and_side(text)):
                raise InputError(f'{table.at(position)}: the side "{text}" must be recto, verso or empty.')
            leaf, side = leaf or both[0], both[1]
        if folios and leaf and (both := leaf_and_side(leaf)):
            leaf, side = both[0], side or both[1]
        leaves.append(leaf)
        sides.append(side)
    images["leaf"], images["side"] = pd.array(leaves, dtype="str"), pd.array(sides, dtype="str")


def _read_access(table: Table, images: pd.DataFrame, access: Access) -> tuple[Access, ...]:
    """An editable catalogue says how its rows are reached. One from the web gets no say in that."""
    accesses: list[Access] = []
    numbers = {}
    for position, text in images["access"].drop_duplicates().items():
        try:
            stated = Access.model_validate_json(text or "{}").model_dump(exclude_defaults=True)
        except ValidationError as error:
            raise InputError(f"{table.at(position)}: {ACCESS_COLUMN} is not as gdask wrote it.") from error
        numbers[text] = len(accesses)
        allowed = {
            key: value for key, value in stated.items() if key == "show_pictures" or not access.http_only
        }
        accesses.append(access.model_copy(update=allowed))
    images["access"] = images["access"].map(numbers)
    return tuple(accesses)


def _locate(
    table: Table, images: pd.DataFrame, url: str, accesses: tuple[Access, ...], encoding: str
) -> None:
    stated = images["url"].where(images["url"] != "", images["image"]).tolist()
    urls = [beside(url, reference) for reference in stated]
    files = list(map(file_of, urls))
    numbers = images["access"].tolist()
    wanted: list[list[str]] = [[] for _ in accesses]
    for position, file, number in zip(images.index, files, numbers, strict=True):
        if without_password(file) != file:
            raise InputError(f"{table.at(position)}: the address holds a password, which would be stored.")
        if is_http(file) or not accesses[number].http_only:
            wanted[number].append(file)
    found = [locate(each, access, encoding) for each, access in zip(wanted, accesses, strict=True)]
    stamps: list[str | None] = []
    for row, (file, number) in enumerate(zip(files, numbers, strict=True)):
        actual, stamp = found[number].get(file, (file, None))
        urls[row] = actual + urls[row].removeprefix(file)
        stamps.append(stamp)

    statuses, reasons = images["status"].tolist(), images["reason"].tolist()
    for row, (position, stamp) in enumerate(zip(images.index, stamps, strict=True)):
        if stamp is None and not statuses[row]:
            statuses[row] = "failed"
            # Without the catalogue's folder, since the reason is part of the results.
            where = table.at(position).rpartition("/")[2]
            reasons[row] = f"{where}: {_why_missing(stated[row], accesses[numbers[row]])}"
    filled = {
        "url": urls,
        "stamp": [stamp or "" for stamp in stamps],
        "status": statuses,
        "reason": reasons,
    }
    for column, values in filled.items():
        images[column] = pd.array(values, dtype="str")


def _why_missing(reference: str, access: Access) -> str:
    if access.http_only:
        return f"{ONLY_HTTP}."
    return f'no file "{reference}".' + (
        " Paths are relative to the catalogue." if is_relative(reference) else ""
    )


def _without_repeats(table: Table, images: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """One photograph may stand under two shelfmarks or leaves, but under each only once."""
    repeated = images.duplicated(["url", "shelfmark", "leaf", "side"])
    rows = [table.row_numbers[position] for position in images.index[repeated]]
    images = images[~repeated]
    clashing = images.index[images.duplicated(["url", "shelfmark", "leaf"])]
    if len(clashing):
        image = images.loc[clashing[0], "image"]
        raise InputError(f'{table.at(clashing[0])}: "{image}" is listed further up as another side.')
    note = f"{table.name}: left out {counted(len(rows), 'row')} repeating an earlier one: {some(rows)}."
    return images, (note,) if rows else ()
