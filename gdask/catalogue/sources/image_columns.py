"""Gives each image a row, in a catalogue that has columns such as "image recto" and "image verso"."""

import re
from collections import Counter
from dataclasses import replace

from gdask.catalogue.names.file_names import is_image_name
from gdask.catalogue.names.sides import side_of
from gdask.io.locations import file_of
from gdask.io.table_reader import NO_VALUE, SHELFMARK, Table, column_key

# gdask's columns under the names that catalogues give them, as column keys, the likeliest first.
FILE = ("filename", "file", "filepath", "path", "photograph", "photo", "url")
IMAGE = ("image", "images", "imagefile", "imagefilename", "imagepath", "imageurl", "imagename", *FILE)
LEAF = ("leaf", "folio", "fol")
SIDE = ("side", "rectoverso", "rv")

_NOUN, _SIDE = "|".join(IMAGE), "recto|verso|front|back|obverse|reverse"
# "image verso", "File (v)", "image 2", "verso image", or only "verso".
_FURTHER = re.compile(rf"(?P<noun>{_NOUN})(?P<which>{_SIDE}|[rvab]|\d+)|(?P<side>{_SIDE})(?P<after>{_NOUN})?")


def names_images(key: str) -> bool:
    """Whether a column with this key may hold images."""
    return key in IMAGE or _FURTHER.fullmatch(key) is not None


def with_a_row_an_image(table: Table) -> Table:
    """The table with one column of images and one of sides. It is unchanged if it has no other."""
    main, further = table.find(*IMAGE), _further_columns(table)
    if main is not None and not further:
        return table
    side, leaf, shelfmark = table.find(*SIDE), table.find(*LEAF), table.find(*SHELFMARK)
    # Beside a column of versos, the plain one holds the rectos.
    sides = set(further.values())
    implied = "recto" if sides == {"verso"} else "verso" if sides == {"recto"} else ""
    columns = further if main is None or {"recto", "verso"} <= sides else {main: implied} | further
    kept = [column for column in range(len(table.header)) if column not in (*columns, side)]
    uses, has_sides = Counter(table.cells(shelfmark)), any(sides)
    rows, numbers = [], []
    for cells, number, mark, stated in zip(
        table.rows, table.row_numbers, table.cells(shelfmark), table.cells(side), strict=True
    ):
        images = [(cells[each], (stated if each == main else "") or its) for each, its in columns.items()]
        images = [each for each in images if each[0].lower() not in NO_VALUE] or [("", "")]
        # A row is a leaf, so the rows of one shelfmark must not pool their sides.
        own_leaf = images[0][0] if has_sides and uses[mark] > 1 else ""
        rest = [cells[column] or (own_leaf if column == leaf else "") for column in kept]
        rows += [[image, its, *rest, *[own_leaf] * (leaf is None)] for image, its in images]
        numbers += [number] * len(images)
    header = [table.header[column] for column in kept]
    header = [f"catalogue {name}" if column_key(name) == "image" else name for name in header]
    return replace(
        table,
        header=["image", "side", *header, *["leaf"] * (leaf is None)],
        rows=rows,
        row_numbers=numbers,
        converted={
            2 + kept.index(column): each for column, each in table.converted.items() if column in kept
        },
    )


def _further_columns(table: Table) -> dict[int, str]:
    """The side of each further column of images, or "". Of "file verso" and "url verso", only one counts."""
    found: dict[str, list[tuple[int, int]]] = {}
    is_only_kind = table.find(*IMAGE) is None
    for column, name in enumerate(table.header):
        if not (parts := _FURTHER.fullmatch(column_key(name))):
            continue
        noun, which = parts["noun"] or parts["after"], parts["which"] or parts["side"]
        # A column called "verso" may as well say what is written there, and "url 2" be a link.
        is_plain = noun in IMAGE[: -len(FILE)] or (noun and not which.isdigit() and noun != "url")
        cells = table.cells(column)
        is_listed = any(is_image_name(file_of(cell)) or "/info.json" in cell for cell in cells)
        if is_listed or (is_plain and (is_only_kind or any("://" in cell for cell in cells))):
            found.setdefault(side_of(which) or which, []).append((IMAGE.index(noun or "url"), column))
    return {min(columns)[1]: "" if which.isdigit() else which for which, columns in found.items()}
