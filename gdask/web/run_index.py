"""Indexes a run's images, leaves and joins in memory, so that a page costs only what it shows."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdask.annotations.relations import LeafName
from gdask.catalogue.iiif.image_service import INFO, is_service
from gdask.catalogue.images_table import ImageRecord, image_records
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.locations import is_http
from gdask.matching.constraints import JOIN
from gdask.matching.ranking import NONE
from gdask.results.fits import LIKELY
from gdask.results.leaf_filter import CREDIT_COLUMNS, LeafFilter
from gdask.results.partitions import join_members
from gdask.results.reader import RunReader
from gdask.results.rows import has_little_writing
from gdask.results.tables import discovered_pairs
from gdask.store.location import Location
from gdask.web.change_index import ChangeIndex
from gdask.web.models import Leaf, RunName, Side
from gdask.web.row_groups import RowGroups
from gdask.web.scribe_index import ScribeIndex
from gdask.web.selection import NotFoundError, link
from gdask.web.shelf_index import ShelfIndex

# A page asks for the same leaves several times, and each look-up in the tables takes milliseconds.
RECENT_LEAVES = 512


class RunIndex:
    """Looks up the current run's leaves, photographs and joins by name or by number."""

    def __init__(self, location: Location) -> None:
        self.reader = reader = RunReader(location)
        self.run = RunName(**reader.run.model_dump(include={"id", "date", "version"}))
        self.access = [Access(**each) for each in reader.run.access]
        self.columns = [name for name in reader.catalogue_columns if name not in CREDIT_COLUMNS]
        self.images = images = reader.manifest.images
        self._catalogue = pd.DataFrame(
            {name: reader.manifest.catalogue_column(name) for name in reader.catalogue_columns}
        )
        self.details = reader.details[["shelfmark", "leaf", *self.columns]]
        self.libraries = sorted(set(self.details["library"].unique()) - {""})

        # A row for each leaf on each image, labelled with the image's row.
        self.sides = sides = reader.manifest.by_leaf(images)
        self._of_leaf = RowGroups((sides["leaf_number"] + sides["hand"]).to_numpy(), len(self.details))
        self.is_shown = np.array([each.show_pictures for each in self.access])[images["access"]]
        is_pictured = self.is_shown & (images["digest"] != "").to_numpy()
        self.shelves = ShelfIndex(reader.index, sides, is_pictured[sides.index])
        rows = np.flatnonzero(is_pictured)
        self._pictures = dict(zip(images["digest"].take(rows).tolist(), rows.tolist(), strict=True))

        self.join_ids, self.join_leaves = join_members(reader)
        self.join_numbers = {id: number for number, id in enumerate(self.join_ids)}
        self._recent: dict[int, Leaf] = {}
        # The present join of each leaf that verdicts or edits concern. The JoinIndex keeps it up.
        self.moved_leaves: dict[int, str | None] = {}
        self.join_of = np.full(len(self.details), NONE)
        for number, leaves in enumerate(self.join_leaves):
            self.join_of[leaves] = number
        self.scribes = ScribeIndex(reader, self.join_of)
        self.changes = ChangeIndex(reader, self.join_ids, self.join_leaves)
        self.filter = LeafFilter(reader)
        stated = reader.constraints.stated
        self.known_pairs = stated.pairs[stated.flags & JOIN > 0]
        is_likely = reader.fits["probabilities"] >= LIKELY
        fitting, chances = (reader.fits[name][is_likely].tolist() for name in ("pairs", "probabilities"))
        self.likely_fits: dict[frozenset[int], float] = dict(
            zip(map(frozenset, fitting), chances, strict=True)
        )
        self.discovered = lru_cache(lambda across: discovered_pairs(reader, across or None))
        # Built now, so that the first visitor does not wait for them.
        reader.index.search("1")
        reader.index.parts("1")
        self.filter.load_fields()
        reader.load_names()

    @property
    def shelfmarks(self) -> int:
        """How many shelfmarks the run has."""
        return int(self.shelves.is_named.sum())

    def find_shelfmark(self, typed: str) -> str:
        """The catalogue's spelling of a typed shelfmark."""
        try:
            return self.reader.index.find(typed)
        except InputError as error:
            raise NotFoundError(str(error)) from error

    def number(self, name: LeafName) -> int:
        """A leaf's number, or NONE if it is missing or blank. The leaf "" is its shelfmark's first."""
        return next(iter(self.reader.leaves.of(*name) if self.reader.leaves else ()), NONE)

    def components(self, links: np.ndarray) -> np.ndarray:
        """Each leaf's connected component in the graph of these (n, 2) pairs."""
        graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(len(self.details),) * 2)
        return connected_components(graph, directed=False)[1]

    def name(self, number: int) -> LeafName:
        """A leaf's shelfmark and name, both empty for NONE."""
        leaves = self.reader.leaves
        return (leaves.shelfmark[number], leaves.leaf[number]) if leaves and number != NONE else ("", "")

    def records(self, rows: Sequence[int]) -> list[ImageRecord]:
        """These rows of the images table."""
        return list(image_records(self.images.take(rows)))

    def may_show(self, record: ImageRecord) -> bool:
        """Whether the image was read, and its source allows its picture to be shown."""
        return bool(record.digest) and self.access[record.access].show_pictures

    def records_of(self, number: int) -> list[ImageRecord]:
        """The images of one leaf."""
        return list(image_records(self.sides.take(self._of_leaf[number])))

    def records_named(self, name: LeafName) -> list[ImageRecord]:
        """The images of one leaf, even a blank one."""
        rows = self.sides.take(self.shelves.rows(name[0], slice(None)))
        return list(image_records(rows[rows["leaf"] == name[1]]))

    def picture(self, digest: str) -> ImageRecord:
        """The image with this digest of its pixels. A request thus has no way to name a file."""
        if digest not in self._pictures:
            raise NotFoundError("The collection shows no such picture.")
        return self.records([self._pictures[digest]])[0]

    def leaves(self, numbers: Iterable[int]) -> dict[int, Leaf]:
        """The API's model of each of these leaves, by number."""
        wanted, known = sorted(set(numbers) - {NONE}), self._recent
        if missing := [number for number in wanted if number not in known]:
            rows = [row for number in missing for row in self._of_leaf[number]]
            known = known | dict(zip(missing, self._leaves(rows), strict=True))
            self._recent = dict(list(known.items())[-RECENT_LEAVES:])
        return {number: known[number].model_copy(update={"join": self._join_id(number)}) for number in wanted}

    def leaves_of(self, shelfmarks: Sequence[str], span: slice = slice(None)) -> list[Leaf]:
        """The API's model of every leaf of these shelfmarks, blank ones too, or of a span of each one's."""
        return self._leaves([row for each in shelfmarks for row in self.shelves.rows(each, span)])

    def _leaves(self, rows: list[int]) -> list[Leaf]:
        table = self.sides.take(rows)
        catalogued = self.catalogued(table.index)
        sides = zip(image_records(table), catalogued, table["hand"].tolist(), strict=True)
        by_leaf = groupby(sides, lambda side: (side[0].shelfmark, side[0].leaf, side[2]))
        return [self._leaf(*name, [side[:2] for side in its_sides]) for name, its_sides in by_leaf]

    def _leaf(
        self, shelfmark: str, leaf: str, hand: int, sides: list[tuple[ImageRecord, dict[str, str]]]
    ) -> Leaf:
        number, several = sides[0][0].leaf_number + hand, self.shelves.leaf_count(shelfmark) > 1
        values = {
            name: "; ".join(dict.fromkeys(row[name] for _, row in sides if row[name]))
            for name in self.columns
        }
        return Leaf(
            shelfmark=shelfmark,
            leaf=leaf,
            title=f"{shelfmark}, leaf {leaf}" if several else shelfmark,
            url=link("/fragment", shelfmark=shelfmark, leaf=several and leaf),
            sides=[self.side(*side, number) for side in sides],
            library=values.pop("library"),
            catalogue={name: text for name, text in values.items() if text},
            join=self._join_id(number),
            scribe=self.scribes.of_leaf(number),
            little_writing=has_little_writing(self.reader, np.array([number]))[0],
        )

    def _join_id(self, number: int) -> str | None:
        join = NONE if number == NONE else self.join_of[number]
        return self.moved_leaves.get(number, None if join == NONE else self.join_ids[join])

    def catalogued(self, rows: Sequence[int]) -> list[dict[str, str]]:
        """What the catalogue says of these images."""
        return self._catalogue.take(rows).to_dict("records")

    def side(self, record: ImageRecord, catalogued: dict[str, str], leaf: int = NONE) -> Side:
        """The API's model of an image. If it shows several leaves, its pictures single this one out."""
        # The run's id keeps a browser from showing a preview that was cut under other settings.
        picture = f"/pictures/{record.digest}/{{}}.jpg?run={self.run.id}"
        if leaf != NONE and len(set(record.leaf_numbers)) > 1:
            picture += f"&hand={leaf - record.leaf_number}"
        return Side(
            image=record.image,
            label=record.side or "side not stated",
            status=record.status,
            reason=record.reason,
            caution=record.caution,
            preview=picture.format("preview") if self.may_show(record) else None,
            original=picture.format("original") if self.may_show(record) else None,
            link=next(filter(is_http, (catalogued.get("link", ""), _full_image_url(record.url))), ""),
            credit=catalogued.get("credit") or record.library,
            rights=catalogued.get("rights", ""),
        )


def _full_image_url(url: str) -> str:
    if not is_service(url):
        return url
    size = "max" if re.search(r"[#&]version=3", url) else "full"
    return f"{url.partition(INFO)[0]}/full/{size}/0/default.jpg"
