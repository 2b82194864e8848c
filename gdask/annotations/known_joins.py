"""Known joins: what a list states, found in a collection and merged.

Joins are merged through any shelfmark that they share, even one that the collection lacks, with two
exceptions. A shelfmark stated with different leaves holds different manuscripts. And a folder that is
named beside its own item says only where the item is kept.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.join_tables import Statement, Statements
from gdask.catalogue.names.shelfmarks import (
    ShelfmarkIndex,
    aliasing,
    in_natural_order,
    lookup_key,
    natural_key,
)
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.wording import counted, some

# How many missing shelfmarks, merges and prefixes a note names.
LISTED = 50
# Real joins reach 64 leaves. One of thousands is a column misread, and its pairs would fill the memory.
MAX_JOIN = 2_000

Pair = tuple[str, str]
_ITEM = re.compile(r"(.*[^\s.,/])[\s.,/]+(?:fol\.?\s*)?\d+[a-z]?")
_PREFIX = re.compile(r"[^\s\d]*")


@dataclass(frozen=True)
class KnownJoins:
    """Shelfmarks as catalogued, in natural order throughout.

    Joins are disjoint, but for a folder, and for a shelfmark whose different leaves were stated.
    """

    joins: tuple[tuple[str, ...], ...] = ()
    apart: tuple[Pair, ...] = ()
    notes: tuple[str, ...] = ()
    # For pairs of `joins` or `apart`, under both orders of the pair: their leaves, "" where not stated.
    leaves: Mapping[Pair, Pair] = field(default_factory=dict)
    # Every stated shelfmark that the collection lacks; the notes name only the first.
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Claim:
    """A statement in the collection's spelling. A member is a shelfmark and its leaf, or ""."""

    members: tuple[Pair, ...]
    row: int


def resolve(statements: Statements, shelfmarks: Sequence[str], settings: CollectionSettings) -> KnownJoins:
    held = set(shelfmarks)
    spelled, ambiguous = _spellings(statements, held, aliasing(settings.aliases))
    joined = [_claim(each, spelled) for each in statements.statements if each.joined]
    parted = [_claim(each, spelled) for each in statements.statements if not each.joined]

    folders = {folder for claim in joined for folder in _folders(claim)}
    groups = _merge(joined, folders)
    _refuse_contradictions(groups, parted, statements.file)

    joins = set()
    leaves: dict[Pair, Pair] = {}
    for group in groups:
        members = _members(group, held)
        if len(members) > MAX_JOIN:
            raise InputError(
                f"{statements.file}, row {group[0].row}: a join of {len(members):,} shelfmarks is past the "
                f"limit of {MAX_JOIN:,}: {some(list(members))}."
            )
        if len(members) > 1:
            joins.add(tuple(members))
            leaves |= _stated_leaves(members)
    apart = _apart(parted, joins, held, leaves)

    notes = _coverage(statements, set(spelled.values()), held, len(joins), len(apart))
    if ambiguous:
        notes.append(f"Left out as ambiguous: {some(ambiguous, LISTED)}.")
    notes += _merges(groups, folders)
    return KnownJoins(
        tuple(sorted(joins, key=_order)),
        tuple(sorted(apart, key=_order)),
        tuple(notes),
        leaves,
        tuple(in_natural_order(set(spelled.values()) - held)),
    )


def _order(shelfmarks: Sequence[str]) -> list[Pair]:
    return [(natural_key(shelfmark), shelfmark) for shelfmark in shelfmarks]


def _spellings(
    statements: Statements, held: set[str], alias: Callable[[str], str]
) -> tuple[dict[str, str], list[str]]:
    """Each stated shelfmark as catalogued. Those that are not get one spelling, so that they still merge."""
    index = ShelfmarkIndex(list(held))
    aliased = {new: old for old in sorted(held) if (new := alias(old)) != old}
    aliased_index = ShelfmarkIndex(list(aliased))
    spelled, ambiguous = {}, []
    missing: dict[str, str] = {}
    for typed in sorted({name for each in statements.statements for name in each.shelfmarks}):
        choices = [typed] if typed in held else index.choices(typed) or index.choices(alias(typed))
        choices = choices or [aliased[new] for new in aliased_index.choices(alias(typed))]
        if len(choices) > 1:
            ambiguous.append(f'"{typed}" ({" or ".join(choices)})')
        spelled[typed] = (
            choices[0] if len(choices) == 1 else missing.setdefault(lookup_key(alias(typed)), typed)
        )
    return spelled, ambiguous


def _claim(statement: Statement, spelled: dict[str, str]) -> _Claim:
    leaves = statement.leaves or ("",) * len(statement.shelfmarks)
    members = ((spelled[name], leaf) for name, leaf in zip(statement.shelfmarks, leaves, strict=True))
    return _Claim(tuple(dict.fromkeys(members)), statement.row)


def _folders(claim: _Claim) -> set[str]:
    """Members that a further number makes into another member. 83a is no item of 83, nor 3–4 of 3."""
    names = {name for name, _ in claim.members}
    above = {lookup_key(found[1]) for name in names if (found := _ITEM.fullmatch(name))}
    return {name for name in names if lookup_key(name) in above} if above else set()


def _merge(claims: list[_Claim], folders: set[str]) -> list[list[_Claim]]:
    """A member without a leaf stands for the shelfmark's stated leaf, if only one is ever stated."""
    stated = defaultdict(set)
    for name, leaf in (member for claim in claims for member in claim.members if member[1]):
        stated[name].add(leaf)
    sets = DisjointSet(range(len(claims)))
    first: dict[Hashable, int] = {}
    for number, claim in enumerate(claims):
        links: list[Hashable] = [frozenset(claim.members)]
        links += [
            (name, leaf if len(stated[name]) > 1 else "")
            for name, leaf in claim.members
            if name not in folders
        ]
        for link in links:
            sets.merge(number, first.setdefault(link, number))
    return [[claims[number] for number in sorted(subset)] for subset in sets.subsets()]


def _members(claims: Iterable[_Claim], held: set[str] | None = None) -> dict[str, str]:
    """Each shelfmark, in natural order, with the first leaf stated for it."""
    leaves: dict[str, str] = {}
    for name, leaf in (member for claim in claims for member in claim.members):
        if held is None or name in held:
            leaves[name] = leaves.get(name) or leaf
    return {name: leaves[name] for name in in_natural_order(list(leaves))}


def _stated_leaves(members: dict[str, str]) -> dict[Pair, Pair]:
    pairs = permutations(members, 2) if any(members.values()) else ()
    return {(a, b): (members[a], members[b]) for a, b in pairs if members[a] or members[b]}


def _refuse_contradictions(groups: list[list[_Claim]], parted: list[_Claim], file: str) -> None:
    """Other leaves of two joined shelfmarks may well be no join."""
    homes = defaultdict(set)
    for number, group in enumerate(groups):
        for name, leaf in (member for claim in group for member in claim.members):
            homes[name].add((number, leaf))
    for claim in parted:
        inside = [
            (name, {number for number, its in homes[name] if not leaf or not its or its == leaf})
            for name, leaf in claim.members
        ]
        for (a, around_a), (b, around_b) in combinations(inside, 2):
            if a != b and (both := around_a & around_b):
                group = groups[min(both)]
                raise InputError(
                    f"{file}, row {claim.row}: {a} and {b} are marked as no join, but are joined by "
                    f"{'rows' if len(group) > 1 else 'row'} {some([each.row for each in group], LISTED)} "
                    f"({' + '.join(list(_members(group))[:LISTED])}). Correct one of them."
                )


def _apart(
    parted: list[_Claim], joins: set[tuple[str, ...]], held: set[str], leaves: dict[Pair, Pair]
) -> set[Pair]:
    """Pairs marked as no join, but for those that other leaves of theirs do join. Adds to `leaves`."""
    homes = defaultdict(set)
    for number, join in enumerate(joins):
        for name in join:
            homes[name].add(number)
    apart = set()
    for claim in parted:
        members = _members([claim], held)
        for a, b in combinations(members, 2):
            if not homes[a] & homes[b]:
                apart.add((a, b))
                leaves |= _stated_leaves({a: members[a], b: members[b]})
    return apart


def _coverage(statements: Statements, named: set[str], held: set[str], joins: int, apart: int) -> list[str]:
    prefixes = {name: _PREFIX.match(name)[0] or "(numbers)" for name in sorted(named)}  # type: ignore[index]
    stated, found = Counter(prefixes.values()), Counter(prefixes[name] for name in named & held)
    summary = (
        f"{statements.file}: the collection has {len(named & held):,} of its "
        f"{counted(len(named), 'shelfmark')}, which make {counted(joins, 'known join')}"
    )
    notes = [summary + (f" and {counted(apart, 'pair')} marked as no join." if apart else ".")]
    if named:
        shares = [f"{prefix} {found[prefix]:,} of {count:,}" for prefix, count in stated.most_common()]
        notes.append(f"By prefix: {some(shares, LISTED)}.")
    if missing := in_natural_order(named - held):
        notes.append(f"Not in the collection: {some(missing, LISTED)}.")
    if statements.undecided:
        notes.append(f"Neither joined nor parted by their verdict: {counted(statements.undecided, 'pair')}.")
    if rows := statements.lone_rows:
        notes.append(f"Left out {counted(len(rows), 'row')} naming fewer than two shelfmarks: {some(rows)}.")
    return notes


def _merges(groups: list[list[_Claim]], folders: set[str]) -> list[str]:
    merged = []
    for group in groups:
        distinct = {frozenset(claim.members) for claim in group}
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
