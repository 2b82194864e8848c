"""Suggests aliases, where a list and a collection begin the same shelfmarks differently."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from gdask.catalogue.names.shelfmarks import lookup_key

# Of two prefixes, from 0 to 100: AIN is like AIU, and ENA is not like T-S.
LEAST_LIKENESS = 60
_WORD_ENDS = re.compile(r"(?<=[^\W\d_])[\W_]*?[\s_.,:]+(?=\w)|(?<=[^\W\d_])(?=\d)")


class Alias(NamedTuple):
    """A start of shelfmarks, what to write in its place, and what that would find."""

    old: str
    new: str
    found: int
    example: str


def likely_aliases(missing: Collection[str], held: Collection[str]) -> list[Alias]:
    """Aliases that would each find many `missing` shelfmarks among the `held` ones, the best first.

    Numbers alone agree by chance, so an alias must drop a prefix or replace it by a similar one, and explain
    most of the shelfmarks that have the rarer of the two.
    """
    theirs, uses = defaultdict(list), Counter[tuple[bool, str]]()
    for shelfmark in missing:
        for prefix, rest in _splits(shelfmark):
            theirs[rest].append((prefix, shelfmark))
            uses[False, prefix] += 1
    found = defaultdict(set)
    for shelfmark in held:
        for own, rest in _splits(shelfmark):
            uses[True, own] += 1
            for prefix, stated in theirs.get(rest, ()):
                if _may_mean_the_same(prefix, own):
                    found[prefix, own].add(stated)
    aliases, explained = [], set[str]()
    # Of aliases that find the same, the one with the most words changes the fewest other shelfmarks.
    for (prefix, own), names in sorted(
        found.items(), key=lambda each: (-len(each[1]), -len(each[0][1]), each[0])
    ):
        if 2 * len(names) >= min(uses[False, prefix], uses[True, own]) and not names <= explained:
            explained |= names
            aliases.append(Alias(prefix or own, own if prefix else "", len(names), min(names)))
    return aliases


def _splits(shelfmark: str) -> Iterator[tuple[str, str]]:
    """Each prefix of whole words before the first number, with the key of the rest."""
    yield "", lookup_key(shelfmark)
    for gap in _WORD_ENDS.finditer(shelfmark):
        if any(map(str.isdigit, prefix := shelfmark[: gap.start()])):
            return
        yield prefix, lookup_key(shelfmark[gap.end() :])


def _may_mean_the_same(prefix: str, own: str) -> bool:
    a, b = lookup_key(prefix), lookup_key(own)
    if not a or not b:
        return a != b
    # "T-S NS 12.1" is no "T-S 12.1", though "Vienna H 12" may be "H 12".
    if a.startswith(b) or b.startswith(a):
        return False
    return (
        a.endswith(b)
        or b.endswith(a)
        or (a[0] == b[0] and fuzz.ratio(a, b) >= LEAST_LIKENESS and len(prefix.split()) == 1)
    )
