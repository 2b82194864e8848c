"""`gdask.open` and `Results`: a finished run, for Python programs."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gdask.errors import InputError
from gdask.io.table_writer import write_table
from gdask.results.answers import Candidates, answer
from gdask.results.leaf_filter import LeafFilter
from gdask.results.query_result import QueryResult, query_result
from gdask.results.reader import RunReader
from gdask.results.tables import table_of
from gdask.store.location import Location

if TYPE_CHECKING:
    from gdask.photo_query import PhotoQuery


class Results:
    """The run that was current when the store was opened."""

    def __init__(self, store: str | Path) -> None:
        self._reader = RunReader(Location.of(store))
        self._reader.load_names()
        self._filter = LeafFilter(self._reader)

    @property
    def run(self) -> str:
        """The run's id, to cite: a digest of everything that its tables are made from."""
        return self._reader.run.id

    def query(
        self,
        *shelfmarks: str,
        images: Sequence[str | Path] = (),
        top: int | None = None,
        where: str | Sequence[str] = (),
    ) -> QueryResult:
        """Groups and matches for the shelfmarks together, or for photographs of the sides of one new leaf.

        `where` is one or more conditions on the matches, such as "material = paper" or "lines = 10..20".
        """
        if bool(shelfmarks) == bool(images):
            raise InputError("Name one or more shelfmarks, or else photographs with --image.")
        if not all(isinstance(shelfmark, str) for shelfmark in shelfmarks):
            raise TypeError('Shelfmarks are text, each an argument of its own: query("A 1", "A 2")')
        narrow = partial(Candidates.filtered, leaf_filter=self._filter, conditions=self._filter.parse(where))
        if shelfmarks:
            return query_result(self._reader, answer(self._reader, shelfmarks, top, narrow))
        from gdask.preparation import read_named

        names = [str(images)] if isinstance(images, str | Path) else map(str, images)
        return self._photo_query.answer([(Path(name).name, read_named(name)) for name in names], top, narrow)

    def table(self, name: str, top: int | None = None, across: str | None = None) -> pd.DataFrame:
        """A whole table.

        It is images, pieces, matches, evidence, groups, fits, joins, scribes, discoveries or changes. `top`
        keeps each query's first matches or groups, or the first fits or discoveries. `across` keeps the
        discoveries that cross "volumes" or "libraries".
        """
        return pd.concat(table_of(self._reader, name, top, across).batches(), ignore_index=True)

    def export(self, name: str, out: str | Path, top: int | None = None, across: str | None = None) -> None:
        """Write a table as .csv, .xlsx or .parquet, without holding it in memory."""
        table = table_of(self._reader, name, top, across)
        write_table(table.batches(), str(out), table.rows(), self.run)

    @cached_property
    def _photo_query(self) -> "PhotoQuery":
        # Imported late: it brings OpenCV and numba, which looking results up does not need.
        from gdask.photo_query import PhotoQuery

        return PhotoQuery(self._reader)

    def __repr__(self) -> str:
        return f"<gdask results of run {self.run} in {self._reader.location.url}>"


def open(store: str | Path) -> Results:
    """The results of a store's last finished run. `store` is a path or an fsspec URL."""
    return Results(store)
