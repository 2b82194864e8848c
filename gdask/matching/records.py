"""Builds each leaf's record: what was measured on its photographs, and what the catalogue says of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gdask.arrays import Arrays
from gdask.catalogue.dimensions import catalogued_sizes, size_columns
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.catalogue.vocabularies import VOCABULARIES, Vocabulary
from gdask.evidence.catalogued import PREFIX, SEPARATOR
from gdask.evidence.kinds import all_kinds
from gdask.io.table_reader import NO_VALUE, column_key, folded
from gdask.store.prepared import PreparedImage, summary
from gdask.wording import counted, some

# Added to each channel, so that the noise of a blackened surface is no hue.
FLARE = 16
# With fewer pixels from line to line, a stroke is about one pixel wide, and all hands blur alike.
COARSE_PITCH = 12


@dataclass(frozen=True)
class Records:
    """An array for each field, with a value for each leaf: NaN or "" where it is unknown."""

    fields: Arrays
    notes: tuple[str, ...]  # on the catalogue's values that could not be read


def leaf_records(
    images: pd.DataFrame, metadata: pd.DataFrame, main: np.ndarray, named: Sequence[str] = ()
) -> Records:
    """The records of the numbered leaves. `main` is as in `Leaves`; `named` are the evidence columns.

    An image's measurements go to the leaf of its main writing. The catalogue speaks of the main leaf alone,
    since what was split off is of another manuscript.
    """
    leaves, sizes = pd.RangeIndex(len(main)), catalogued_sizes(metadata)
    numbers = images["leaf_number"].to_numpy()
    of_writing = numbers + pd.to_numeric(images["hands"].str.extract(r"(\d+)")[0]).fillna(0).to_numpy(int)
    written = (images["status"] == "ok").to_numpy()
    table = _measurements(images)[written].groupby(of_writing[written]).median().reindex(leaves)
    stated = pd.DataFrame(np.sort(sizes, axis=1), columns=["short_mm", "long_mm"])
    table = stated.groupby(numbers).first().reindex(leaves).combine_first(table)
    fields = {name: table[name].to_numpy(np.float32) for name in table}

    def by_leaf(values: pd.Series) -> np.ndarray:
        return values.where(values != "").groupby(numbers).first().reindex(leaves).fillna("").to_numpy(object)

    fields["library"] = by_leaf(images["library"])[main]
    notes = [
        _unread(metadata[name], ~np.isnan(sizes[:, 0]), "a size")
        for name in size_columns(metadata.columns).stated
    ]
    for name, column, vocabulary in _catalogue_fields(metadata, named):
        cells = metadata[column]
        terms = cells.map(
            dict(zip(cells.unique(), map(partial(_terms, vocabulary), cells.unique()), strict=True))
        )
        fields[PREFIX + name] = by_leaf(terms)
        notes.append(_unread(cells, (terms != "").to_numpy(), f"a {name}"))
    return Records(fields, tuple(filter(None, notes)))


def photograph_record(sides: Sequence[PreparedImage]) -> Arrays:
    """The record of a leaf from outside the collection: one row, of what its photographs alone show."""
    images = images_table(summary(sides), ImageRecord)
    lengths = {"width_mm": "piece_width", "height_mm": "piece_height", "line_pitch_mm": "line_pitch"}
    images = images.assign(
        **{name: images[pixels] / images["pixels_per_mm"] for name, pixels in lengths.items()}
    )
    return {
        name: np.array([value], np.float32)
        for name, value in _measurements(images)[images["status"] == "ok"].median().items()
    }


def _measurements(images: pd.DataFrame) -> pd.DataFrame:
    columns = {name: images[name] for name in ("line_pitch_mm", "text_width", "text_height", "columns")}
    columns["cautioned"] = ((images["caution"] != "") | (images["line_pitch"] < COARSE_PITCH)).astype(float)
    whole = images[["width_mm", "height_mm", "piece_width", "piece_height"]].where(images["is_whole"], axis=0)
    sides = whole[["width_mm", "height_mm"]]
    columns |= {"long_mm": sides.max(axis=1), "short_mm": sides.min(axis=1)}
    for side in ("height", "width"):
        columns[f"{side}_pitches"] = whole[f"piece_{side}"] / images["line_pitch"]
    colours = images["surface_colour"]
    for channel, shift in zip("rgb", (16, 8, 0), strict=True):
        columns[f"surface_{channel}"] = (colours // 2**shift % 256 + FLARE).where(colours >= 0)
    return pd.DataFrame(columns)


def _catalogue_fields(
    metadata: pd.DataFrame, named: Sequence[str]
) -> Iterator[tuple[str, str, Vocabulary | None]]:
    """Each field's name as a kind of evidence, its column, and its vocabulary if it has one."""
    held = {column_key(name): name for name in metadata}
    used = set(size_columns(metadata.columns).names)
    taken = {*all_kinds(()), *VOCABULARIES}
    for name, vocabulary in VOCABULARIES.items():
        if column := next((held[key] for key in vocabulary.columns if key in held), None):
            used.add(column)
            yield name, column, vocabulary
    for column in dict.fromkeys(held[column_key(name)] for name in named):
        if column not in used:
            yield f"column {column}" if column in taken else column, column, None


def _terms(vocabulary: Vocabulary | None, cell: str) -> str:
    if vocabulary:
        return SEPARATOR.join(sorted(vocabulary.read(cell)))
    terms = {" ".join(each.split()) for each in cell.split(";")}
    return SEPARATOR.join(sorted((each for each in terms if folded(each) not in NO_VALUE), key=folded))


def _unread(cells: pd.Series, is_read: np.ndarray, meant: str) -> str:
    """A note on the cells that say something but could not be read; empty if there are none."""
    counts = cells[~is_read].value_counts()
    counts = counts[[folded(cell) not in NO_VALUE for cell in counts.index]]
    if counts.empty:
        return ""
    examples = some([f'"{cell[:40]}"' for cell in counts.index])
    return (
        f'In the column "{cells.name}", {counted(int(counts.sum()), "value")} could not be read as {meant}, '
        f"and {'counts' if counts.sum() == 1 else 'count'} as unknown: {examples}."
    )
