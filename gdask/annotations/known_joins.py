"""Merges relations into the known joins of one collection, and refuses those that contradict one another.

Joins are merged through any shelfmark that they share, even one that the collection lacks, with two
exceptions. A shelfmark stated with different leaves holds different manuscripts. And a folder that is
named beside its own item says only where the item is kept.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.relations import LeafName, PairName, Relation, RelationList
from gdask.annotations.spellings import respelled, spellings
from gdask.catalogue.names.prefixes import likely_aliases
from gdask.catalogue.names.shelfmarks import in_natural_order, lookup_key, natural_key
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.wording import counted, some

# How many missing shelfmarks, merges and prefixes a note names.
LISTED = 50
# Real joins reach 64 leaves. One of thousands is a column misread, and its pairs would fill the memory.
MAX_JOIN = 2_000

_ITEM = re.compile(r"(.*[^\s.,/])[\s.,/]+(?:fol\.?\s*)?\d+[a-z]?")
_PREFIX = re.compile(r"[^\s\d]*")


@dataclass(frozen=True)
class KnownJoins:
    """The leaves that are known to join, and the pairs known not to. As catalogued, and in natural order.

    A leaf is "" where only its shelfmark was stated. No two joins share a member, but for a folder.
    """

    joins: tuple[tuple[LeafName, ...], ...] = ()
    apart: tuple[PairName, ...] = ()
    notes: tuple[str, ...] = ()
    same_scribe: tuple[PairName, ...] = ()  # one scribe, but two manuscripts

    def by_shelfmark(self) -> list[tuple[str, ...]]:
        """The distinct joins of two or more shelfmarks, without their leaves."""
        joins = (tuple(dict.fromkeys(shelfmark for shelfmark, _ in join)) for join in self.joins)
        return [join for join in dict.fromkeys(joins) if len(join) > 1]


def resolve(stated: RelationList, shelfmarks: Sequence[str], settings: CollectionSettings) -> KnownJoins:
    """The known joins among these shelfmarks, with notes on what was found, merged and left out."""
    held = set(shelfmarks)
    spelled, ambiguous = spellings(stated.relations, held, settings)
    relations = respelled(stated.relations, spelled)
    joined, parted, by_one_scribe = (
        [each for each in relations if each.kind == kind] for kind in ("same manuscript", "no", "same scribe")
    )

    folders = {folder for relation in joined for folder in folders_in(relation)}
    groups = _merge(joined, folders)
    _refuse_contradictions(groups, parted)

    joins = set()
    for group in groups:
        members = _members(group, held)
        if len(members) > MAX_JOIN:
            raise InputError(
                f"{group[0].source}, row {group[0].row}: a join of {len(members):,} shelfmarks is past the "
                f"limit of {MAX_JOIN:,}: {some([shelfmark for shelfmark, _ in members])}."
            )
        if len(members) > 1:
            joins.add(members)
    apart, same_scribe = (sorted(_apart(each, joins, held), key=_order) for each in (parted, by_one_scribe))

    notes = _coverage(stated, set(spelled.values()), held, len(joins), len(apart))
    if same_scribe:
        notes.append(f"By one scribe, but of two manuscripts: {counted(len(same_scribe), 'pair')}.")
    if ambiguous:
        notes.append(f"Left out as ambiguous: {some(ambiguous, LISTED)}.")
    notes += _merges(groups, folders)
    return KnownJoins(tuple(sorted(joins, key=_order)), tuple(apart), tuple(notes), tuple(same_scribe))


def _order(names: Iterable[LeafName]) -> list[tuple[str, str]]:
    return [(natural_key(text), text) for name in names for text in name]


def folders_in(relation: Relation) -> set[str]:
    """Members that a further number makes into another member. 83a is no item of 83, nor 3–4 of 3."""
    names = {name for name, _ in relation.leaves}
    above = {lookup_key(found[1]) for name in names if (found := _ITEM.fullmatch(name))}
    return {name for name in names if lookup_key(name) in above} if above else set()


def _merge(relations: list[Relation], folders: set[str]) -> list[list[Relation]]:
    """Group the relations that share a member.

    A shelfmark without a leaf stands for its stated leaf, if only one is ever stated.
    """
    stated = defaultdict(set)
    for name, leaf in (member for relation in relations for member in relation.leaves if member[1]):
        stated[name].add(leaf)
    sets = DisjointSet(range(len(relations)))
    first: dict[Hashable, int] = {}
    for number, relation in enumerate(relations):
        links: list[Hashable] = [frozenset(relation.leaves)]
        links += [
            (name, leaf if len(stated[name]) > 1 else "")
            for name, leaf in relation.leaves
            if name not in folders
        ]
        for link in links:
            sets.merge(number, first.setdefault(link, number))
    return [[relations[number] for number in sorted(subset)] for subset in sets.subsets()]


def _members(relations: Iterable[Relation], held: set[str] | None = None) -> tuple[LeafName, ...]:
    """Every leaf that is stated, and the shelfmarks for which none is, in natural order."""
    names = {name for relation in relations for name in relation.leaves if held is None or name[0] in held}
    names -= {(shelfmark, "") for shelfmark, leaf in names if leaf}
    return tuple(sorted(names, key=lambda name: _order([name])))


def _refuse_contradictions(groups: list[list[Relation]], parted: list[Relation]) -> None:
    """Raise for a "no" within a join. Other leaves of two joined shelfmarks may well be no join."""
    homes = defaultdict(set)
    for number, group in enumerate(groups):
        for name, leaf in (member for relation in group for member in relation.leaves):
            homes[name].add((number, leaf))
    for relation in parted:
        inside = [
            (name, {number for number, its in homes[name] if not leaf or not its or its == leaf})
            for name, leaf in relation.leaves
        ]
        for (a, around_a), (b, around_b) in combinations(inside, 2):
            if a != b and (both := around_a & around_b):
                group = groups[min(both)]
                shelfmarks = list(dict.fromkeys(shelfmark for shelfmark, _ in _members(group)))
                rows = [
                    f"{each.row}" + f" of {each.source}" * (each.source != relation.source) for each in group
                ]
                raise InputError(
                    f"{relation.source}, row {relation.row}: {a} and {b} are marked as no join, "
                    f"but are joined by {'rows' if len(group) > 1 else 'row'} "
                    f"{some(rows, LISTED)} "
                    f"({' + '.join(shelfmarks[:LISTED])}). Correct one of them."
                )


def _apart(parted: list[Relation], joins: set[tuple[LeafName, ...]], held: set[str]) -> set[PairName]:
    """The pairs that these relations part, but for those that a join holds together."""
    homes = defaultdict(set)
    for number, join in enumerate(joins):
        for name in join:
            homes[name].add(number)
    pairs = (pair for relation in parted for pair in combinations(_members([relation], held), 2))
    return {(a, b) for a, b in pairs if not homes[a] & homes[b]}


def _coverage(given: RelationList, named: set[str], held: set[str], joins: int, apart: int) -> list[str]:
    prefixes = {name: _PREFIX.match(name)[0] or "(numbers)" for name in sorted(named)}  # type: ignore[index]
    stated, found = Counter(prefixes.values()), Counter(prefixes[name] for name in named & held)
    summary = (
        f"{given.file}: the collection has {len(named & held):,} of its "
        f"{counted(len(named), 'shelfmark')}, which make {counted(joins, 'known join')}"
    )
    notes = [summary + (f" and {counted(apart, 'pair')} marked as no join." if apart else ".")]
    if named:
        shares = [f"{prefix} {found[prefix]:,} of {count:,}" for prefix, count in stated.most_common()]
        notes.append(f"By prefix: {some(shares, LISTED)}.")
    if missing := in_natural_order(named - held):
        notes.append(f"Not in the collection: {some(missing, LISTED)}.")
        notes += [
            f'{counted(count, "shelfmark")} would be found, such as {example}, with "{old}" = "{new}" '
            "in collection.aliases."
            for old, new, count, example in likely_aliases(missing, held - named)[:LISTED]
        ]
    if given.undecided:
        notes.append(f"Neither joined nor parted by their verdict: {counted(given.undecided, 'pair')}.")
    if rows := given.lone_rows:
        notes.append(f"Left out {counted(len(rows), 'row')} naming fewer than two shelfmarks: {some(rows)}.")
    return notes


def _merges(groups: list[list[Relation]], folders: set[str]) -> list[str]:
    merged = []
    for group in groups:
        distinct = {frozenset(relation.leaves) for relation in group}
        if len(distinct) > 1:
            counts = Counter(name for members in distinct for name, _ in members if name not in folders)
            shared = in_natural_order([name for name, count in counts.items() if count > 1])
            merged.append(f"{len(distinct)} through {shared[0]}" + (" and others" if shared[1:] else ""))
    notes = (
        [f"Joins that share a shelfmark were merged into {len(merged):,}: {some(merged, LISTED)}."]
        if merged
        else []
    )
    if folders:
        listed = some(in_natural_order(folders), LISTED)
        notes.append(f"Nothing was merged through a folder named beside its own item: {listed}.")
    return notes
