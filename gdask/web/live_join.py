"""A join as it stands now: the run's proposal, as known joins, verdicts and edits have changed it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.join_edits import JoinEdit, ListedMember
from gdask.annotations.relations import PARTING, LeafName, Relation
from gdask.annotations.verdicts import Verdict
from gdask.fingerprints import fingerprint
from gdask.matching.ranking import NONE
from gdask.web.models import Review, Standing


@dataclass(frozen=True)
class Member:
    """A leaf of a join, or a partner that has no writing in the collection."""

    name: LeafName
    number: int = NONE
    proposal: int = NONE  # the number of the run's join that holds it
    bound: int = NONE  # the same for all the leaves that the run was given as one manuscript
    listed: ListedMember | None = None


@dataclass(frozen=True, eq=False)
class LiveJoin:
    """A join's members in order, and all that has been said of them."""

    id: str
    members: tuple[Member, ...]
    verdicts: tuple[Verdict, ...] = ()  # in force among its members, oldest first
    stated: tuple[Relation, ...] = ()  # the known joins among its members
    known: tuple[Relation, ...] = ()  # what verdicts leave of those
    built: tuple[JoinEdit, ...] = ()  # the last edit of each built join that it holds, newest first
    suggested: tuple[int, ...] = ()  # the further leaves that the run proposes for a built join

    @cached_property
    def leaves(self) -> np.ndarray:
        """The numbers of its written leaves, rising."""
        return np.array(sorted(member.number for member in self.written), np.int64)

    @cached_property
    def written(self) -> list[Member]:
        """The members that can be compared and judged."""
        return [member for member in self.members if member.number != NONE]

    @property
    def title(self) -> str:
        return next(filter(None, (edit.outcome.title for edit in self.built)), "")

    @property
    def note(self) -> str:
        return "\n\n".join(dict.fromkeys(filter(None, (edit.outcome.note for edit in self.built))))

    @property
    def version(self) -> str:
        """A digest of what an editor sees, by which a change to something else is refused."""
        return fingerprint([member.name for member in self.members], self.title, self.note)

    @cached_property
    def confirming(self) -> list[Verdict]:
        """The undisputed verdicts of "same manuscript"."""
        return [each for each in self.verdicts if each.verdict == "same manuscript" and not each.disputed]

    @cached_property
    def parting(self) -> list[Verdict]:
        """The undisputed verdicts that two of its members are not of one manuscript."""
        return [each for each in self.verdicts if each.verdict in PARTING and not each.disputed]

    @cached_property
    def parts(self) -> DisjointSet:
        """Its members' names, as known joins and undisputed verdicts link them."""
        return self.linked(self.known, self.confirming)

    @cached_property
    def standing(self) -> Standing:
        """Whether what the run was given, and still stands, links all of its leaves, some or none."""
        bound = {member.name: member.bound for member in self.members}
        given = [each for each in self.confirming if bound[each.pair[0]] == bound[each.pair[1]]]
        if not (self.stated or given):
            return "proposed"
        return "known" if self.is_whole(self.linked(self.stated, given)) else "partly known"

    @cached_property
    def review(self) -> Review:
        """What the verdicts among its leaves make of it."""
        if any(each.disputed for each in self.verdicts):
            return "disputed"
        if parted := {name for each in self.parting for name in each.pair}:
            is_all = len(parted) == len(self.written) and not self.confirming
            return "rejected" if is_all else "partly rejected"
        if self.is_whole(self.parts):
            return "confirmed" if self.confirming or (self.built and not self.known) else ""
        return "partly confirmed" if self.confirming else ""

    @property
    def is_proposed(self) -> bool:
        """Whether the run itself put together some of its leaves, which it was not given as joined."""
        found = {(each.proposal, each.bound) for each in self.written if each.proposal != NONE}
        return self.standing != "known" and len(found) > len(dict(found))

    @property
    def is_settled(self) -> bool:
        """Whether known joins and verdicts of any kind reach all of its leaves, and nothing is suggested."""
        return self.is_whole(self.linked(self.stated, self.verdicts)) and not self.suggested

    @property
    def changed(self) -> str:
        """When a scholar last built or confirmed any of it, or ""."""
        dates = [each.date for each in self.built] + [each.date for each in self.confirming]
        return max(dates, default="")

    def linked(self, known: Iterable[Relation], verdicts: Iterable[Verdict]) -> DisjointSet:
        """Its members' names, as these known joins and the pairs of these verdicts link them."""
        names = (member.name for member in self.members)
        return linked(names, [*(each.leaves for each in known), *(each.pair for each in verdicts)])

    def is_whole(self, parts: DisjointSet) -> bool:
        """Whether one of these parts holds all of its written leaves."""
        return len({parts[member.name] for member in self.written}) < 2


def linked(names: Iterable[LeafName], links: Iterable[Sequence[LeafName]]) -> DisjointSet:
    """The names in sets, merged by each link between two or more of them."""
    sets = DisjointSet(names)
    for link in links:
        for a, b in pairwise(name for name in link if name in sets):
            sets.merge(a, b)
    return sets
