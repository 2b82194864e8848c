"""Reads CSV, TSV and workbooks as people save them, with every cell as text."""

import importlib.util
import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from types import ModuleType

import chardet
from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gdask.errors import InputError
from gdask.io.converted_cells import is_converted
from gdask.wording import first_line

# What Excel writes: Unicode, or the Windows code page for Western, Hebrew or Arabic text.
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16"]
ENCODINGS = [*UNICODE, "cp1252", "cp1255", "cp1256"]
SEPARATORS = ",\t;|"
# How far down the header may stand, below titles and remarks.
MAX_TITLE_ROWS = 100
# Room for a transcription in a cell; the csv module's own limit is 128 kB.
MAX_CELL_CHARACTERS = 16 << 20

_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml|head|body|table)", re.IGNORECASE)
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Invisible marks that come along when text is copied from a right-to-left document or a web page.
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_PADDING = " \t\r\n\x1a\xa0\u202f\u3000" + _INVISIBLE
# The two ways of telling a spreadsheet that a cell is text: '=1 and ="12.10".
_GUARDED = re.compile(r"""'('*(?:=|[-+@\t\r].).*)|="([^"]*)\"""", re.DOTALL)

# What catalogues and lists of joins call the column of shelfmarks, as column keys, the likeliest first.
SHELFMARK = ("shelfmark", "shelfmarks", "classmark", "callnumber", "signature", "signatur", "cote")
# What people and programs write where there is nothing to say.
NO_VALUE = frozenset({"", "-", "–", "—", "?", "n/a", "na", "nan", "none", "null", "unknown"})
NO_VALUE |= {"#n/a", "#ref!", "#value!", "#name?", "#div/0!"}
_WHOLE_NUMBER = re.compile(r"(\d+)(?:\.0+)?")

logger = logging.getLogger("gdask")

Row = tuple[int, list[str]]
IsHeader = Callable[[list[str]], bool]


def _private_csv() -> ModuleType:
    """A second instance of the csv module's parser, with a limit of its own on a cell's length.

    The limit is state of the module, so raising it on `csv` would raise it for the whole program.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(MAX_CELL_CHARACTERS)
    return parser


_csv = _private_csv()


@dataclass(frozen=True)
class Table:
    """A table of text. Every row is as long as the header, whose cells are empty if none was recognised."""

    name: str
    header: list[str]
    rows: list[list[str]]
    # As a spreadsheet shows them.
    row_numbers: list[int]
    # By column: the first row in which the workbook holds a fraction or a date, not what was typed.
    converted: dict[int, tuple[int, str]] = field(default_factory=dict)
    # Of a text file: the cells that are marked as text. None for a workbook, which has types.
    guarded: set[str] | None = None

    def find(self, *names: str) -> int | None:
        """The position of the column with the first of these names that the header has, or None."""
        keys = [column_key(name) for name in self.header]
        name = next((name for name in names if name in keys), None)
        if name is not None and len({tuple(self.cells(n)) for n, key in enumerate(keys) if key == name}) > 1:
            raise InputError(f'{self.name}: two columns are called "{name}". Rename one of them.')
        return None if name is None else keys.index(name)

    def cells(self, column: int | None) -> list[str]:
        """A column's cells, or empty ones if `column` is None."""
        return [""] * len(self.rows) if column is None else [row[column] for row in self.rows]

    def names(self, column: int | None) -> list[str]:
        """A column of names, with spaces collapsed and placeholders such as "n/a" emptied.

        Raises InputError if a spreadsheet has turned one into a fraction or a date.
        """
        if column is not None and self.guarded is not None:
            self._refuse_converted_text(column, self.guarded)
        if column in self.converted:
            row, value = self.converted[column]
            raise InputError(
                f"{self.name}, row {row}: the workbook holds {value} as a number or date, so what was typed "
                f'is lost (12.10 becomes 12.1). Format the column "{self.header[column]}" as text '
                "and type it again."
            )
        return ["" if cell.lower() in NO_VALUE else " ".join(cell.split()) for cell in self.cells(column)]

    def _refuse_converted_text(self, column: int, guarded: set[str]) -> None:
        for position, cells in enumerate(self.rows):
            if not is_converted(cell := cells[column]) or cell in guarded:
                continue
            # A name that the row's file bears too is as it was typed.
            if not any(f"{cell}{end}" in other for other in cells for end in "._"):
                raise InputError(
                    f'{self.at(position)}: a spreadsheet has made "{cell}" of what was typed, as it makes '
                    f'12-Jan of 1-12. Format the column "{self.header[column]}" as text and type it again. '
                    f"If it is right, put an apostrophe in front: '{cell}"
                )

    def leaves(self, column: int | None) -> list[str]:
        """A column of leaf names, in which 2.0 becomes 2."""
        return list(map(whole_number, self.names(column)))

    def at(self, position: int) -> str:
        """The file and row number of a row, for a message."""
        return f"{self.name}, row {self.row_numbers[position]}"


def folded(text: str) -> str:
    """Text without case, or the full-width and composed forms that some keyboards type."""
    return unicodedata.normalize("NFKC", text).casefold()


def whole_number(name: str) -> str:
    """Turns "2.0" into "2", as programs write it in a column with gaps. Other text is unchanged."""
    return folded(number[1]) if (number := _WHOLE_NUMBER.fullmatch(name)) else name


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, folded(name)))


def decode_text(data: bytes, name: str) -> str:
    """The text of a file that a user saved, without its byte order mark."""
    return "".join(_lines(data, name, ""))


def _lines(data: bytes, name: str, stated: str) -> Iterator[str]:
    """A file's lines: in Unicode if it is, or else in the `stated` encoding, or else in a guessed one."""
    guessed = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"] or ""
    encoding = guessed if guessed.lower() in UNICODE else stated or guessed
    fault = InputError(
        f"{name}: not text that can be read{f' as {encoding}' if stated else ''}. Save it in UTF-8."
    )
    if not encoding:
        raise fault
    if encoding.lower() not in UNICODE and not stated and not data.isascii():
        logger.warning(
            "%s is not in Unicode, and was read as %s. If that garbles it, save it in UTF-8, or name "
            "its encoding: collection.encoding=windows-1255 for Hebrew.",
            name,
            encoding,
        )
    try:
        for line in io.TextIOWrapper(io.BytesIO(data), encoding, newline=""):
            if "\0" in line:
                raise fault
            yield line
    except UnicodeError as error:
        raise fault from error


def read_tables(data: bytes, name: str, is_header: IsHeader, encoding: str = "") -> list[Table]:
    """A table for each sheet that holds anything. `is_header` is asked about rows of column keys.

    `encoding` is that of a text file which is not in Unicode.
    """
    if data.startswith(b"%PDF-"):
        raise InputError(
            f"{name}: a PDF, not a table. One of scans can be the source, if its name ends in .pdf."
        )
    is_workbook = data.startswith(_WORKBOOK_STARTS)
    sheets = (
        _read_workbook(data, name, is_header) if is_workbook else _read_text(data, name, is_header, encoding)
    )
    tables = [table for table in sheets if table.header]
    if not tables:
        raise InputError(f"{name}: the file is empty.")
    return tables


def _read_text(data: bytes, name: str, is_header: IsHeader, encoding: str) -> list[Table]:
    lines = _lines(data, name, encoding)
    first = list(islice(lines, 4 * MAX_TITLE_ROWS))
    start = "".join(first)[: 1 << 18]
    if _WEB_PAGE.match(start):
        raise InputError(f"{name}: an HTML or XML page, not a table or a IIIF manifest.")
    separator, guarded = _separator(start, is_header), set[str]()
    rows = list(_split(chain(first, lines), separator, name, guarded))
    top = _header_position(rows, is_header)
    if top is not None and len(rows[top][1]) == 1:
        # In a list of one column, nobody quotes the comma of "Moss. IV,14".
        rows = [(number, [separator.join(cells).strip(separator)]) for number, cells in rows]
    return [replace(_table(name, rows, top, {}), guarded=guarded)]


def _split(lines: Iterable[str], separator: str, name: str, guarded: set[str]) -> Iterator[Row]:
    reader = _csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            # The end is marked, since a quotation mark left open swallows every row down to it.
            if cells and cells[-1].endswith("\0"):
                if cells != ["\0"] and name:
                    raise _csv.Error
            elif any(cells := [_unguarded(cell.strip(_PADDING), guarded) for cell in cells]):
                yield number, cells
    except _csv.Error as error:
        row = number + bool(error.args)
        raise InputError(f'{name}, row {row}: a quotation mark (") is opened and never closed.') from error


def _unguarded(cell: str, guarded: set[str]) -> str:
    """Removes the apostrophe or ="..." that marks a cell as text for a spreadsheet, and notes the cell."""
    if cell.startswith(("'", "=")):
        if found := _GUARDED.fullmatch(cell):
            guarded.add(cell := found[1] or found[2])
        elif cell[0] == "'" and is_converted(cell[1:]):
            guarded.add(cell := cell[1:])
    return cell


def _separator(start: str, is_header: IsHeader) -> str:
    """Guesses the separator: one that reveals a header, or else one that splits all rows alike."""

    def merit(separator: str) -> tuple[bool, int]:
        rows = list(islice(_split(io.StringIO(start, newline=""), separator, "", set()), 2 * MAX_TITLE_ROWS))
        top = _header_position(rows, is_header)
        if top is not None:
            return True, len(rows[top][1])
        width, count = Counter(len(cells) for _, cells in rows).most_common(1)[0] if rows else (0, 0)
        return False, count if width > 1 and count >= max(len(rows) - 1, min(len(rows), 2)) else 0

    best = max(SEPARATORS, key=merit)
    return best if merit(best) != (False, 0) else "\x1f"


def _header_position(rows: Sequence[Row], is_header: IsHeader) -> int | None:
    keys = ([column_key(cell) for cell in cells] for _, cells in rows[:MAX_TITLE_ROWS])
    found = [position for position, row in enumerate(keys) if is_header(row)]
    # A title of one word, such as "Joins", can pass for a header; the real one is wider.
    return max(found, key=lambda position: sum(map(bool, rows[position][1])), default=None)


def _table(name: str, rows: list[Row], top: int | None, converted: dict[int, tuple[int, str]]) -> Table:
    if top is None:
        header = [""] * max((len(cells) for _, cells in rows), default=0)
    else:
        header, rows = rows[top][1], rows[top + 1 :]
    width, kept = len(header), []
    for number, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise InputError(
                    f"{name}, row {number}: {len(cells)} cells under a header of {width}. "
                    "Put a value that holds the separator in quotation marks."
                )
            cells = (cells + [""] * width)[:width]
        # Files that were joined end to end repeat their header.
        if cells != header:
            kept.append((number, cells))
    return Table(name, header, [cells for _, cells in kept], [number for number, _ in kept], converted)


def _read_workbook(data: bytes, name: str, is_header: IsHeader) -> Iterable[Table]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: _values(book, sheet.name)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        }
    except Exception as error:
        raise InputError(f"{name}: not a workbook that can be read: {first_line(error)}.") from error
    for title, values in sheets.items():
        texts = ([_cell_text(value) for value in row] for row in values)
        rows = [(number, cells) for number, cells in enumerate(texts, 1) if any(cells)]
        top = _header_position(rows, is_header)
        converted: dict[int, tuple[int, str]] = {}
        for number, cells in rows[0 if top is None else top + 1 :]:
            for column, value in enumerate(values[number - 1]):
                if not isinstance(value, str) and not cells[column].isdigit():
                    converted.setdefault(column, (number, cells[column]))
        yield _table(f'{name}, sheet "{title}"' if len(sheets) > 1 else name, rows, top, converted)


def _values(book: CalamineWorkbook, name: str) -> list[list[object]]:
    """A sheet's values. A cell merged down a column, such as a shelfmark, is repeated in each row."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    values: list[list[object]] = [list(row) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in merged:
        for row in values[top + 1 : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    return values


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip(_PADDING)
