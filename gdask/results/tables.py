"""The result tables of a run, each as a stream of batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdask.catalogue.images_table import FURTHER_COLUMNS, RESULT_COLUMNS
from gdask.catalogue.names.volumes import volume_of
from gdask.errors import InputError
from gdask.matching.ranking import NONE
from gdask.results.changes import Changes
from gdask.results.columns import Columns, Detail, as_frame
from gdask.results.evidence import evidence_rows, weighings
from gdask.results.fits import fits_table
from gdask.results.partitions import NO_LEAVES, join_members, scribe_members
from gdask.results.reader import NO_PAIRS, NO_SCORES, RunReader
from gdask.results.rows import group_rows, match_rows, names
from gdask.results.scored import NO_SCORED, scored_columns

BATCH_QUERIES = 256
# A leaf's catalogue text is repeated in every row that names it, and may run to pages.
BATCH_CHARACTERS = 1 << 23
ACROSS = ("volumes", "libraries")


@dataclass(frozen=True)
class TableStream:
    """A table that is read a batch at a time."""

    rows: Callable[[], int]
    batches: Callable[[], Iterator[pd.DataFrame]]  # at least one, so that the columns are known

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "TableStream":
        return cls(frame.__len__, lambda: iter([frame]))


def table_of(reader: RunReader, name: str, top: int | None = None, across: str | None = None) -> TableStream:
    """The table of this name. `top` keeps each query's first matches or groups, or the first discoveries."""
    name = name.strip().lower()
    if name not in TABLES:
        raise InputError(f'There is no table "{name}". The tables are {", ".join(TABLES)}.')
    if top is not None and (top < 1 or name in ("images", "pieces", "joins", "scribes", "changes")):
        raise InputError(
            "--top takes a number from 1, and applies to matches, evidence, groups, fits and discoveries."
        )
    if across is not None and (across not in ACROSS or name != "discoveries"):
        raise InputError(f"--across takes {' or '.join(ACROSS)}, and applies to discoveries.")
    return TABLES[name](reader, top, across)


def images(reader: RunReader) -> pd.DataFrame:
    """The `images` table."""
    names = ("image", "shelfmark", "leaf", "side", *RESULT_COLUMNS, *FURTHER_COLUMNS)
    catalogued = {
        f"catalogue {name}" if name in names else name: reader.manifest.catalogue_column(name)
        for name in reader.catalogue_columns
    }
    table = reader.manifest.columns(*names, "leaf_number", "hands")
    if len(split := table[table["hands"] != ""]):  # An image goes by the leaf of its main writing.
        numbers = split["leaf_number"] + split["hands"].str.partition(" ")[0].astype(int)
        table.loc[split.index, "leaf"] = reader.detail("leaf")[numbers]
    return pd.concat([table[list(names)], pd.DataFrame(catalogued)], axis=1)


def _pieces(reader: RunReader) -> TableStream:
    from gdask.results.pieces import piece_batches  # It brings OpenCV, which the other tables do not need.

    return TableStream(lambda: int(reader.manifest.column("pieces").sum()), lambda: piece_batches(reader))


def _batches_of_queries(reader: RunReader) -> Iterator[range]:
    for block in reader.blocks():
        yield from (block[start : start + BATCH_QUERIES] for start in range(0, len(block), BATCH_QUERIES))


def _in_slices(
    reader: RunReader, build: Callable[..., Columns], lengths: np.ndarray, *columns: np.ndarray
) -> Iterator[pd.DataFrame]:
    """Build rows from the `columns`, so many at a time that their `lengths` add up to BATCH_CHARACTERS."""
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // BATCH_CHARACTERS)) + 1
    for some in zip(*(np.split(column, cuts) for column in columns), strict=True):
        yield as_frame(reader, build(reader, *some))


def _matches(reader: RunReader, top: int | None) -> TableStream:
    def batches() -> Iterator[pd.DataFrame]:
        if not reader.leaves:
            yield as_frame(reader, match_rows(reader, NO_LEAVES, NO_LEAVES, NO_LEAVES, NO_SCORED))
        for queries in _batches_of_queries(reader):
            ranking = reader.ranking(queries)
            rows, ranks = listed = np.nonzero(ranking.leaves[:, :top] != NONE)
            leaves, scored = (values[listed] for values in ranking)
            columns = rows + queries.start, ranks + 1, leaves, scored
            yield from _in_slices(reader, match_rows, reader.detail_lengths[leaves], *columns)

    def rows() -> int:
        if not reader.leaves:
            return 0
        kept = reader.run.config["compare"]["top"]
        return len(reader.leaves) * min(top or kept, kept, int(reader.leaves.shelf[-1]))

    return TableStream(rows, batches)


def _groups(reader: RunReader, top: int | None) -> TableStream:
    def kept() -> Iterator[tuple[np.ndarray, ...]]:
        if not reader.leaves:
            yield NO_LEAVES, NO_PAIRS, NO_SCORES
        for queries in _batches_of_queries(reader):
            found = reader.groups(queries)
            yield found if top is None else tuple(values[found[1][:, 0] <= top] for values in found)

    def batches() -> Iterator[pd.DataFrame]:
        for queries, members, beliefs in kept():
            lengths = reader.detail_lengths[members[:, 1]]
            yield from _in_slices(reader, group_rows, lengths, queries, members, beliefs)

    return TableStream(lambda: sum(len(each[0]) for each in kept()), batches)


def _evidence(reader: RunReader, top: int | None) -> TableStream:
    def batches() -> Iterator[pd.DataFrame]:
        if not reader.leaves:
            yield as_frame(reader, evidence_rows({}))
        for queries in _batches_of_queries(reader):
            lists = reader.ranking(queries).leaves[:, :top]
            weighed = weighings(reader, reader.records, np.array(queries), lists, reader.evidence(queries))
            yield as_frame(reader, evidence_rows(weighed))

    return TableStream(lambda: sum(map(len, batches())), batches)


def discovered_pairs(reader: RunReader, across: str | None = None) -> tuple[np.ndarray, ...]:
    """The discoveries' pairs of leaves, and each one's SCORED, best first."""
    pairs, scored = reader.discoveries()
    if across:
        shelfmarks, libraries = reader.details["shelfmark"], reader.details["library"]
        if across == "libraries" and libraries.nunique() < 2:
            raise InputError(
                "The collection names fewer than two libraries. Give its catalogue a library column, "
                "or run a list of sources."
            )
        places = libraries if across == "libraries" else libraries + "\n" + shelfmarks.map(volume_of)
        first, second = pd.factorize(places)[0][pairs.T]
        pairs, scored = (values[first != second] for values in (pairs, scored))
    return pairs, scored


def _discoveries(reader: RunReader, top: int | None, across: str | None) -> TableStream:
    pairs, scored = (values[:top] for values in discovered_pairs(reader, across))
    lengths, ranks = reader.detail_lengths[pairs].sum(axis=1), np.arange(1, len(pairs) + 1)
    return TableStream(
        pairs.__len__, lambda: _in_slices(reader, _discovery_rows, lengths, ranks, pairs, scored)
    )


def _discovery_rows(reader: RunReader, ranks: np.ndarray, pairs: np.ndarray, scored: np.ndarray) -> Columns:
    first, second = pairs.T
    columns = {"rank": ranks} | names(first, "_a") | names(second, "_b")
    columns |= scored_columns(scored)
    for name in reader.catalogue_columns:
        columns |= {f"{name}_a": Detail(name, first), f"{name}_b": Detail(name, second)}
    return columns


TABLES: dict[str, Callable[[RunReader, int | None, str | None], TableStream]] = {
    "images": lambda reader, top, across: TableStream.of(images(reader)),
    "pieces": lambda reader, top, across: _pieces(reader),
    "matches": lambda reader, top, across: _matches(reader, top),
    "evidence": lambda reader, top, across: _evidence(reader, top),
    "groups": lambda reader, top, across: _groups(reader, top),
    "fits": lambda reader, top, across: TableStream.of(fits_table(reader, top)),
    "joins": lambda reader, top, across: TableStream.of(join_members(reader).table(reader, "join")),
    "scribes": lambda reader, top, across: TableStream.of(scribe_members(reader).table(reader, "scribe")),
    "discoveries": _discoveries,
    "changes": lambda reader, top, across: TableStream.of(Changes(reader).table),
}
