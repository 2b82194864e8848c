"""Assembles sheets from the fits of pairs, surest first, refusing any that contradicts those before it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from scipy.spatial import KDTree

from gdask.evidence.edges.contour import as_points, moved
from gdask.evidence.edges.description import STEP, Edges
from gdask.evidence.fit import LIKELY
from gdask.imaging.rasters import depth

Name = TypeVar("Name", bound=Hashable)

# In line pitches. Errors add up from seam to seam, so two pieces may share a sliver this wide, and two
# chains of fits may lay a piece's seam this far apart.
SLIVER, DISAGREEMENT = 0.7, 0.8
# In line pitches: edges this near each other touch, and make a seam if they do so for this long.
NEAR, LEAST_SEAM = 0.8, 3


class Link(NamedTuple, Generic[Name]):
    """A fit of the piece b against the piece a."""

    a: Name
    b: Name
    probability: float
    seam: float
    transform: np.ndarray  # 3 × 3, from b's photograph to a's


@dataclass(eq=False)
class Assembly(Generic[Name]):
    """One sheet."""

    transforms: dict[Name, np.ndarray]  # from each member's photograph to the first member's
    links: list[Link[Name]] = field(default_factory=list)  # the likely fits among its members, surest first
    probability: float = 1  # that every link which brought a piece is right

    def between(self, a: Name, b: Name) -> np.ndarray:
        """The transform from b's photograph to a's."""
        return np.linalg.inv(self.transforms[a]) @ self.transforms[b]


def assemble(
    edges: Mapping[Name, Edges], links: Sequence[Link[Name]]
) -> tuple[list[Assembly[Name]], list[Link[Name]]]:
    """The sheets, in the order of `edges`, and the links that are in none of them.

    A link that a sheet contradicts comes back as unlikely. Members that touch by way of others gain a link.
    """
    sheet_of = {name: Assembly({name: np.eye(3)}) for name in edges}
    others = []
    for link in sorted(links, key=lambda link: -link.probability):
        if link.probability < LIKELY:
            others.append(link)
            continue
        ours, theirs = sheet_of[link.a], sheet_of[link.b]
        if _agrees(edges, ours, link) if ours is theirs else _merge(edges, ours, theirs, link):
            ours.links.append(link)
            sheet_of |= dict.fromkeys(ours.transforms, ours)
        else:
            rival = (
                min(each.probability for each in ours.links + theirs.links)
                if ours.links + theirs.links
                else 1
            )
            others.append(link._replace(probability=_beside(link.probability, rival)))
    members: dict[Assembly[Name], list[Name]] = {}
    for name, sheet in sheet_of.items():
        members.setdefault(sheet, []).append(name)
    doubted = {frozenset(link[:2]): link for link in others}
    for sheet, names in members.items():
        sheet.transforms = {name: sheet.between(names[0], name) for name in names}
        for link in list(_implied(edges, sheet)):
            found = doubted.pop(frozenset(link[:2]), None)
            # A pair's own placement is the more exact.
            is_found = found and _agrees(edges, sheet, found)
            sheet.links.append(found._replace(probability=link.probability) if found and is_found else link)
        sheet.links.sort(key=lambda link: -link.probability)
    return list(members), list(doubted.values())


def _beside(probability: float, rival: float) -> float:
    """What is left of a probability if it cannot hold together with a higher one."""
    return probability * (1 - rival) / max(1 - probability * rival, 1e-9) * (1 - 1e-6)


def _merge(
    edges: Mapping[Name, Edges], ours: Assembly[Name], theirs: Assembly[Name], link: Link[Name]
) -> bool:
    """Add the other sheet to ours, unless pieces would overlap."""
    onto = ours.transforms[link.a] @ link.transform @ np.linalg.inv(theirs.transforms[link.b])
    added = {name: onto @ matrix for name, matrix in theirs.transforms.items()}
    for a, b in product(ours.transforms, added):
        if (a, b) != link[:2] and overlap(edges[a], edges[b], np.linalg.inv(ours.transforms[a]) @ added[b]):
            return False
    ours.transforms |= added
    ours.links += theirs.links
    ours.probability *= theirs.probability * link.probability
    return True


def _agrees(edges: Mapping[Name, Edges], sheet: Assembly[Name], link: Link[Name]) -> bool:
    a, b = edges[link.a], edges[link.b]
    by_link, by_sheet = (_laid(a, b, each) for each in (link.transform, sheet.between(link.a, link.b)))
    apart = np.abs(by_link - by_sheet)[_touching(a, by_link)]
    return bool(len(apart) and apart.mean() < DISAGREEMENT)


def _implied(edges: Mapping[Name, Edges], sheet: Assembly[Name]) -> Iterator[Link[Name]]:
    linked = {frozenset(link[:2]) for link in sheet.links}
    for a, b in combinations(sheet.transforms, 2):
        if frozenset((a, b)) not in linked and sheet.probability >= LIKELY:
            transform = sheet.between(a, b)
            seam = STEP * np.count_nonzero(_touching(edges[a], _laid(edges[a], edges[b], transform)))
            if seam >= LEAST_SEAM:
                yield Link(a, b, sheet.probability, seam, transform)


def _laid(a: Edges, b: Edges, transform: np.ndarray) -> np.ndarray:
    """The outline of b beside that of a."""
    return moved(b.outline, np.linalg.inv(a.to_photograph) @ transform @ b.to_photograph)


def _touching(a: Edges, outline: np.ndarray) -> np.ndarray:
    return KDTree(as_points(a.outline)).query(as_points(outline), distance_upper_bound=NEAR)[0] < NEAR


def overlap(a: Edges, b: Edges, transform: np.ndarray) -> bool:
    """Whether two pieces share more than a sliver, when b's photograph is laid on a's by this transform."""
    ours, theirs = (as_points(each) / STEP for each in (a.outline, _laid(a, b, transform)))
    corner = np.maximum(ours.min(axis=0), theirs.min(axis=0))
    size = (np.minimum(ours.max(axis=0), theirs.max(axis=0)) - corner).astype(int)
    if size.min() < 1:
        return False
    first, second = (
        cv2.fillPoly(np.zeros(size[::-1], np.uint8), [(each - corner).round().astype(np.int32)], (1,))
        for each in (ours, theirs)
    )
    return bool((2 * depth(np.logical_and(first, second)).max() - 1) * STEP > SLIVER)
