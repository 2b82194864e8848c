"""Looks up the joins as they stand now, by address, by leaf or as a list."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from gdask.annotations.join_edits import JoinEdit
from gdask.annotations.leaf_identity import ANCHORS_JSON
from gdask.annotations.relations import Anchor, LeafName
from gdask.matching.ranking import NONE
from gdask.results.conditions import Condition
from gdask.results.partitions import part_id
from gdask.web.join_links import JoinLinks, missing_name
from gdask.web.known_index import KnownIndex
from gdask.web.live_join import LiveJoin
from gdask.web.regrouping import REST, Addresses, as_join, regroup
from gdask.web.run_index import RunIndex
from gdask.web.selection import NotFoundError
from gdask.web.verdict_index import VerdictIndex

# A row for each of the run's joins, then one for each join that was made of them since.
ROW = np.dtype(
    [(flag, bool) for flag in ("is_shown", "known", "proposed", "is_settled")]
    + [("proposal", np.int64), ("changed", float)]
)


@dataclass(frozen=True)
class Found:
    """What an address leads to."""

    join: LiveJoin | None  # none if no two of its leaves are together any more
    former: Sequence[LeafName] = ()  # the members that it stood for, if it is no longer a join's own
    edits: Sequence[JoinEdit] = ()  # oldest first
    last_edit: int = 0  # in the whole file, when this was looked up

    def require(self) -> LiveJoin:
        """The join, or a NotFoundError that says why there is none."""
        if not self.join:
            raise NotFoundError("This join has come apart: no two of its leaves are together any more.")
        return self.join


class JoinIndex:
    """The run's joins, as verdicts and edits change them. Safe for several threads.

    A change is worked through only for the leaves that are linked to it.
    """

    def __init__(self, run_index: RunIndex, verdicts: VerdictIndex) -> None:
        self._run_index, self._verdicts, self._lock = run_index, verdicts, threading.RLock()
        self.known = KnownIndex(run_index, verdicts.finder, verdicts.history())
        self._links = JoinLinks(run_index, verdicts, self.known)
        self._proposals = run_index.join_numbers
        self._former = run_index.reader.manifest.former_joins()
        self._rows = np.zeros(len(run_index.join_ids), ROW)
        self._rows["is_shown"] = self._rows["proposed"] = True
        self._rows["proposal"] = np.arange(len(self._rows))
        self._row_of = run_index.join_of.copy()  # by leaf
        self._joins: dict[int, LiveJoin] = {}  # by row
        self._by_id: dict[str, int] = {}
        self._by_name: dict[LeafName, int] = {}
        self._update(self._links.refresh() | self.known.joins_of.keys())

    def refresh(self) -> None:
        """Take in the verdicts and edits that have been made since, by any process."""
        with self._lock:
            if changed := self._links.refresh():
                self._update(changed)

    def find(self, id: str) -> Found:
        """The join that has this address, or else what became of the one that had it."""
        with self._lock:
            self.refresh()
            links, former = self._links, list[LeafName]()
            while id in links.absorbed:
                id = links.absorbed[id]
            join = self._joins[self._by_id[id]] if id in self._by_id else None
            if not join:
                former = self._members_once(id)
                # A built join that has come apart keeps its own address, and so its title and history.
                join = self._successor(former, id) if id not in links.built or self._is_merged(id) else None
            own = [edit.join_id for edit in join.built] if join else []
            ids = {*own, id, *([join.id] if join else [])}
            ids |= {
                other for key in ids & links.built.keys() for other in links.built[key].edit.outcome.absorbed
            }
            edits = sorted((edit for key in ids for edit in links.edits.get(key, ())), key=lambda e: e.id)
            return Found(join, former, edits, links.last_edit)

    def holding(self, name: LeafName) -> LiveJoin | None:
        """The join of a leaf, or of a partner."""
        with self._lock:
            number = self.known.number(name)
            row = self._by_name.get(name, NONE if number == NONE else int(self._row_of[number]))
            return None if row == NONE else self.at(row)

    def around(self, leaves: np.ndarray) -> LiveJoin:
        """The join that holds all of these written leaves, or else they alone, as if they were one.

        Every page takes the standing of a set of leaves from this, so that it agrees with the join's own.
        """
        with self._lock:
            rows = set(self._row_of[leaves].tolist())
            if len(rows) == 1 and NONE not in rows:
                return self.at(rows.pop())
            names = list(map(self._run_index.name, leaves.tolist()))
            return as_join(names, self._links.region(names), self._verdicts.finder.leaves)

    def unused_id(self, names: Iterable[LeafName]) -> str:
        """An address for a new join of these members."""
        with self._lock:
            id = part_id("J", np.array(list(names), object))
            while id in self._links.edits or id in self._by_id:
                id += REST
            return id

    def rows(
        self, conditions: Sequence[Condition] = (), standing: str = "", unsettled: bool = False
    ) -> np.ndarray:
        """The rows of the joins that pass a filter: strongest first, or the built by date."""
        with self._lock:
            self.refresh()
            rows = self._rows
            passes = rows["is_shown"] & ~(rows["is_settled"] & unsettled)
            if conditions:
                joined = np.flatnonzero(self._row_of != NONE)
                passes &= self._run_index.filter.sets_passing(
                    conditions, self._row_of[joined], joined, len(rows)
                )
            if standing:
                passes &= rows["changed"] > 0 if standing == "built" else rows[standing]
            chosen = np.flatnonzero(passes)
        keys = -rows["changed"][chosen] if standing == "built" else self._ranks[rows["proposal"][chosen]]
        return chosen[np.argsort(keys, kind="stable")]

    def at(self, row: int) -> LiveJoin:
        """The join of a row. One that nobody has touched is made only now."""
        with self._lock:
            if row >= len(self._proposals):
                return self._joins[row]
            names = map(self._run_index.name, self._run_index.join_leaves[row].tolist())
            return LiveJoin(self._run_index.join_ids[row], tuple(map(self._links.member, names)))

    def _update(self, names: set[LeafName]) -> None:
        regions, moved = list(self._links.regions(sorted(names))), dict[int, str | None]()
        for member in (member for region in regions for member in region.members.values()):
            for row in {self._by_name.pop(member.name, NONE), member.proposal} - {NONE}:
                self._rows["is_shown"][row] = False
                if row in self._joins:
                    self._by_id.pop(self._joins[row].id, None)
            if member.number != NONE:
                self._row_of[member.number], moved[member.number] = NONE, None
        addresses = Addresses(self._run_index.join_ids, self._link_id, self._links.built)
        joins = [
            join for region in regions for join in regroup(region, addresses, self._verdicts.finder.leaves)
        ]
        for row, join in enumerate(joins, len(self._rows)):
            self._joins[row], self._by_id[join.id], self._row_of[join.leaves] = join, row, row
            self._by_name |= {member.name: row for member in join.members}
            moved |= dict.fromkeys(join.leaves.tolist(), join.id)
        self._rows = np.concatenate([self._rows, np.array(list(map(_row, joins)), ROW)])
        self._run_index.moved_leaves |= moved

    def _link_id(self, join: LiveJoin) -> str:
        if join.confirming:
            return self._verdicts.pair_id(join.confirming[0])
        return part_id("J", np.array([member.name for member in join.written], object))

    def _members_once(self, id: str) -> list[LeafName]:
        links, base = self._links, id.rstrip(REST)
        anchors: Iterable[Anchor]
        if id in links.built:
            # With those that were removed, so that its page can say where they went.
            anchors = (each.anchor for edit in links.edits[id] for each in edit.outcome.members)
        elif base in self._proposals:
            return list(
                map(self._run_index.name, self._run_index.join_leaves[self._proposals[base]].tolist())
            )
        elif base in self._former:
            anchors = ANCHORS_JSON.validate_json(self._former[base])
        elif pair := self._verdicts.pair_with_id(base):
            return list(pair)
        elif id in links.edits:
            anchors = (each.anchor for each in links.edits[id][0].outcome.members)
        else:
            raise NotFoundError(f'This workbench has no join "{id[:40]}". Search for one of its shelfmarks.')
        return list(dict.fromkeys(links.present_name(each) or missing_name(each) for each in anchors))

    def _is_merged(self, id: str) -> bool:
        """Whether a built join is shown as part of another."""
        joins = filter(None, map(self.holding, self._links.built[id].members))
        return any(edit.join_id == id for join in joins for edit in join.built)

    def _successor(self, former: Sequence[LeafName], id: str) -> LiveJoin | None:
        """The join that has most of these leaves, if it has two."""
        joins = [join for join in map(self.holding, former) if join]
        counts = Counter(join.id for join in joins)

        def closeness(join: LiveJoin) -> tuple[bool, int, bool]:
            is_own = any(edit.join_id == id for edit in join.built)
            return is_own, counts[join.id], bool(join.built) != id.endswith(REST)

        best = max(joins, key=closeness, default=None)
        return best if best and closeness(best)[:2] > (False, 1) else None

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Each proposal's place by the falling mean score of the discoveries within it; NONE's is last."""
        pairs, scored = self._run_index.discovered("")
        first, second = self._run_index.join_of[pairs.T]
        inside, count = (first == second) & (first != NONE), len(self._proposals)
        sizes, sums = (
            np.bincount(first[inside], weights, count) for weights in (None, scored["score"][inside])
        )
        return np.append(np.argsort(np.lexsort((-sums / np.maximum(sizes, 1), sizes == 0))), count)


def _row(join: LiveJoin) -> tuple[bool, bool, bool, bool, int, float]:
    proposal = max((member.proposal for member in join.written), default=NONE)
    changed = datetime.fromisoformat(join.changed).timestamp() if join.changed else 0
    return True, join.standing == "known", join.is_proposed, join.is_settled, proposal, changed
