"""Sizes as catalogues spell them, and the columns that hold them. Lengths come out in millimetres."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdask.io.table_reader import folded

Size = tuple[float, float]

UNITS = {
    1.0: r"mm|millimet(?:er|re)s?|мм|מ\"מ|מ״מ",
    10.0: r"cms?|centim[eè]t(?:er|re)s?|см|ס\"מ|ס״מ",
    # "in" is a unit only where no word follows, unlike in "12 x 9 in two columns".
    25.4: r"inch(?:es)?|ins?\.|in(?!\s+(?!x|by|high|wide)[^\W\d])|\"|”|′′|''",
}
# Of a leaf, in millimetres. A size without a unit is read in the only one that puts it within these.
SHORTEST, LONGEST = 8, 700
# Words of a column's name or of a label, in English, French, German, Italian, Spanish and Hebrew.
SIZE_WORDS = (
    r"dimensions?|dimensioni|dimensiones|size|measurements?|mesures|masse|grösse|misure|medidas|מידות|גודל"
)
# These hold a size only at times, among much else.
PROSE_WORDS = r"extent|format|physical description|physdesc|umfang"
HEIGHT, WIDTH = (
    r"height|length|hauteur|höhe|altezza|alto|גובה|אורך|h",
    r"width|breadth|largeur|breite|larghezza|ancho|רוחב|w|b",
)
# Sizes of something other than the leaf.
OTHER = (
    r"writ\w*|text\w*|ruled|ruling|columns?|lines?|letters?|margins?|bind\w*|bound|mount\w*|frame\w*|box|"
    r"original\w*|reconstr\w*|schrift\w*|justification|image|file|pixels?|px|bytes|canvas"
)

_UNIT = rf"(?:{'|'.join(UNITS.values())})(?![^\W\dx])"
_NUMBER = r"(?:\d{1,4}[ -])?\d{1,2}/\d{1,2}|\d{1,5}(?:[.,]\d{1,3})?"
# A range, as of a leaf that is not square, counts by its greater end.
_LENGTH = rf"(?<![\d.,/])(?:\d+(?:[.,]\d+)?[-–](?!\d+/))?({_NUMBER})(?!\d)\]?\s*({_UNIT})?\.?"
_ASIDE = r"(?:\s*\([^()]*\))?"
_PAIR = re.compile(rf"{_LENGTH}{_ASIDE}\s*(?:x|х|×|\*|by)\s*\[?{_LENGTH}")
_NEXT_UNIT = re.compile(rf"(?:\s*[x×]\s*(?:{_NUMBER}))?{_ASIDE}\s*({_UNIT})")
_LABELLED = [re.compile(rf"\b(?:{words})\b\.?\s*[:=]?\s*(?:ca?\.\s*)?{_LENGTH}") for words in (HEIGHT, WIDTH)]
_SUFFIXED = [re.compile(rf"{_LENGTH}\s*(?:{words})\b") for words in ("high|tall|long", "wide")]


@dataclass(frozen=True)
class SizeColumns:
    """Where a catalogue keeps sizes: columns of whole sizes, best first, and columns of one length."""

    whole: tuple[str, ...] = ()
    height: str = ""
    width: str = ""
    unit: str = ""

    def __bool__(self) -> bool:
        return bool(self.whole or self.height)

    @property
    def names(self) -> list[str]:
        """All the columns that are read."""
        return list(dict.fromkeys(filter(None, (*self.whole, self.height, self.width, self.unit))))

    @property
    def stated(self) -> list[str]:
        """The columns that should hold a size wherever they hold anything, unlike those of prose."""
        return [name for name in (*self.whole, self.height) if name and not _has(PROSE_WORDS, _words(name))]

    def read(self, row: Mapping[str, str]) -> Size | None:
        """A row's size. A cell with no unit takes that of the unit column, or of its own column's name."""
        if self.height:
            lengths = [
                (row[name], _unit_in(row.get(self.unit, "")) or _unit_in(name))
                for name in (self.height, self.width)
            ]
            found = [(re.fullmatch(rf"(?:ca?\.\s*)?{_LENGTH}", _plain(cell)), unit) for cell, unit in lengths]
            parts = [(match[1], _unit_in(match[2] or "") or unit) for match, unit in found if match]
            if len(parts) == 2 and (size := _in_millimetres(*parts[0], *parts[1])):
                return size
        sizes = (
            read_size(row[name], _unit_in(row.get(self.unit, "")) or _unit_in(name)) for name in self.whole
        )
        return next(filter(None, sizes), None)


def catalogued_sizes(metadata: pd.DataFrame) -> np.ndarray:
    """Each row's size: (rows, 2) in millimetres, NaN where unknown. Each distinct spelling is read once."""
    columns = size_columns(metadata.columns)
    if not columns or metadata.empty:
        return np.full((len(metadata), 2), np.nan)
    codes, distinct = pd.MultiIndex.from_frame(metadata[columns.names]).factorize()
    sizes = [
        columns.read(dict(zip(columns.names, cells, strict=True))) or (np.nan, np.nan) for cells in distinct
    ]
    return np.reshape(sizes, (-1, 2))[codes]


def size_columns(names: Iterable[str]) -> SizeColumns:
    """The columns that give the leaf's size, and not that of its text, its binding or its image."""
    usable = {name: words for name in names if not _has(OTHER, words := _words(name))}

    def named(pattern: str) -> list[str]:
        return [name for name, words in usable.items() if _has(pattern, words)]

    heights, widths, units = named(HEIGHT), named(WIDTH), named("units?")
    both = [name for name in heights if name in widths]
    heights, widths = ([name for name in each if name not in both] for each in (heights, widths))
    whole = [
        name for name in named(SIZE_WORDS) + both + named(PROSE_WORDS) if name not in heights + widths + units
    ]
    height, width = (heights[0], widths[0]) if heights and widths else ("", "")
    return SizeColumns(tuple(dict.fromkeys(whole)), height, width, units[0] if units else "")


def read_size(cell: str, unit: float | None = None) -> Size | None:
    """A leaf's two lengths in millimetres, as written, which is mostly height first.

    `unit` is the millimetres in the unit to assume if the cell names none. The size is unknown if its
    unit is in doubt, or if the cell gives several, as for the pieces under one shelfmark.
    """
    text = _plain(cell)
    sizes: set[Size | None] = set()
    start = 0
    for pair in _PAIR.finditer(text):
        before, start = text[start : pair.start()], pair.end()
        # A size in brackets after another is of the text block, or the same in other units.
        is_aside = sizes and len(re.findall(r"[(\[]", text[: pair.start()])) > len(
            re.findall(r"[)\]]", text[: pair.start()])
        )
        if is_aside or _is_of_other(before) or re.match(r"\s*\(?(?:px|pixels?|writ|text)", text[start:]):
            continue
        following = _NEXT_UNIT.match(text, pair.end())
        last = _unit_in(pair[4] or (following[1] if following else "") or pair[2] or "") or unit
        sizes.add(_in_millimetres(pair[1], _unit_in(pair[2] or ""), pair[3], last))
    if sizes:
        return sizes.pop() if len(sizes) == 1 else None
    for patterns in (_LABELLED, _SUFFIXED):
        height, width = (pattern.search(text) for pattern in patterns)
        if height and width and not _is_of_other(text[: min(height.start(), width.start())]):
            units = [_unit_in(length[2] or "") for length in (height, width)]
            return _in_millimetres(height[1], units[0], width[1], units[1] or units[0] or unit)
    return None


def _plain(cell: str) -> str:
    """In lower case, with ⅞ as " 7/8" and single spaces."""
    return " ".join(folded(re.sub("(?=[¼-¾⅐-⅞])", " ", cell)).replace("⁄", "/").split())


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).strip()


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text))


def _is_of_other(before: str) -> bool:
    """Whether the words that lead up to a size say that it is not the leaf's."""
    return _has(OTHER, re.split(r"[;,]|\b(?:lea(?:f|ves)|page|fragment|\d+ \w+)\b", before)[-1])


def _unit_in(text: str) -> float | None:
    """The millimetres in the unit that a word or a column's name gives."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).lower()
    return next(
        (unit for unit, words in UNITS.items() if re.search(rf"(?<!\w)(?:{words})(?!\w)", text)), None
    )


def _value(number: str) -> float:
    if "/" not in number:
        # Three figures after a comma are thousands.
        return float(re.sub(r",(?=\d{3})", "", number).replace(",", "."))
    *whole, above, below = map(int, re.split("[ /-]", number))
    return sum(whole) + above / below if below in (2, 4, 8, 16, 32) and above < below else 0


def _in_millimetres(first: str, first_unit: float | None, second: str, unit: float | None) -> Size | None:
    lengths = _value(first), _value(second)
    if not (unit := unit or first_unit or _evident_unit(first + " " + second, lengths)):
        return None
    return (lengths[0] * (first_unit or unit), lengths[1] * unit) if min(lengths) > 0 else None


def _evident_unit(written: str, lengths: Size) -> float | None:
    """The unit of a bare size. Inches come in fractions, and millimetres in whole numbers."""
    if "/" in written:
        return 25.4
    units = [10.0] if any(length % 1 for length in lengths) else [1.0, 10.0]
    # Quarters may be inches in decimals.
    if re.search(r"[.,](?:25|75|\d[27]5)\b", written):
        units.append(25.4)
    possible = [unit for unit in units if min(lengths) * unit >= SHORTEST and max(lengths) * unit <= LONGEST]
    # Small whole numbers are as likely to be inches.
    return possible[0] if len(possible) == 1 and (possible != [10.0] or re.search("[.,]", written)) else None
