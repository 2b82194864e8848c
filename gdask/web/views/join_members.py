"""Says on whose word each member is in a join, for its page, spreadsheets, citation, manifest and report."""

from collections.abc import Iterable, Sequence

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

    def members(self) -> list[JoinMember]:
        """The members in order, each with its basis."""
        return list(map(self._described, self._join.members))

    def grounds(self) -> list[str]:
        """A clause for each known or confirmed part, each member on one person's word, and each objection."""
        join, clauses = self._join, []
        for part in filter(lambda part: len(part) > 1, join.parts.subsets()):
            verdicts = [each for each in join.confirming if each.pair[0] in part]
            sources = [each.cited for each in join.known if each.leaves[0] in part]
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
        if overruled := {each.cited for each in join.stated if each not in join.known}:
            clauses.append(f"against {_listed(sorted(overruled))}")
        return clauses

    def _described(self, member: Member) -> JoinMember:
        join, name = self._join, member.name
        confirming, parting = (
            [each for each in some if name in each.pair] for some in (join.confirming, join.parting)
        )
        disputed = [each for each in join.verdicts if each.disputed and name in each.pair]
        sources = list(dict.fromkeys(each.cited for each in join.stated if name in each.leaves))
        is_known = any(name in each.leaves for each in join.known)
        partners = join.parts.subset(name) - {name}
        but = f", with {self._sum(partners)}" if partners and not join.is_whole(join.parts) else ""
        said: dict[Basis, str] = {}
        if disputed:
            said["disputed"] = f"Disputed among {_listed(people(disputed))}"
        if parting:
            others = self._sum({other for each in parting for other in each.pair} - {name})
            said["rejected"] = f"Judged by {_listed(people(parting))} not to join {others}"
        if confirming:
            said["confirmed"] = f"Confirmed by {_listed(people(confirming))}{but}"
        if sources:
            said["known"] = f"Known from {_listed(sources)}" + (but if is_known else ", but overruled")
        if self._is_added(member):
            said["added"] = self._addition(member)[0].upper() + self._addition(member)[1:]
        if not said:
            mates = (each for each in join.written if each.proposal == member.proposal != NONE)
            is_proposed = any(each.bound != member.bound for each in mates)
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
        is_judged = any(member.name in each.pair for each in self._join.verdicts)
        return (
            bool(member.listed and member.listed.added_by)
            and not is_judged
            and self._join.parts.subset_size(member.name) == 1
        )

    def _addition(self, member: Member) -> str:
        assert member.listed
        return f"added by {member.listed.added_by}" + ", but not yet confirmed" * (member.number != NONE)

    def _sum(self, names: set[LeafName]) -> str:
        return " + ".join(title for name, title in self._titles.items() if name in names)

    def _pairs(self, verdicts: Iterable[Verdict]) -> str:
        return _listed([self._sum(set(each.pair)) for each in verdicts])


def _signed(verdicts: Sequence[Verdict]) -> str:
    return f"{_listed(people(verdicts), len(verdicts))} on {day(max(each.date for each in verdicts))}"


def _listed(texts: Iterable[str], most: int = SOURCES_NAMED) -> str:
    distinct = list(dict.fromkeys(texts))
    return " and ".join(distinct) if len(distinct) < 3 else some(distinct, most)
