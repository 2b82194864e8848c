"""A table's columns, with its texts still as numbers, and the two forms that they can be given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gdask.deferred import pd
from gdask.results.reader import RunReader


class Detail(NamedTuple):
    """A column of some leaves' details. It is empty for NONE, a photograph from outside the collection."""

    name: str
    leaves: np.ndarray


class Texts(NamedTuple):
    """For each row, one of some texts."""

    choices: Sequence[str]
    chosen: np.ndarray


Columns = dict[str, Detail | Texts | np.ndarray]
Records = list[dict[str, Any]]


def as_frame(reader: RunReader, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The columns as a data frame, which is quick for millions of rows."""

    def spelled(column: Any) -> Any:
        if isinstance(column, Detail):
            return reader.details[column.name].array.take(column.leaves, allow_fill=True, fill_value="")
        return (
            pd.array(column.choices, dtype="str").take(column.chosen) if isinstance(column, Texts) else column
        )

    return pd.DataFrame({name: spelled(column) for name, column in columns.items()})


def as_records(reader: RunReader, *tables: Columns) -> list[Records]:
    """Each table's rows as plain values, which is quick for a process that has not imported pandas."""
    details = cache(lambda name: np.append(reader.detail(name), ""))

    def spelled(column: Detail | Texts | np.ndarray) -> list[Any]:
        if isinstance(column, Detail):
            return details(column.name)[column.leaves].tolist()
        return (
            [column.choices[each] for each in column.chosen] if isinstance(column, Texts) else column.tolist()
        )

    return [
        [dict(zip(columns, row, strict=True)) for row in zip(*map(spelled, columns.values()), strict=True)]
        for columns in tables
    ]
