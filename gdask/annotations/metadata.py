"""Metadata: tables of further catalogue data, by shelfmark and perhaps leaf, and their merging."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from gdask.annotations.spellings import spellings_of
from gdask.catalogue.catalogue import Catalogue, metadata_name
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.documents import read_document
from gdask.io.locations import absolute, printable
from gdask.io.table_reader import NO_VALUE, SHELFMARK, Table, column_key, folded, read_tables
from gdask.wording import counted, some

LEAF = ("leaf", "folio")


def with_metadata(catalogue: Catalogue, paths: Sequence[str], settings: CollectionSettings) -> Catalogue:
    """The catalogue with the columns of these tables. A later value replaces an earlier; a gap does not."""
    for path in paths:
        name = printable(path)
        data, _ = read_document(absolute(path), Access())
        tables = [
            table for table in read_tables(data, name, _is_header, settings.encoding) if any(table.header)
        ]
        if not tables:
            raise InputError(f'{name}: metadata needs the column "shelfmark", and at least one other.')
        for table in tables:
            catalogue = _merged(catalogue, table, settings)
    return catalogue


def require_columns(columns: Iterable[str], wanted: Sequence[str]) -> None:
    """Refuse `collection.evidence_columns` that the catalogue lacks."""
    held = {column_key(name): name for name in columns}
    for name in wanted:
        if column_key(name) not in held:
            choices = (
                f"Its own columns are {some(list(held.values()))}." if held else "Add it with --metadata."
            )
            raise InputError(f'collection.evidence_columns: the catalogue has no column "{name}". {choices}')


def _is_header(keys: list[str]) -> bool:
    return any(key in SHELFMARK for key in keys) and sum(map(bool, keys)) > 1


def _merged(catalogue: Catalogue, table: Table, settings: CollectionSettings) -> Catalogue:
    named = table.find(*SHELFMARK), table.find(*LEAF)
    typed, leaves = table.names(named[0]), table.leaves(named[1])
    images = catalogue.images
    spelled, ambiguous = spellings_of(filter(None, typed), set(images["shelfmark"].unique()), settings)
    stated = pd.MultiIndex.from_arrays([[spelled.get(each, "") for each in typed], leaves])
    by_leaf, by_shelfmark = (
        pd.MultiIndex.from_arrays([images["shelfmark"], each])
        for each in (images["leaf"], [""] * len(images))
    )
    metadata = catalogue.metadata.copy()
    existing = {column_key(name): name for name in metadata}
    for column, title in enumerate(table.header):
        if column in named or not title:
            continue
        cells = pd.Series(table.cells(column), stated, "str")
        cells = cells[[folded(cell) not in NO_VALUE for cell in cells]]
        said = _one_for_each(cells)
        values = pd.Series(said.reindex(by_leaf).array).fillna(pd.Series(said.reindex(by_shelfmark).array))
        name = existing.get(column_key(title)) or metadata_name(" ".join(title.split()), set(metadata))
        metadata[name] = values.fillna(metadata.get(name, ""))

    lost = ~(stated.isin(by_leaf) | stated.isin(by_shelfmark))
    unmatched = [
        f"row {row} ({mark}{f', leaf {leaf}' if leaf else ''})"
        for row, mark, leaf, is_lost in zip(table.row_numbers, typed, leaves, lost, strict=True)
        if is_lost and mark
    ]
    notes = [f"{table.name}: {counted(int((~lost).sum()), 'row')} of metadata found a place."]
    notes += [f"Not in the collection: {some(unmatched)}."] * bool(unmatched)
    notes += [f"Left out as ambiguous: {some(ambiguous)}."] * bool(ambiguous)
    return replace(catalogue, metadata=metadata, notes=(*catalogue.notes, " ".join(notes)))


def _one_for_each(cells: pd.Series) -> pd.Series:
    """One value for each name. Rows that differ are all kept, as a list."""
    repeated = cells.index.duplicated(keep=False)
    if not repeated.any():
        return cells
    lists = cells[repeated].groupby(level=[0, 1]).agg(lambda values: "; ".join(dict.fromkeys(values)))
    return pd.concat([cells[~repeated], lists])
