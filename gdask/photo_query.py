"""Ranks and groups a photograph that is not in the collection. The store is only read."""

import secrets
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gdask.arrays import Arrays, stack
from gdask.config import Config
from gdask.errors import InputError, UnreadableImageError
from gdask.grouping.graphs import MatchGraph
from gdask.handwriting.description import Description, UprightLeaf, describe_leaf, turn_upright
from gdask.handwriting.methods import method_for
from gdask.matching.calibration import Calibration
from gdask.matching.crowds import crowding
from gdask.matching.duplicates import find_duplicates, without_copies
from gdask.matching.gallery import Gallery
from gdask.matching.rank_query import PairLists, rank_query
from gdask.matching.ranking import NONE
from gdask.matching.records import photograph_record
from gdask.matching.search import Queries, search
from gdask.preparation import aids_for, prepare_photograph
from gdask.resolution import Reading
from gdask.results.answers import LITTLE_WRITING, Candidates, Narrowing
from gdask.results.evidence import weighings
from gdask.results.notebook import Subject
from gdask.results.query_result import QueryResult, query_result
from gdask.results.reader import RunReader
from gdask.results.rows import FEW_LETTERS
from gdask.results.scored import scored_pairs
from gdask.store.local_cache import LocalCache
from gdask.store.prepared import PreparedImage
from gdask.store.segments import arrays_of

NamedPhotograph = tuple[str, Reading]


class PhotoQuery:
    """Searches one run with new photographs.

    The first search copies the leaves' rows to this machine's disk; they go when this object does.
    """

    def __init__(self, reader: RunReader) -> None:
        if not reader.leaves:
            raise InputError(f"{reader.location.url}: the collection has no writing to compare with.")
        self._reader, paths = reader, reader.run.paths
        self._config = Config.model_validate(reader.run.config)
        cache = LocalCache(secrets.token_hex(8))
        weakref.finalize(self, cache.remove)
        method = method_for(self._config.method)
        self._gallery = Gallery(
            reader.location, method, paths.leaves, paths.measure, cache, paths.records, paths.learn
        )

    def answer(
        self, photographs: Sequence[NamedPhotograph], top: int | None, narrow: Narrowing
    ) -> QueryResult:
        """The groups and matches of one leaf, whose sides the photographs show."""
        query = " + ".join(name for name, _ in photographs)
        images = self.prepare(photographs)
        description = self.describe(self.upright(query, images))
        found, duplicates = self.find(description, images)
        found, scant = narrow(found), description.letters < FEW_LETTERS
        named = found.named(self._reader, query, [f"{query} {LITTLE_WRITING}"] * scant, top)
        answer = query_result(self._reader, named)
        matches = answer.matches.assign(query=query, duplicate=np.isin(found.leaves[:top], duplicates))
        if scant:
            matches["caution"] = "little writing"
        groups = answer.groups.assign(query=query)
        groups.loc[found.members[:, 1] == NONE, "shelfmark"] = query
        subject = Subject(self._reader.manifest, previews=[image.picture.preview for image in images])
        evidence = answer.evidence.assign(query=query)
        return replace(answer, matches=matches, groups=groups, evidence=evidence, _subject=subject)

    def prepare(self, photographs: Sequence[NamedPhotograph]) -> list[PreparedImage]:
        """Each photograph, prepared with the run's settings."""
        prepared = []
        for name, reading in photographs:
            try:
                prepared.append(prepare_photograph(reading, self._config.prepare, self._aids))
            except UnreadableImageError as error:
                raise InputError(f"{name}: {error}.") from error
        return prepared

    def upright(self, query: str, images: Sequence[PreparedImage]) -> UprightLeaf:
        """The leaf whose sides these are, turned by the run's model. `query` names it in an error."""
        sides = [image.prepared.writings for image in images]
        if not any(sides):
            raise InputError(f"{query}: nothing to search with: {images[0].reason}.")
        return turn_upright(sides, arrays_of(self._reader.location, self._reader.run.paths.way_up))

    def describe(self, leaf: UprightLeaf) -> Description:
        """All its writing as one hand, by the run's model."""
        model = arrays_of(self._reader.location, self._reader.run.paths.model)
        return describe_leaf(leaf, self._gallery.method, model, split=False)[0]

    def find(self, description: Description, images: Sequence[PreparedImage]) -> tuple[Candidates, list[int]]:
        """The leaf's candidates, and its duplicates, which are among its matches but not in its groups."""
        run, settings, nobody = self._reader.run, self._config.compare, np.array([NONE], np.int32)
        gallery, query = self._gallery, Queries(nobody, stack([description.row]))
        by_hand = search(gallery, query, settings.top)
        by_hand = without_copies(by_hand, nobody, gallery.known.original, gallery.leaves.shelf)
        duplicates = find_duplicates(description.thumbnails, by_hand.leaves[0], gallery.thumbnails())
        weigher = gallery.weigher
        crowd = (
            np.zeros(1)
            if weigher.crowding is None
            else crowding(query.rows, by_hand, gallery.rows_at, len(gallery.leaves))
        )
        weigher = weigher.with_leaf(photograph_record(images), crowd)
        # Format 1 weighed only the hand, so its pairs' lists are those of the search.
        pair_lists = PairLists(run.paths.weigh or run.paths.search, Calibration(*run.search_calibration))
        is_duplicate = np.isin(by_hand.leaves, duplicates)
        ranked = rank_query(
            gallery, weigher, nobody, by_hand, is_duplicate, pair_lists if settings.neighbours else None
        )
        own = ranked.ranking
        graph = MatchGraph.of(gallery, run.paths.compare, Calibration(*run.calibration))
        others = replace(own, scores=np.where(np.isin(own.leaves, duplicates), -np.inf, own.scores))
        members, beliefs = graph.groups(NONE, others, self._config.group.least_score)
        listed = own.leaves != NONE
        scored = scored_pairs(
            own.scores[listed], graph.calibration, ranked.scribe_odds[listed] if run.paths.learn else None
        )
        weighed = weighings(self._reader, weigher.records, nobody, own.leaves, ranked.evidence)
        matches = nobody.repeat(len(scored)), own.leaves[listed], scored
        return Candidates(*matches, nobody.repeat(len(members)), members, beliefs, weighed), duplicates

    @cached_property
    def _aids(self) -> Arrays:
        return aids_for(self._config.prepare)
