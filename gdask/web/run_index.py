"""One run, indexed so that a page costs only what it shows."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdask.annotations.relations import LeafName
from gdask.arrays import offsets
from gdask.catalogue.iiif.image_service import INFO, is_service
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.locations import is_http
from gdask.matching.constraints import JOIN
from gdask.matching.ranking import NONE
from gdask.results.reader import RunReader
from gdask.results.rows import has_little_writing
from gdask.results.tables import discovered_pairs, join_members
from gdask.store.location import Location
from gdask.web.models import Leaf, RunName, Side
from gdask.web.selection import NotFoundError, link

ABOUT_PICTURES = ("credit", "rights", "link")
# The columns of a photograph that are no catalogue data.
OURS = ("image", "shelfmark", "leaf", "side", "status", "reason")
INTERNAL = ("_url", "_access", "_digest", "_segment", "_row", "_turned", "_leaf")

Record = dict[str, Any]  # a row of the manifest


class _Rows:
    """The rows that have each number."""

    def __init__(self, numbers: np.ndarray, count: int) -> None:
        self._order = np.argsort(numbers, kind="stable")
        self._starts = offsets(np.bincount(numbers + 1, minlength=count + 1))[1:]

    def __getitem__(self, number: int) -> list[int]:
        return self._order[self._starts[number] : self._starts[number + 1]].tolist()


class RunIndex:
    def __init__(self, location: Location) -> None:
        self.reader = reader = RunReader(location)
        self.run = RunName(**reader.run.model_dump(include={"id", "date", "version"}))
        self.access = [Access(**each) for each in reader.run.access]
        self.columns = [name for name in reader.catalogue_columns if name not in ABOUT_PICTURES]
        names = (*OURS, *INTERNAL, *reader.catalogue_columns)
        self.images = images = pd.DataFrame({name: reader.manifest.column(name) for name in names})
        self.details = reader.details[["shelfmark", "leaf", *self.columns]]
        self.libraries = sorted(set(self.details["library"].unique()) - {""})

        shelves, shelfmarks = pd.factorize(images["shelfmark"])
        self._shelves = dict(zip(shelfmarks.tolist(), range(len(shelfmarks)), strict=True))
        self._of_shelf = _Rows(shelves, len(shelfmarks))
        self._of_leaf = _Rows(images["_leaf"].to_numpy(), len(self.details))
        self._leaf_counts = images["leaf"].groupby(shelves).nunique().to_numpy()
        self._shown = np.array([each.show_pictures for each in self.access])[images["_access"].astype(int)]
        self._shown &= (images["_digest"] != "").to_numpy()
        rows = np.flatnonzero(self._shown)
        self._pictures = dict(zip(images["_digest"].take(rows).tolist(), rows.tolist(), strict=True))

        self.join_ids, self.join_leaves = join_members(reader)
        self._joins = {name: number for number, name in enumerate(self.join_ids)}
        self.join_of = np.full(len(self.details), NONE)
        for number, leaves in enumerate(self.join_leaves):
            self.join_of[leaves] = number
        constraints = reader.constraints.flags.tocoo()
        self.known_pairs = np.stack([constraints.row, constraints.col], axis=1)[constraints.data & JOIN > 0]
        self.discovered = lru_cache(lambda across: discovered_pairs(reader, across or None))
        # Built now, so that the first visitor does not wait for them.
        reader.index.suggest("1")
        reader.load_names()

    @property
    def shelfmarks(self) -> int:
        return len(self._shelves)

    def catalogued(self, typed: str) -> str:
        try:
            return self.reader.index.find(typed)
        except InputError as error:
            raise NotFoundError(str(error)) from error

    def join(self, name: str) -> np.ndarray:
        if name not in self._joins:
            raise NotFoundError(
                f'Run {self.run.id} has no join "{name}". A join is named after its members, '
                "so the name changes when they do. Search for one of them."
            )
        return self.join_leaves[self._joins[name]]

    def number(self, name: LeafName) -> int:
        """NONE for a leaf that is not in this run, or has no writing. With no leaf named, the first."""
        return next(iter(self.reader.leaves.of(*name) if self.reader.leaves else ()), NONE)

    def parts(self, links: np.ndarray) -> np.ndarray:
        """A number for each leaf, which it shares with those that these pairs lead to."""
        graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(len(self.details),) * 2)
        return connected_components(graph, directed=False)[1]

    def name(self, number: int) -> LeafName:
        leaves = self.reader.leaves
        return (leaves.shelfmark[number], leaves.leaf[number]) if leaves and number != NONE else ("", "")

    def records(self, rows: Sequence[int]) -> list[Record]:
        taken = self.images.take(rows)
        columns = {name: taken[name].tolist() for name in taken} | {"_shown": self._shown[rows].tolist()}
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def records_of(self, number: int) -> list[Record]:
        return self.records(self._of_leaf[number])

    def picture(self, digest: str) -> Record:
        """Pictures are named by their pixels, so a request has no way to name a file."""
        if digest not in self._pictures:
            raise NotFoundError("The collection shows no such picture.")
        return self.records([self._pictures[digest]])[0]

    def leaves(self, numbers: Iterable[int]) -> dict[int, Leaf]:
        wanted = sorted(set(numbers) - {NONE})
        rows = [row for number in wanted for row in self._of_leaf[number]]
        return dict(zip(wanted, self._leaves(rows), strict=True))

    def leaves_of(self, shelfmarks: Sequence[str]) -> list[Leaf]:
        """Those without writing too."""
        return self._leaves([row for each in shelfmarks for row in self._of_shelf[self._shelves[each]]])

    def _leaves(self, rows: list[int]) -> list[Leaf]:
        by_leaf = groupby(self.records(rows), lambda record: (record["shelfmark"], record["leaf"]))
        return [self._leaf(*name, list(records)) for name, records in by_leaf]

    def _leaf(self, shelfmark: str, leaf: str, records: list[Record]) -> Leaf:
        number, several = records[0]["_leaf"], self._leaf_counts[self._shelves[shelfmark]] > 1
        said = {name: "; ".join(dict.fromkeys(r[name] for r in records if r[name])) for name in self.columns}
        join = NONE if number == NONE else self.join_of[number]
        return Leaf(
            shelfmark=shelfmark,
            leaf=leaf,
            title=f"{shelfmark}, leaf {leaf}" if several else shelfmark,
            url=link("/fragment", shelfmark=shelfmark, leaf=several and leaf),
            sides=[self._side(record) for record in records],
            library=said.pop("library"),
            catalogue={name: text for name, text in said.items() if text},
            join=None if join == NONE else self.join_ids[join],
            little_writing=has_little_writing(self.reader, np.array([number]))[0],
        )

    def _side(self, record: Record) -> Side:
        # The run's id keeps a browser from showing a preview that was cut under other settings.
        picture = f"/pictures/{record['_digest']}/{{}}.jpg?run={self.run.id}"
        return Side(
            image=record["image"],
            label=record["side"] or "side not stated",
            status=record["status"],
            reason=record["reason"],
            preview=picture.format("preview") if record["_shown"] else None,
            original=picture.format("original") if record["_shown"] else None,
            link=next(filter(is_http, (record.get("link", ""), _viewable(record["_url"]))), ""),
            credit=record.get("credit") or record["library"],
            rights=record.get("rights", ""),
        )


def _viewable(url: str) -> str:
    if not is_service(url):
        return url
    size = "max" if re.search(r"[#&]version=3", url) else "full"
    return f"{url.partition(INFO)[0]}/full/{size}/0/default.jpg"
