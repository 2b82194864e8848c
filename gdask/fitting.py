"""Fits any leaves of a finished run on request, and assembles sheets. The store is only read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gdask.errors import InputError
from gdask.evidence.edges.assembly import Link, Shape, assemble
from gdask.evidence.edges.contour import moved
from gdask.evidence.edges.judge import place, probabilities
from gdask.evidence.edges.tables import Tabled
from gdask.matching.leaf_edges import COLUMNS, leaf_edges, leaf_photographs
from gdask.results.fits import LIKELY, Fit, LeafName, Placement
from gdask.results.reader import RunReader

__all__ = ["Fit", "LeafName", "Placement", "Sheet", "placements", "sheets"]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Leaves that lie together."""

    # For each member, the 2 × 3 map from its photograph to the first member's, as in a Placement.
    transforms: dict[LeafName, np.ndarray]
    fits: list[Fit]  # those that hold it together, best first


def placements(reader: RunReader, a: LeafName, b: LeafName) -> list[Placement]:
    """The ways in which `b` may lie against `a`, best first. There may be none."""
    edges = _edges(reader, [a, b])
    return _placements(edges[a], edges[b]) if len(edges) == 2 else []


def sheets(reader: RunReader, leaves: Iterable[LeafName]) -> list[Sheet]:
    """Partition leaves into sheets by their likely fits. Sheets and members keep the order given."""
    names = list(dict.fromkeys(leaves))
    edges = _edges(reader, names)
    fits = [
        Fit(a, b, each) for a, b in combinations(edges, 2) for each in _placements(edges[a], edges[b])[:1]
    ]
    fits = sorted(
        (fit for fit in fits if fit.placement.probability >= LIKELY),
        key=lambda fit: -fit.placement.probability,
    )
    shapes = {name: Shape(np.zeros(0), 1) for name in names}
    for name, each in edges.items():
        frame = each.edges.to_photograph
        shapes[name] = Shape(moved(each.edges.outline, frame), float(np.hypot(*frame[:2, 0])))
    laid, held = assemble(
        shapes, [Link(fit.a, fit.b, np.vstack([fit.placement.transform, (0, 0, 1)])) for fit in fits]
    )
    return [
        Sheet(
            {name: matrix[:2] for name, matrix in sheet.items()},
            [fit for fit, holds in zip(fits, held, strict=True) if holds and fit.a in sheet],
        )
        for sheet in laid
    ]


def _placements(a: Tabled, b: Tabled) -> list[Placement]:
    found = place(a, b)
    return [
        Placement(float(probability), each.seam, each.transform[:2])
        for each, probability in zip(found, probabilities(found, 0), strict=True)
    ]


def _edges(reader: RunReader, names: list[LeafName]) -> dict[LeafName, Tabled]:
    """The edges of those leaves that have any."""
    images = reader.manifest.columns(*COLUMNS)
    images = reader.manifest.by_leaf(images[images["shelfmark"].isin([shelfmark for shelfmark, _ in names])])
    known = set(zip(images["shelfmark"], images["leaf"], strict=True))
    photographs, edges = leaf_photographs(images, reader.run.paths.prepare), {}
    for name in names:
        if name not in known:
            raise InputError(f'The collection has no leaf "{name[1]}" of {name[0]}.')
        if name in photographs and (found := leaf_edges(reader.location, photographs[name][0])):
            edges[name] = Tabled(replace(found, pixels_per_mm=photographs[name][1]))
    return edges
