"""Says on whose word each member is in a join, for its page, spreadsheets, citation, manifest and report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from gdask.annotations.relations import LeafName, leaf_title
from gdask.annotations.verdicts import Verdict, person
from gdask.light_table.wording import day
from gdask.matching.ranking import NONE
from gdask.web.join_models import Basis, JoinMember, NamedLeaf
from gdask.web.live_join import LiveJoin, Member
from gdask.web.models import Leaf
from gdask.web.workbench import Workbench
from gdask.wording import some

SOURCES_NAMED = 3
# Each member's statement names the rest of its part, which would fill the page of a very large join.
PARTNERS_NAMED = 8

T = TypeVar("T")


def held_leaves(workbench: Workbench, names: Sequence[LeafName]) -> dict[LeafName, Leaf]:
    """The API's model of those of these leaves that the collection has, blank ones too."""
    run_index, numbers = workbench.run_index, {name: workbench.joins.known.number(name) for name in names}
    written = run_index.leaves(numbers.values())
    held = {name: written[number] for name, number in numbers.items() if number != NONE}
    for name in (
        name for name in names if name not in held and name[0] in run_index.reader.index.choices(name[0])
    ):
        leaves = run_index.leaves_of([name[0]])
        if leaf := next((leaf for leaf in leaves if name[1] in ("", leaf.leaf)), None):
            held[name] = leaf if name[1] else leaf.model_copy(update={"title": name[0]})
    return held


def member_title(workbench: Workbench, name: LeafName) -> str:
    """A member's name as its page gives it."""
    return named_leaves(workbench, [name])[0].title


def named_leaves(workbench: Workbench, names: Sequence[LeafName]) -> list[NamedLeaf]:
    """Each leaf's title, address and present join."""
    held = held_leaves(workbench, names)
    return [
        NamedLeaf(
            title=held[name].title if name in held else leaf_title(name),
            url=held[name].url if name in held else None,
            join=join.id if (join := workbench.joins.holding(name)) else None,
        )
        for name in names
    ]


def people(verdicts: Iterable[Verdict]) -> list[str]:
    """Those who gave these verdicts, each once."""
    return list({person(verdict.name): verdict.name for verdict in verdicts}.values())


class Support:
    """What is known, confirmed and contested in one join."""

    def __init__(self, workbench: Workbench, join: LiveJoin) -> None:
        self._join, self._held = join, held_leaves(workbench, [member.name for member in join.members])
        self._titles = {
            each.name: self._held[each.name].title if each.name in self._held else leaf_title(each.name)
            for each in join.members
        }
        self._places = {name: place for place, name in enumerate(self._titles)}
        # Indexed once, since a search for each member would take time as the square of the join's size.
        self._confirming, self._parting, self._judged = (
            _by_name((each, each.pair) for each in verdicts)
            for verdicts in (join.confirming, join.parting, join.verdicts)
        )
        self._stated = _by_name((each, each.leaves) for each in join.stated)
        self._known = {name for each in join.known for name in each.leaves}
        self._parts = _by_name((name, [join.parts[name]]) for name in self._titles)  # by root, in order
        self._is_whole = join.is_whole(join.parts)
        bounds = {(each.proposal, each.bound) for each in join.written if each.proposal != NONE}
        self._bounds_proposed = Counter(proposal for proposal, _ in bounds)

    def members(self) -> list[JoinMember]:
        """The members in order, each with its basis."""
        return list(map(self._described, self._join.members))

    def grounds(self) -> list[str]:
        """A clause for each known or confirmed part, each member on one person's word, and each objection."""
        join, clauses = self._join, []
        confirming = _by_name((each, [join.parts[each.pair[0]]]) for each in join.confirming)
        cited = _by_name((each.cited, [join.parts[each.leaves[0]]]) for each in join.known)
        for part in filter(lambda part: len(part) > 1, join.parts.subsets()):
            root = join.parts[next(iter(part))]
            verdicts, sources = confirming[root], cited[root]
            how = [f"known from {_listed(sources)}"] * bool(sources)
            how += [f"confirmed by {_signed(verdicts)}"] if verdicts else []
            is_all = part.issuperset(member.name for member in join.written)
            clauses.append(f"{self._sum(part)} " * (not is_all) + ", and ".join(how))
        for member in filter(self._is_added, join.members):
            clauses.append(f"{self._titles[member.name]} {self._addition(member)}")
        if contested := [each for each in join.verdicts if each.disputed]:
            clauses.append(f"disputed among {_signed(contested)}: {self._pairs(contested)}")
        if join.parting:
            clauses.append(f"judged not to join by {_signed(join.parting)}: {self._pairs(join.parting)}")
        if overruled := {each.cited for each in set(join.stated) - set(join.known)}:
            clauses.append(f"against {_listed(sorted(overruled))}")
        return clauses

    def _described(self, member: Member) -> JoinMember:
        name = member.name
        confirming, parting = self._confirming[name], self._parting[name]
        disputed = [each for each in self._judged[name] if each.disputed]
        sources = list(dict.fromkeys(each.cited for each in self._stated[name]))
        partners = "" if self._is_whole else self._partners(name)
        but = f", with {partners}" if partners else ""
        said: dict[Basis, str] = {}
        if disputed:
            said["disputed"] = f"Disputed among {_listed(people(disputed))}"
        if parting:
            others = self._sum({other for each in parting for other in each.pair} - {name})
            said["rejected"] = f"Judged by {_listed(people(parting))} not to join {others}"
        if confirming:
            said["confirmed"] = f"Confirmed by {_listed(people(confirming))}{but}"
        if sources:
            said["known"] = f"Known from {_listed(sources)}" + (
                but if name in self._known else ", but overruled"
            )
        if self._is_added(member):
            said["added"] = self._addition(member)[0].upper() + self._addition(member)[1:]
        if not said:
            is_proposed = self._bounds_proposed[member.proposal] > 1
            said["unconfirmed"] = "Proposed by gdask, unconfirmed" if is_proposed else "Unconfirmed"
        return JoinMember(
            shelfmark=name[0],
            leaf=name[1],
            title=self._titles[name],
            held=self._held.get(name),
            basis=next(iter(said)),
            confirmed_by=people(confirming),
            sources=sources,
            statement=". ".join(said.values()) + ".",
        )

    def _is_added(self, member: Member) -> bool:
        """Whether it is there on one person's word, with no verdict that binds."""
        return (
            bool(member.listed and member.listed.added_by)
            and not self._judged[member.name]
            and self._join.parts.subset_size(member.name) == 1
        )

    def _addition(self, member: Member) -> str:
        assert member.listed
        return f"added by {member.listed.added_by}" + ", but not yet confirmed" * (member.number != NONE)

    def _sum(self, names: Iterable[LeafName]) -> str:
        return " + ".join(self._titles[name] for name in sorted(names, key=self._places.__getitem__))

    def _partners(self, name: LeafName) -> str:
        """The first of the others in a member's part, and a count of the rest."""
        part = self._parts[self._join.parts[name]]
        named = [each for each in part[: PARTNERS_NAMED + 1] if each != name][:PARTNERS_NAMED]
        rest = len(part) - 1 - len(named)
        return self._sum(named) + f" and {rest:,} more" * (rest > 0)

    def _pairs(self, verdicts: Iterable[Verdict]) -> str:
        return _listed([self._sum(each.pair) for each in verdicts])


def _by_name(items: Iterable[tuple[T, Iterable[LeafName]]]) -> dict[LeafName, list[T]]:
    """The items under each of their names, in order. Any other name gives an empty list."""
    found = defaultdict(list)
    for item, names in items:
        for name in names:
            found[name].append(item)
    return found


def _signed(verdicts: Sequence[Verdict]) -> str:
    return f"{_listed(people(verdicts), len(verdicts))} on {day(max(each.date for each in verdicts))}"


def _listed(texts: Iterable[str], most: int = SOURCES_NAMED) -> str:
    distinct = list(dict.fromkeys(texts))
    return " and ".join(distinct) if len(distinct) < 3 else some(distinct, most)
