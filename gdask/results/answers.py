"""Answers a query by shelfmark, by merging the stored lists and groups of its leaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gdask.arrays import offsets
from gdask.errors import InputError
from gdask.matching.ranking import EXPLAINED, NONE
from gdask.results.columns import Columns
from gdask.results.conditions import Condition
from gdask.results.evidence import Weighings, evidence_rows, stored_weighings
from gdask.results.reader import NO_PAIRS, NO_SCORES, RunReader
from gdask.results.rows import group_rows, has_little_writing, match_rows
from gdask.results.scored import NO_SCORED
from gdask.wording import counted, some

if TYPE_CHECKING:
    from gdask.results.leaf_filter import LeafFilter

# A hand is known by how it differs from the others, so there must be some.
FEW_LEAVES = 10
TOO_FEW = f"With fewer than {FEW_LEAVES} leaves to compare, the order is rough and probabilities mean little."
LITTLE_WRITING = "has little writing to judge a hand by, so its probabilities are cautious."


class Answer(NamedTuple):
    """The answer to a query, with the columns of three tables."""

    query: str
    groups: Columns
    matches: Columns
    evidence: Columns
    notes: tuple[str, ...]
    shelfmarks: Sequence[str] = ()  # those that were asked for


@dataclass(frozen=True, eq=False)
class Candidates:
    """A query's matches, best first, and its groups, numbered from 1; all by leaf number."""

    queries: np.ndarray
    leaves: np.ndarray
    scored: np.ndarray  # of SCORED
    group_queries: np.ndarray
    members: np.ndarray  # (group, leaf)
    beliefs: np.ndarray
    unstored: Weighings | None = None  # the evidence, for a photograph from outside the collection
    ranks: np.ndarray | None = None  # before a filter; otherwise they count from 1
    notes: tuple[str, ...] = ()  # on what the filter did

    def filtered(self, leaf_filter: "LeafFilter", conditions: Sequence[Condition]) -> "Candidates":
        """Only the matches and the groups' members that pass. They keep their ranks and their numbers."""
        if not conditions or not len(self.leaves):
            return self
        kept, (groups, members) = leaf_filter.passes(conditions, self.leaves), self.members.T
        is_asked = np.isin(members, np.union1d(self.group_queries, self.queries))
        passes = ~is_asked & leaf_filter.passes(conditions, members)
        stays = (passes | is_asked) & np.isin(groups, groups[passes])
        note = f"The filter keeps {kept.sum():,} of {counted(len(kept), 'match', 'matches')}."
        if unknown := leaf_filter.unknown(conditions, self.leaves[kept]).sum():
            note += f' For {unknown:,} of them, what it tests is unknown; add "FIELD is known" to drop those.'
        return replace(
            self,
            **{name: getattr(self, name)[kept] for name in ("queries", "leaves", "scored")},
            **{name: getattr(self, name)[stays] for name in ("group_queries", "members", "beliefs")},
            ranks=np.flatnonzero(kept) + 1,
            notes=(*leaf_filter.cautions(conditions), note),
        )

    def weighings(self, reader: RunReader, top: int | None = None) -> Weighings:
        """The evidence on the first matches, as far as it is kept."""
        first = slice(min(top or EXPLAINED, EXPLAINED))
        pairs = list(zip(self.queries[first].tolist(), self.leaves[first].tolist(), strict=True))
        kept = dict(self.unstored or {})
        for query in {query for query, _ in pairs} - {NONE}:
            kept |= stored_weighings(reader, range(query, query + 1))
        return {pair: kept[pair] for pair in pairs if pair in kept}

    def named(self, reader: RunReader, query: str, notes: Sequence[str], top: int | None) -> Answer:
        """The same with the leaves' names, and only the first `top` matches."""
        if top is not None and top < 1:
            raise InputError("--top takes a number from 1.")
        ranks = np.arange(1, len(self.leaves) + 1) if self.ranks is None else self.ranks
        matches = match_rows(
            reader, *(each[:top] for each in (self.queries, ranks, self.leaves, self.scored))
        )
        groups = group_rows(reader, self.group_queries, self.members, self.beliefs)
        too_few = len(self.leaves) > 0 and len(reader.leaves or ()) < FEW_LEAVES
        evidence = evidence_rows(self.weighings(reader, top))
        return Answer(query, groups, matches, evidence, (*notes, *[TOO_FEW] * too_few, *self.notes))


Narrowing = Callable[[Candidates], Candidates]


def answer(reader: RunReader, typed: Sequence[str], top: int | None, narrow: Narrowing) -> Answer:
    """The answer for these shelfmarks together, as they were typed: one by one, or with + between them."""
    parts = [part for each in typed for part in reader.index.parts(each)]
    shelfmarks = list(dict.fromkeys(map(reader.index.find, parts or typed)))
    asked, notes = [], []
    for shelfmark in shelfmarks:
        leaves = reader.leaves.of(shelfmark) if reader.leaves else []
        asked += leaves
        if not leaves:
            notes.append(f"{shelfmark} has no writing to compare: {_why_unranked(reader, shelfmark)}.")
        elif has_little_writing(reader, np.array(leaves)).all():
            notes.append(f"{shelfmark} {LITTLE_WRITING}")
    found = narrow(find(reader, asked)).named(reader, " + ".join(shelfmarks), notes, top)
    return found._replace(shelfmarks=shelfmarks)


def find(reader: RunReader, asked: Sequence[int]) -> Candidates:
    """The candidates of some leaves together: each other shelfmark once, by its best pair, and each group."""
    leaves = np.unique(np.array(asked, np.int32))
    if not reader.leaves or not len(leaves):
        return Candidates(leaves, leaves, NO_SCORED, leaves, NO_PAIRS, NO_SCORES)
    runs = np.split(leaves, np.flatnonzero(np.diff(leaves) > 1) + 1)
    spans = [span for run in runs for span in reader.within_blocks(range(run[0], run[-1] + 1))]
    lists = [np.concatenate(part) for part in zip(*map(reader.ranking, spans), strict=True)]
    listed, scored = (values.ravel() for values in lists)
    queries, shelf = np.repeat(leaves, lists[0].shape[1]), reader.leaves.shelf

    order = np.lexsort((listed, -scored["score"]))
    order = order[(listed[order] != NONE) & ~np.isin(shelf[listed[order]], shelf[leaves])]
    order = order[np.sort(np.unique(shelf[listed[order]], return_index=True)[1])]
    order = order[: reader.run.config["compare"]["top"]]
    groups = [np.concatenate(part) for part in zip(*map(reader.groups, spans), strict=True)]
    group_queries, members, beliefs = _merged(*groups) if len(leaves) > 1 else groups
    return Candidates(queries[order], listed[order], scored[order], group_queries, members, beliefs)


def _merged(queries: np.ndarray, members: np.ndarray, beliefs: np.ndarray) -> list[np.ndarray]:
    """Several leaves' groups in one order, without those that only repeat part of an earlier one."""
    if not len(queries):
        return [queries, members, beliefs]
    starts = np.flatnonzero(np.diff(queries, prepend=NONE) | np.diff(members[:, 0], prepend=0))
    sizes = np.diff(starts, append=len(queries))
    strength, spans = np.add.reduceat(beliefs, starts), offsets(sizes)
    kept: list[int] = []
    shown: dict[int, set[int]] = {}
    for group in np.lexsort((-strength, members[starts, 1] != queries[starts])).tolist():
        leaves = members[spans[group] : spans[group + 1], 1].tolist()
        if not set.intersection(*(shown.get(leaf, set()) for leaf in leaves)):
            kept.append(group)
            for leaf in leaves:
                shown.setdefault(leaf, set()).add(group)
    rows = np.concatenate([np.arange(spans[group], spans[group + 1]) for group in kept])
    numbers = np.repeat(np.arange(1, len(kept) + 1), sizes[kept])
    return [queries[rows], np.stack([numbers, members[rows, 1]], axis=1), beliefs[rows]]


def _why_unranked(reader: RunReader, shelfmark: str) -> str:
    images = reader.manifest.images
    images = images[images["shelfmark"] == shelfmark]
    return some([f"{row.image} is {row.status} ({row.reason})" for row in images.itertuples()])
