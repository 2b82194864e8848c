"""Reads the leaf and side of each of a manifest's canvases from their labels, taken together."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gdask.catalogue.names.sides import counts_leaves, leaf_and_side, side_of

_FOL = r"(?:(?:ff?|fols?|folios?|bl|c)[. ]*|דף )?"
_NUMBER = r"\d+(?:[ _-]?\(?(?:bis|ter|quater)\)?|\*+|[a-qs-uw-z]??)"
_HEBREW_SIDE = r"ע(?:[\"״]|מוד )[אב]"
# "MS. 1407 fol. 1v 29:44": a manifest that reunites a book names each part's own shelfmark first.
_FOLIO = re.compile(
    rf"(?P<before>.*?)(?<![\w.]){_FOL}\[?0*(?P<leaf>{_NUMBER})\]?[. _-]*"
    rf"(?P<side>recto|verso|[rv][o°º]?)(?!\w)(?P<after>.*)",
    re.I,
)
# "Front" may as well be a cover's, so it is a side only behind a number.
_FRONT = r"(?:(?<=\d )|(?<=\d, ))(?:front|back)$"
_WORD = re.compile(
    rf"(?P<before>.*?)\b(?P<side>recto|verso|רקטו|ורסו|{_HEBREW_SIDE}|{_FRONT})\b(?P<after>.*)", re.I
)
_ROMAN = re.compile(rf"{_FOL}(?P<leaf>[ivxlc]+)[. ]+(?P<side>[rv])", re.I)
_LETTERED = re.compile(
    rf"(?P<before>.*?)(?<![\w.]){_FOL}0*(?P<leaf>\d+(?: ?\(?bis\)?)?)"
    r"[. ]?(?P<letter>[a-zאבג])(?P<after>\W*\(.*)?\.?",
    re.I,
)
# What follows a side in "1v-2r", "1r/v", "recto and verso" or "76b–77a".
_OTHER_SIDE = re.compile(rf"\b(?:recto|verso)\b|\d ?[rv]\b|^\W*(?:[-–/+&]|and) ?[rv]\b|{_HEBREW_SIDE}", re.I)
_PUNCTUATION = " ,.:;-–([])"


class Place(NamedTuple):
    """Where a canvas belongs. A label without a side is its own leaf."""

    leaf: str
    side: str = ""
    remark: str = ""  # what follows the side


def places(labels: Sequence[Sequence[str]]) -> list[Place]:
    """The leaf and side of each canvas, given its label in each language, the best first.

    A canvas's position never gives it a side. It only says which recto and verso of one name belong together.
    """
    found = [next(filter(None, map(_place, each)), None) for each in labels]
    # Where other leaves have r and v, 76a and 76b are two inserted ones.
    if not any(found):
        found = _lettered(labels)
    _tell_apart(found)
    firsts = [each[0] if each else "" for each in labels]
    uses = Counter(firsts)
    return [
        place or Place(label if uses[label] == 1 and any(map(str.isalnum, label)) else f"canvas {number}")
        for number, (place, label) in enumerate(zip(found, firsts, strict=True), 1)
    ]


def _place(label: str) -> Place | None:
    """What one label says by itself. None if it names no side, or two, as an opening's does."""
    bare = label.strip("[]() ")
    if bare.casefold() not in ("a", "b") and (side := side_of(bare)):
        return Place("", side)
    if both := leaf_and_side(bare):
        return Place(*both)
    if found := _ROMAN.fullmatch(bare):
        return Place(found["leaf"], side_of(found["side"]) or "")
    found = _FOLIO.match(bare) or _WORD.match(bare)
    if not found or _OTHER_SIDE.search(found["after"]) or _OTHER_SIDE.search(found["before"]):
        return None
    side = side_of(found["side"].replace("מוד ", "״").replace("º", "°")) or ""
    return Place(_leaf(found), side, found["after"].strip(_PUNCTUATION))


def _leaf(found: re.Match[str]) -> str:
    before, number = found["before"].strip(" ,:;-–(["), found.groupdict().get("leaf", "")
    return f"{before} fol. {number}" if before and number else before or number


def _lettered(labels: Sequence[Sequence[str]]) -> list[Place | None]:
    """Takes a and b for sides, if some leaf has both and none has a c."""
    found = [
        next(filter(None, (_LETTERED.fullmatch(text.strip("[] ")) for text in each)), None) for each in labels
    ]
    found = [each if each and not re.search(r"\d[abאב]\W*$", each["before"]) else None for each in found]
    sides = defaultdict(set)
    for each in filter(None, found):
        sides[_leaf(each)].add(side_of(each["letter"]))
    if any(None in each for each in sides.values()) or not any(len(each) == 2 for each in sides.values()):
        return [None] * len(labels)
    return [
        Place(_leaf(each), side_of(each["letter"]) or "", (each["after"] or "").strip(_PUNCTUATION))
        if each
        else None
        for each in found
    ]


def _tell_apart(found: list[Place | None]) -> None:
    """Parts leaves of one name by their remarks, or else their order. Failing both, none has a side."""
    rows: dict[str, dict[int, Place]] = defaultdict(dict)
    for row, place in enumerate(found):
        if place:
            rows[place.leaf][row] = place
    for leaf, group in rows.items():
        if len({place.side for place in group.values()}) == len(group):
            continue
        if len({(place.side, place.remark) for place in group.values()}) == len(group):
            # "1r (part 2)" is another leaf, and "1r (ultraviolet)" another photograph.
            for row, place in group.items():
                if counts_leaves(place.remark):
                    found[row] = place._replace(leaf=f"{leaf} ({place.remark})" if leaf else place.remark)
            continue
        order = list(group)
        pairs = list(zip(order[::2], order[1::2], strict=False))
        is_paired = all(b == a + 1 and (group[a].side, group[b].side) == ("recto", "verso") for a, b in pairs)
        for position, row in enumerate(order):
            number = position // 2 + 1
            name = (f"{leaf} ({number})" if number > 1 else leaf) if leaf else _free(number, rows)
            found[row] = group[row]._replace(leaf=name) if is_paired else None


def _free(number: int, taken: dict[str, dict[int, Place]]) -> str:
    """The name of an unnumbered leaf."""
    return str(number) if len(taken) == 1 else f"unnumbered {number}"
