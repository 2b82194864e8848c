"""Fits any leaves of a finished run on request, and assembles sheets. The store is only read."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gdask.errors import InputError
from gdask.evidence.edges.assembly import Link, assemble
from gdask.evidence.edges.contour import moved
from gdask.evidence.edges.judge import Judged, place
from gdask.evidence.edges.odds import USUAL_SHARE, probabilities
from gdask.evidence.edges.packing import unpack_edges
from gdask.evidence.edges.tables import Tabled
from gdask.evidence.fit import LIKELY
from gdask.matching.calibration import Calibration
from gdask.matching.fits import listed_score, with_known
from gdask.matching.leaf_edges import COLUMNS, leaf_photographs, packed_edges
from gdask.matching.ranking import Ranking
from gdask.results.fits import Fit, LeafName, Placement, fits_among
from gdask.results.reader import RunReader
from gdask.results.rows import FEW_LETTERS

__all__ = ["Fit", "LeafName", "Placement", "Sheet", "placements", "sheets"]

# Among more leaves than this, those with writing have only the fits that the run stored.
MOST_TRIED = 24


@dataclass(frozen=True, eq=False)
class Sheet:
    """Leaves that lie together."""

    # For each member, the 2 × 3 map from its photograph to the first member's, as in a Placement.
    transforms: dict[LeafName, np.ndarray]
    fits: list[Fit]  # those that hold it together, best first


@dataclass(frozen=True)
class _Piece:
    """A leaf's edge, and its number if it has writing."""

    tabled: Tabled
    number: int | None
    is_scant: bool  # it is blank, or has too little writing for its lines or its hand to be trusted
    is_whole: bool


def placements(reader: RunReader, a: LeafName, b: LeafName) -> list[Placement]:
    """The ways in which `b` may lie against `a`, best first. There may be none."""
    if len(pieces := _pieces(reader, [a, b])) < 2:
        return []
    found = _placements(reader, pieces[a], pieces[b])
    # The run has also asked whether third pieces bear its fit out.
    for fit in _stored(reader, pieces):
        stored, edges = fit.placement if fit.a == a else fit.placement.reversed(), pieces[b].tabled.edges
        outline, pitch = moved(edges.outline, edges.to_photograph), pieces[a].tabled.edges.unit
        found = [
            each for each in found if np.abs(moved(outline, each.transform - stored.transform)).mean() > pitch
        ]
        found = sorted([stored, *found], key=lambda each: -each.probability)
    return found


def sheets(reader: RunReader, leaves: Iterable[LeafName]) -> list[Sheet]:
    """Partition leaves into sheets by their likely fits. Sheets and members keep the order given."""
    names = list(dict.fromkeys(leaves))
    pieces = _pieces(reader, names)
    fits = _stored(reader, pieces)
    tried = {frozenset((fit.a, fit.b)) for fit in fits}
    for a, b in combinations((name for name, piece in pieces.items() if not piece.is_whole), 2):
        if {a, b} not in tried and (len(names) <= MOST_TRIED or pieces[a].is_scant or pieces[b].is_scant):
            fits += [Fit(a, b, best) for best in _placements(reader, pieces[a], pieces[b])[:1]]
    links = [_as_link(fit) for fit in fits if fit.placement.probability >= LIKELY]
    found = [
        Sheet(
            {name: matrix[:2] for name, matrix in sheet.transforms.items()}, list(map(_as_fit, sheet.links))
        )
        for sheet in assemble({name: piece.tabled.edges for name, piece in pieces.items()}, links)[0]
    ]
    found += [Sheet({name: np.eye(3)[:2]}, []) for name in names if name not in pieces]
    return sorted(found, key=lambda sheet: names.index(next(iter(sheet.transforms))))


def _as_link(fit: Fit) -> Link[LeafName]:
    placement = fit.placement
    return Link(
        fit.a, fit.b, placement.probability, placement.seam, np.vstack([placement.transform, (0, 0, 1)])
    )


def _as_fit(link: Link[LeafName]) -> Fit:
    return Fit(link.a, link.b, Placement(link.probability, link.seam, link.transform[:2]))


def _stored(reader: RunReader, pieces: dict[LeafName, _Piece]) -> list[Fit]:
    """The run's fits among these, but for its doubts about scant pieces, which a request tries harder."""
    return [
        fit
        for fit in fits_among(reader, pieces, least=0)
        if fit.placement.probability >= LIKELY or not (pieces[fit.a].is_scant or pieces[fit.b].is_scant)
    ]


def _placements(reader: RunReader, a: _Piece, b: _Piece) -> list[Placement]:
    # A run tries each pair in one order, and the answer must not depend on who asks.
    if (a.is_scant, a.number is None, a.number or 0) > (b.is_scant, b.number is None, b.number or 0):
        return [each.reversed() for each in _placements(reader, b, a)]
    odds = _join_odds(reader, a, b)
    share = reader.segment(reader.run.paths.fits).about["share"] if reader.run.paths.fits else USUAL_SHARE

    def likely(found: list[Judged]) -> list[Placement]:
        weights, of_all = np.reshape([(each.weight, each.of_all) for each in found], (-1, 2)).T
        chances = probabilities(weights, of_all, odds, share).tolist()
        return [
            Placement(chance, each.seam, each.transform[:2])
            for each, chance in zip(found, chances, strict=True)
        ]

    ways = [likely(place(a.tabled, b.tabled))]
    if b.is_scant and b.tabled.edges.is_written:
        ways.append(likely(place(a.tabled, Tabled(b.tabled.edges.as_blank()))))
    return max(ways, key=lambda found: found[0].probability if found else 0)


def _join_odds(reader: RunReader, a: _Piece, b: _Piece) -> float:
    """The log-odds of one manuscript by the first lists; even, where the hand has nothing to say."""
    if a.number is None or b.number is None or not reader.leaves:
        return 0
    paths, best = reader.run.paths, -np.inf
    for query, other in ((a.number, b.number), (b.number, a.number)):
        block, row = divmod(query, paths.block)
        segment = reader.segment((paths.before_fits or paths.compare)[block])
        own = Ranking(*(segment.read(name, row, row + 1) for name in ("leaves", "scores")))
        best = max(best, listed_score(own, other))
    best = Calibration(*reader.run.calibration).log_odds(np.array([best]))[0]
    # No list names a leaf of its own shelfmark.
    if a.is_scant or b.is_scant or reader.leaves.shelf[a.number] == reader.leaves.shelf[b.number]:
        best = max(best, 0)
    odds = with_known(np.array([[a.number, b.number]]), np.array([best]), reader.constraints)[0]
    return -np.inf if np.isnan(odds) else float(odds)


def _pieces(reader: RunReader, names: list[LeafName]) -> dict[LeafName, _Piece]:
    """Those of these leaves that have an edge."""
    images = reader.manifest.columns(*COLUMNS)
    images = reader.manifest.by_leaf(images[images["shelfmark"].isin([shelfmark for shelfmark, _ in names])])
    known = set(zip(images["shelfmark"], images["leaf"], strict=True))
    shown, pieces, leaves = leaf_photographs(images, reader.run.paths.prepare), {}, reader.leaves
    for name in names:
        if name not in known:
            raise InputError(f'The collection has no leaf "{name[1]}" of {name[0]}.')
        if name not in shown:
            continue
        packed = packed_edges(reader.location, [shown[name]])
        if edges := unpack_edges(packed["points"], packed["frames"][0], shown[name].pixels_per_mm):
            number = next(iter(leaves.of(*name)), None) if leaves else None
            is_scant = not leaves or number is None or bool(leaves.letters[number] < FEW_LETTERS)
            pieces[name] = _Piece(Tabled(edges), number, is_scant, shown[name].is_whole)
    return pieces
