"""How a run's joins differ from those of the store's run before: comparing them, and the `changes` table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gdask.annotations.relations import LeafName
from gdask.arrays import Arrays, offsets
from gdask.matching.ranking import NONE
from gdask.results.reader import RunReader

Kind = Literal["new", "grown", "parted", "gone"]
KINDS: tuple[Kind, ...] = ("new", "grown", "parted", "gone")
COLUMNS = ("change", "join", "earlier_join", "shelfmarks")


class Member(NamedTuple):
    """A leaf of a join, by its present name and number. One that has left the collection has NONE."""

    name: LeafName
    number: int


class Change(NamedTuple):
    """A present join and an earlier one that it continues. Either id is empty if there is none."""

    change: Kind
    join: str
    earlier_join: str


Joins = Mapping[str, Sequence[Member]]


def changes_between(earlier: Joins, present: Joins) -> list[Change]:
    """The changes, by kind. A join continues another if they have two shelfmarks' leaves in common."""
    earlier_of = {member.number: name for name, members in earlier.items() for member in members}
    changes, continued = [], set()
    for name, members in present.items():
        common = defaultdict(list)
        for member in members:
            if member.number in earlier_of:
                common[earlier_of[member.number]].append(member.name[0])
        sources = [source for source, shelfmarks in common.items() if len(set(shelfmarks)) > 1]
        continued.update(sources)
        if not sources:
            changes.append(Change("new", name, ""))
        for source in sources:
            if len(common[source]) < len(set(earlier[source])):
                changes.append(Change("parted", name, source))
            elif len(common[source]) < len(members):
                changes.append(Change("grown", name, source))
    changes += [Change("gone", "", name) for name in earlier if name not in continued]
    return sorted(changes, key=lambda each: KINDS.index(each.change))


def pack_changes(earlier: Joins, present: Joins) -> Arrays:
    """The arrays of a `changes` segment: the table, and the members of each row's earlier join."""
    changes = changes_between(earlier, present)
    named = (present[each.join] if each.join else earlier[each.earlier_join] for each in changes)
    before = [earlier.get(each.earlier_join, ()) for each in changes]
    texts = {
        **{name: [getattr(each, name) for each in changes] for name in Change._fields},
        "shelfmarks": [" + ".join(dict.fromkeys(member.name[0] for member in each)) for each in named],
        "earlier_shelfmarks": [member.name[0] for members in before for member in members],
    }
    return {name: np.array(values, object) for name, values in texts.items()} | {
        "earlier_leaves": np.array([member.number for members in before for member in members], np.int32),
        "starts": offsets(np.array(list(map(len, before)), int)),
    }


class Changes:
    """A run's stored changes. A store's first run has none, and nothing that it is `since`."""

    def __init__(self, reader: RunReader) -> None:
        segment = reader.segment(path) if (path := reader.run.paths.changes) else None
        self.since = segment.about if segment else {}
        self._arrays = segment.read_all() if segment else pack_changes({}, {})
        self.table = pd.DataFrame({name: self._arrays[name] for name in COLUMNS}, dtype="str")

    def earlier_members(self, row: int) -> Iterator[tuple[str, int]]:
        """The shelfmark and the present number of each leaf of a row's earlier join."""
        span = slice(*self._arrays["starts"][row : row + 2])
        return zip(
            self._arrays["earlier_shelfmarks"][span],
            self._arrays["earlier_leaves"][span].tolist(),
            strict=True,
        )

    def earlier_leaves(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the present number of every leaf that was in an earlier join and is still held."""
        rows, leaves = (
            np.repeat(self.table.index, np.diff(self._arrays["starts"])),
            self._arrays["earlier_leaves"],
        )
        return np.asarray(rows[leaves != NONE]), leaves[leaves != NONE]
