"""Corrections: what a user says of an image whose preparation went wrong, and the table that lists them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.documents import read_document
from gdask.io.locations import absolute, printable
from gdask.io.table_reader import NO_VALUE, Table, folded, read_tables
from gdask.wording import some

STATUSES = ("ok", "blank", "skipped")
# The least and the most that each number can be. Lengths are in the original photograph's pixels.
RANGES = {"angle": (-360, 360), "line_pitch": (4, 2000), "pixels_per_mm": (0.1, 1000)}
# Each column under the names that people give it, as column keys.
IMAGE = ("image", "imagefile", "imagename", "filename", "file", "photograph", "photo")
COLUMNS = {
    "status": ("status",),
    "angle": ("angle", "rotation"),
    "line_pitch": ("linepitch", "pitch", "linespacing"),
    "pixels_per_mm": ("pixelspermm", "pixelsmm", "pxpermm", "pxmm", "scale"),
    "region": ("region",),
    "leaf": ("leaf",),
}
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(?:°|deg(?:rees)?|px|pixels)?")


@dataclass(frozen=True)
class ImageCorrection:
    """What a user sets for one image. Whatever is None is left to gdask."""

    image: str
    status: str | None = None
    angle: float | None = None  # of the main writing, in degrees counter-clockwise; 180 is upside down
    line_pitch: float | None = None
    pixels_per_mm: float | None = None
    region: tuple[float, float, float, float] | None = None  # x, y, width, height
    leaf: str | None = None
    where: str = ""  # the file and row, for messages

    @property
    def values(self) -> dict[str, Any]:
        """What it sets."""
        return {name: value for name in COLUMNS if (value := getattr(self, name)) is not None}


def refuse_region_outside(correction: ImageCorrection, width: int, height: int) -> None:
    """Raise if the correction's region misses a photograph of this size."""
    if correction.region and (correction.region[0] >= width or correction.region[1] >= height):
        raise InputError(
            f"{correction.where}: the region lies outside the photograph, "
            f"which is {width:,} × {height:,} pixels."
        )


def read_corrections(path: str) -> list[ImageCorrection]:
    """The rows of a table of corrections, at a path or a URL."""
    name = printable(path)
    data, _ = read_document(absolute(path), Access())
    tables = [table for table in read_tables(data, name, _is_header) if any(table.header)]
    if not tables:
        raise InputError(f'{name}: corrections need the column "image", and any of {", ".join(COLUMNS)}.')
    return [correction for table in tables for correction in _rows(table)]


def parse_correction(image: str, cells: dict[str, str], where: str) -> ImageCorrection:
    """A correction from text as it is typed, by column. An impossible value is an error that says `where`."""
    stated = {column: text for column, text in cells.items() if folded(text) not in NO_VALUE}
    values: dict[str, Any] = {}
    for column, text in stated.items():
        try:
            values[column] = _value(column, text)
        except ValueError as error:
            raise InputError(f'{where}: the {column} "{text}" must be {error}.') from error
    return ImageCorrection(image, where=where, **values)


def by_image(corrections: Iterable[ImageCorrection], images: Sequence[str]) -> dict[str, ImageCorrection]:
    """The corrections under the catalogue's names for their images, with those of one image merged."""
    corrections, names = list(corrections), set(images)
    alike = defaultdict(list)
    for image in images if any(each.image not in names for each in corrections) else ():
        for spelling in {_spelling(image), PurePosixPath(_spelling(image)).name}:
            alike[spelling].append(image)
    merged: dict[str, ImageCorrection] = {}
    for correction in corrections:
        found = [correction.image] if correction.image in names else alike[_spelling(correction.image)]
        if len(found) != 1:
            fault = f"could be {some(found)}" if found else "is not an image of the collection"
            raise InputError(
                f'{correction.where}: "{correction.image}" {fault}. Name it as the images table does.'
            )
        earlier = merged.get(found[0], correction)
        if clashes := [
            key for key, value in correction.values.items() if earlier.values.get(key, value) != value
        ]:
            raise InputError(f"{correction.where}: {earlier.where} gives this image another {clashes[0]}.")
        merged[found[0]] = replace(correction, image=found[0], **earlier.values)
    return merged


def _is_header(keys: list[str]) -> bool:
    return any(key in IMAGE for key in keys) and any(set(keys) & set(names) for names in COLUMNS.values())


def _rows(table: Table) -> Iterable[ImageCorrection]:
    columns = {column: table.cells(table.find(*names)) for column, names in COLUMNS.items()}
    columns["leaf"] = table.leaves(table.find(*COLUMNS["leaf"]))
    for position, image in enumerate(table.cells(table.find(*IMAGE))):
        cells = {column: texts[position] for column, texts in columns.items()}
        correction = parse_correction(image, cells, table.at(position))
        if correction.values and not image:
            raise InputError(f"{correction.where}: the correction names no image.")
        if correction.values:
            yield correction


def _value(column: str, text: str) -> object:
    """Raises a ValueError that says what the text should be."""
    if column == "leaf":
        return text
    if column == "status":
        if folded(text) not in STATUSES:
            raise ValueError("ok, blank or skipped")
        return folded(text)
    if column == "region":
        return _region(text)
    least, most = RANGES[column]
    if not least <= (number := _number(text)) <= most:
        raise ValueError(f"a number from {least} to {most}")
    return number


def _region(text: str) -> tuple[float, ...]:
    # A comma parts the numbers unless something else does.
    splits = (re.split(separator, text.strip("()[] ")) for separator in (r",?[\s;]+", r"[\s,;]+"))
    numbers = tuple(map(_number, next((parts for parts in splits if len(parts) == 4), ())))
    if not numbers or not (all(0 <= each < 1e6 for each in numbers) and min(numbers[2:]) > 0):
        raise ValueError('"x y width height" in pixels, from the top left corner of the photograph')
    return numbers


def _number(text: str) -> float:
    """NaN for what is no number. None here reaches a thousand commonly, so a comma is a decimal one."""
    found = _NUMBER.fullmatch(folded(text).replace("−", "-"))
    return float(found[1].replace(",", ".")) if found else float("nan")


def _spelling(image: str) -> str:
    return unicodedata.normalize("NFC", image).replace("\\", "/").removeprefix("./").casefold()
