"""Writes a table as CSV, xlsx or Parquet, a batch at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gdask.errors import GdaskError, InputError
from gdask.io.access import Access
from gdask.io.locations import filesystem
from gdask.io.scratch import scratch_folder

# Excel's limits; one row goes to the header.
MAX_XLSX_ROWS = 2**20 - 1
MAX_XLSX_CHARACTERS = 32_767
# What is converted and written at a time, however the batches come. Also a Parquet row group.
BLOCK_ROWS, BLOCK_BYTES = 1 << 17, 1 << 25
RUN_KEY = "gdask_run"
# Without it Excel reads a CSV file in the machine's old code page, and Hebrew is lost.
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# A spreadsheet would take these for formulas. An apostrophe in front keeps them text, and gdask's
# reader takes one away again, so text that already has one gets another.
FORMULA = r"^'*(=|[-+@\t\r].)"


def write_table(batches: Iterable[pd.DataFrame], out: str, rows: int, run: str) -> None:
    """Writes a table in the format of `out`'s suffix; "-" is CSV on stdout.

    There must be at least one batch, and `rows` rows in all. xlsx and Parquet record the `run`.
    """
    if out == "-":
        sys.stdout.flush()
        _write_csv_rows(_blocks(batches), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    suffix = Path(out).suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"{out}: the name must end in .csv, .xlsx or .parquet, which chooses the format.")
    if suffix == ".xlsx" and rows > MAX_XLSX_ROWS:
        raise InputError(
            f"{out}: the table has {rows:,} rows, and a sheet holds {MAX_XLSX_ROWS:,}. "
            "Keep fewer with --top, or export to Parquet (.parquet)."
        )
    with _replacing(out) as draft:
        WRITERS[suffix](_blocks(batches), draft, run)


@contextmanager
def _replacing(out: str) -> Iterator[Path]:
    """Yields a temporary file, which replaces `out` once it is whole."""
    scratch = ExitStack()
    try:
        system, path = filesystem(out, Access()) if "://" in out else (None, out)
        remote = system is not None and "file" not in system.protocol
        target = Path(path).expanduser().resolve()
        if not remote and target.is_dir():
            raise InputError(f"{out}: this is a folder. Name a file to write.")
        # Beside the target, since only a move within one file system is a single step.
        folder = scratch.enter_context(scratch_folder(".gdask-export-", None if remote else target.parent))
    except FileNotFoundError as error:
        raise InputError(f"{out}: its folder does not exist.") from error
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"{out}: cannot be written: {getattr(error, 'strerror', None) or error}.") from error
    with scratch:
        draft = Path(folder, "table")
        try:
            yield draft
            if system is not None and remote:
                system.put_file(str(draft), path)
                return
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        except OSError as error:
            raise GdaskError(f"{out}: not written: {error.strerror or error}.") from error


def _blocks(batches: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    """Regroups batches into tables of one schema, cut at BLOCK_ROWS or near BLOCK_BYTES; one may be empty."""
    waiting = None
    for batch in batches:
        table = pa.Table.from_pandas(batch, preserve_index=False, nthreads=1)
        if waiting is None:
            waiting = _plain(table.schema).empty_table()
            typed = len(table) > 0
        if not len(table):
            continue
        if not typed:
            # An empty batch often has no real types, so the first with rows decides.
            waiting, typed = _plain(table.schema).empty_table(), True
        waiting = pa.concat_tables([waiting, table.cast(waiting.schema)])
        while len(waiting) > (
            rows := min(BLOCK_ROWS, len(waiting) * BLOCK_BYTES // (waiting.nbytes + 1) + 1)
        ):
            yield waiting.slice(0, rows)
            waiting = waiting.slice(rows)
    yield waiting


def _plain(schema: pa.Schema) -> pa.Schema:
    """The schema with one type for text, whichever of its several pandas used."""
    kinds = (pa.types.is_null, pa.types.is_dictionary, pa.types.is_large_string)
    return pa.schema(
        (field.name, pa.string() if any(is_kind(field.type) for is_kind in kinds) else field.type)
        for field in schema
    )


def _write_csv(blocks: Iterator[pa.Table], path: Path, run: str) -> None:
    with path.open("wb") as file:
        file.write(BYTE_ORDER_MARK)
        _write_csv_rows(blocks, file)


def _write_csv_rows(blocks: Iterator[pa.Table], file: BinaryIO) -> None:
    """Writes the header and rows. Arrow's writer would quote every text, and not guard against formulas."""
    first = next(blocks)
    file.write(",".join(_csv_cells(pa.array(first.column_names)).to_pylist()).encode() + b"\n")
    for block in chain([first], blocks):
        if block.num_rows:
            cells = [_csv_cells(column.combine_chunks()) for column in block.columns]
            lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
            whole = pa.ListArray.from_arrays([0, len(lines)], lines)
            file.write(pc.binary_join(whole, "\n")[0].as_buffer())
            file.write(b"\n")


def _csv_cells(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column.cast(pa.string())
    # Shelfmarks repeat, so each is looked at once.
    coded = column.dictionary_encode()
    texts = coded.dictionary
    texts = pc.if_else(
        pc.match_substring_regex(texts, FORMULA), pc.binary_join_element_wise("'", texts, ""), texts
    )
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    # Semicolons and tabs too: they part the cells where Excel is set up for another country.
    return pc.if_else(pc.match_substring_regex(texts, r'[",;\t\r\n]'), quoted, texts).take(coded.indices)


def _write_parquet(blocks: Iterator[pa.Table], path: Path, run: str) -> None:
    import pyarrow.parquet as pq

    first = next(blocks)
    with pq.ParquetWriter(path, first.schema.with_metadata({RUN_KEY: run}), compression="zstd") as writer:
        for block in chain([first], blocks):
            writer.write_table(block)


def _write_xlsx(blocks: Iterator[pa.Table], path: Path, run: str) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    first = next(blocks)
    try:
        with xlsxwriter.Workbook(path, options) as book:
            book.set_properties({"comments": f"gdask run {run}"})
            book.set_custom_property(RUN_KEY, run, "text")
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            # The text format stops Excel from making 12.1 of 12.10 when someone edits the cell.
            bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
            for column, name in enumerate(first.column_names):
                sheet.set_column(column, column, _column_width(name, first[column]))
                sheet.write_string(0, column, name, bold)
            for row, values in enumerate(_xlsx_rows(chain([first], blocks)), 1):
                for column, value in enumerate(values):
                    if isinstance(value, str):
                        if value:
                            sheet.write_string(row, column, value, text)
                    elif value is not None:
                        sheet.write(row, column, value)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error


def _xlsx_rows(blocks: Iterable[pa.Table]) -> Iterator[tuple[object, ...]]:
    for block in blocks:
        for batch in block.to_batches(max_chunksize=4096):
            yield from zip(*map(_xlsx_values, batch.columns), strict=True)


def _xlsx_values(column: pa.Array) -> list[object]:
    if pa.types.is_floating(column.type):
        # By way of text, or a float32 0.1 would show as 0.100000001490116.
        numbers = column.cast(pa.string()).cast(pa.float64()).to_pylist()
        return [number if number is None or np.isfinite(number) else str(number) for number in numbers]
    if column.type == pa.string() and (pc.max(pc.utf8_length(column)).as_py() or 0) > MAX_XLSX_CHARACTERS:
        raise InputError(
            f"The table has a text longer than the {MAX_XLSX_CHARACTERS:,} characters that a cell holds. "
            "Export to .csv or .parquet."
        )
    return list(column.to_pylist())


def _column_width(name: str, column: pa.ChunkedArray) -> int:
    longest = pc.max(pc.utf8_length(column)).as_py() if column.type == pa.string() else 0
    return min(max(len(name), longest or 0, 8) + 2, 50)


WRITERS: dict[str, Callable[[Iterator[pa.Table], Path, str], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
