"""Rank and group a fragment that is not in the collection. The store is only read."""

import secrets
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gdask.arrays import Arrays, stack
from gdask.config import Config
from gdask.errors import InputError, UnreadableImageError
from gdask.handwriting.description import Description, describe_leaf
from gdask.handwriting.methods import method_for
from gdask.images.decode import Photograph
from gdask.matching.calibration import Calibration
from gdask.matching.neighbours import with_neighbours
from gdask.matching.ranking import NONE
from gdask.matching.scoring import Scorer, duplicates, grouped
from gdask.preparation import aids_for, outcome_of
from gdask.results.answers import LITTLE_WRITING, Candidates, QueryResult
from gdask.results.reader import RunReader
from gdask.results.rows import FEW_LETTERS
from gdask.store.local_cache import LocalCache
from gdask.store.prepared import PreparedImage
from gdask.store.segments import arrays_of

Named = tuple[str, Photograph]


class PhotoQuery:
    """The first search copies the leaves' rows to this machine's disk; they go when this object does."""

    def __init__(self, reader: RunReader) -> None:
        if not reader.leaves:
            raise InputError(f"{reader.location.url}: the collection has no writing to compare with.")
        self._reader, paths = reader, reader.run.paths
        self._config = Config.model_validate(reader.run.config)
        copies = LocalCache(secrets.token_hex(8))
        weakref.finalize(self, copies.remove)
        method = method_for(self._config.method)
        self._scorer = Scorer(reader.location, method, paths.leaves, paths.measure, copies)

    def answer(self, photographs: Sequence[Named], top: int | None) -> QueryResult:
        """The photographs are the sides of one leaf."""
        query = " + ".join(name for name, _ in photographs)
        description = self.describe(query, self.prepare(photographs))
        found, copies = self.find(description)
        scant = description.letters < FEW_LETTERS
        answer = found.named(self._reader, query, [f"{query} {LITTLE_WRITING}"] * scant, top)
        matches = answer.matches.assign(query=query, duplicate=np.isin(found.leaves[:top], copies))
        if scant:
            matches["caution"] = "little writing"
        groups = answer.groups.assign(query=query)
        groups.loc[found.members[:, 1] == NONE, "shelfmark"] = query
        return replace(answer, matches=matches, groups=groups)

    def prepare(self, photographs: Sequence[Named]) -> list[PreparedImage]:
        outcomes = []
        for name, photograph in photographs:
            try:
                outcomes.append(outcome_of(photograph, self._config.prepare, self._aids))
            except UnreadableImageError as error:
                raise InputError(f"{name}: {error}.") from error
        return outcomes

    def describe(self, query: str, outcomes: Sequence[PreparedImage]) -> Description:
        sides = [outcome.prepared.writings for outcome in outcomes]
        if not any(sides):
            raise InputError(f"{query}: nothing to search with: {outcomes[0].reason}.")
        paths = self._reader.run.paths
        way_up, model = (arrays_of(self._reader.location, path) for path in (paths.way_up, paths.model))
        return describe_leaf(sides, way_up, self._scorer.method, model)

    def find(self, description: Description) -> tuple[Candidates, list[int]]:
        """Also the leaves that show the same writing. They are among its matches, but not in its groups."""
        scorer, run, nobody = self._scorer, self._reader.run, np.array([NONE], np.int32)
        own = scorer.search(stack([description.row]), nobody, self._config.compare.top)
        copies = duplicates(description.thumbnails, own.leaves[0], scorer.thumbnails())
        if self._config.compare.neighbours:
            everyone = scorer.copies.ranking(scorer.leaves, run.paths.search)
            own = with_neighbours(
                nobody, own, everyone, scorer.leaves.shelf, Calibration(*run.search_calibration), [copies]
            )
        listed = own.leaves[0] != NONE
        leaves, scores = own.leaves[0, listed], own.scores[0, listed]
        others = replace(own, scores=np.where(np.isin(own.leaves, copies), -np.inf, own.scores))
        links = scorer.links(run.paths.compare, self._reader.calibration)
        members, beliefs = grouped(links, NONE, others, self._config.group.least_score)
        return Candidates(
            nobody.repeat(len(leaves)), leaves, scores, nobody.repeat(len(members)), members, beliefs
        ), copies

    @cached_property
    def _aids(self) -> Arrays:
        return aids_for(self._config.prepare)
