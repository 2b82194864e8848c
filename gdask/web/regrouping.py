"""Divides some connected leaves into the joins that the workbench shows, and gives each its address.

Known joins and undisputed verdicts always hold leaves together. A built join holds what was listed in it.
The run's proposals hold the rest, and only suggest further leaves to a built join.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gdask.annotations.disputes import with_disputes
from gdask.annotations.join_edits import JoinEdit, ListedMember
from gdask.annotations.overruling import LeavesOf, overruled
from gdask.annotations.relations import LeafName, Relation
from gdask.annotations.verdicts import Verdict
from gdask.matching.ranking import NONE
from gdask.web.live_join import LiveJoin, Member, linked

# Ends the id of what is left of a join whose own id leads to another part. No digest has this letter.
REST = "r"


@dataclass(frozen=True)
class Built:
    """A built join's last edit, and its members in order by their names in this run."""

    edit: JoinEdit
    members: dict[LeafName, ListedMember]
    missing: frozenset[LeafName]  # those whose photographs the run lacks


@dataclass(frozen=True)
class Region:
    """Leaves and outside partners that nothing links to any others, and all that links them."""

    members: Mapping[LeafName, Member]
    verdicts: Sequence[Verdict]  # oldest first
    known: Sequence[Relation]
    built: Sequence[Built]  # newest first
    folders: Container[LeafName]  # through which no known join links


@dataclass(frozen=True)
class Addresses:
    """What a join may be named after."""

    of_proposals: Sequence[str]
    of_link: Callable[[LiveJoin], str]
    taken: Container[str]  # by built joins


def regroup(region: Region, addresses: Addresses, leaves_of: LeavesOf) -> list[LiveJoin]:
    """The region's joins, the built ones first."""
    verdicts, known = _in_force(region, leaves_of)
    confirmed = [each.pair for each in verdicts if each.verdict == "same manuscript" and not each.disputed]
    built = [(each, names) for each in region.built if len(names := _still_listed(each, region)) > 1]
    sets = linked(region.members, [*confirmed, *_links(known, region), *(names for _, names in built)])
    owned = {sets[names[0]] for _, names in built}
    proposals: dict[int, LeafName] = {}
    for name, member in region.members.items():
        if member.proposal != NONE and sets[name] not in owned:
            sets.merge(name, proposals.setdefault(member.proposal, name))

    joins = []
    for part in sets.subsets():
        own = [each for each, names in built if names[0] in part]
        members = _in_order(part, own, region)
        if own or len({member.name[0] for member in members if member.number != NONE}) > 1:
            join = LiveJoin(
                id=own[0].edit.join_id if own else "",
                members=members,
                verdicts=tuple(each for each in verdicts if part.issuperset(each.pair)),
                stated=_within(part, region.known),
                known=_within(part, known),
                built=tuple(each.edit for each in own),
                suggested=_suggested(part, region) if own else (),
            )
            joins.append(join)
    joins.sort(key=lambda join: (not join.built, -len(join.members), join.members[0].name))
    return list(_named(joins, addresses))


def as_join(names: Sequence[LeafName], region: Region, leaves_of: LeavesOf) -> LiveJoin:
    """Some of a region's leaves as a join without an address, with what has been said among them."""
    part, (verdicts, known) = set(names), _in_force(region, leaves_of)

    def among(relations: Sequence[Relation]) -> tuple[Relation, ...]:
        # Two of the leaves may be known to join by way of another.
        sets = linked(region.members, _links(relations, region)).subsets()
        return _within(part, [Relation(tuple(each)) for each in sets if len(each) > 1])

    return LiveJoin(
        id="",
        members=tuple(region.members[name] for name in names),
        verdicts=tuple(each for each in verdicts if part.issuperset(each.pair)),
        stated=among(region.known),
        known=among(known),
    )


def _in_force(region: Region, leaves_of: LeavesOf) -> tuple[list[Verdict], list[Relation]]:
    """The verdicts with their disputes marked, and what they leave of the known joins."""
    verdicts = with_disputes(region.verdicts)
    return verdicts, overruled(region.known, [each.relation() for each in verdicts], leaves_of)


def _links(known: Sequence[Relation], region: Region) -> list[list[LeafName]]:
    return [[name for name in each.leaves if name not in region.folders] for each in known]


def _still_listed(built: Built, region: Region) -> list[LeafName]:
    """The members that are kept, or that a verdict, even a disputed one, or a known join still supports."""
    links = [each.pair for each in region.verdicts if each.verdict == "same manuscript"]
    inside = (
        [name for name in link if name in built.members]
        for link in (*links, *(each.leaves for each in region.known))
    )
    supported = built.missing.union(*(names for names in inside if len(names) > 1))
    return [name for name, listed in built.members.items() if listed.is_kept or name in supported]


def _in_order(part: set[LeafName], built: Sequence[Built], region: Region) -> tuple[Member, ...]:
    """The listed members as they were put, then the other leaves, then the other partners."""
    listed: dict[LeafName, ListedMember] = {}
    for name, member in (item for each in built for item in each.members.items() if item[0] in part):
        listed.setdefault(name, member)
    others = [region.members[name] for name in part - listed.keys()]
    others.sort(key=lambda member: (member.number == NONE, member.number, member.name))
    return (*(replace(region.members[name], listed=each) for name, each in listed.items()), *others)


def _within(part: set[LeafName], known: Sequence[Relation]) -> tuple[Relation, ...]:
    inside = (replace(each, leaves=tuple(name for name in each.leaves if name in part)) for each in known)
    return tuple(each for each in inside if len(each.leaves) > 1)


def _suggested(part: set[LeafName], region: Region) -> tuple[int, ...]:
    proposals = {region.members[name].proposal for name in part} - {NONE}
    judged = part.union(*(each.pair for each in region.verdicts if not part.isdisjoint(each.pair)))
    others = (member for name, member in region.members.items() if name not in judged)
    return tuple(sorted(member.number for member in others if member.proposal in proposals))


def _named(joins: Sequence[LiveJoin], addresses: Addresses) -> Iterator[LiveJoin]:
    """A join that is not built is named after its largest proposal, or else its first link."""
    counts = [Counter(each.proposal for each in join.members if each.proposal != NONE) for join in joins]
    shared = {each.proposal for join in joins if join.built for each in join.members}
    used = set()
    for join, own in zip(joins, counts, strict=True):
        if join.built:
            yield join
            continue
        if own:
            proposal = own.most_common(1)[0][0]
            # A built join has the rest of this proposal, and perhaps its address.
            id = addresses.of_proposals[proposal] + REST * (proposal in shared)
        else:
            id = addresses.of_link(join)
        while id in addresses.taken or id in used:
            id += REST
        used.add(id)
        yield replace(join, id=id)
