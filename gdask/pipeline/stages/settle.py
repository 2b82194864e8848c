"""The last step of the edges stage: turns the placements of all pairs into fits."""

from collections.abc import Sequence

import numpy as np

from gdask.arrays import Arrays, concatenate, take
from gdask.evidence.edges.assembly import Link, assemble
from gdask.evidence.edges.odds import probabilities, touching_share
from gdask.matching.fits import likely_pairs
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.stored_edges import EdgeReader, Outlines
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.segments import Segment

# A pair's best placement is kept from this probability, as a suggestion for the light table.
LEAST_KEPT = 1e-4


def settle_fits(key: str, location: Location, cache: LocalCache, path: str, tried: Sequence[str]) -> Output:
    """Give the placements their probabilities, and let them bear on each other in sheets."""
    trials = Segment.open(location, path)
    found = concatenate([Segment.open(location, each).read_all() for each in tried])
    found |= {name: trials.read(name) for name in ("pairs", "join_odds")}
    best, of_all = found["weights"].T.astype(float)
    share = touching_share(of_all, found["join_odds"])
    found["probabilities"] = probabilities(best, of_all, found["join_odds"], share)
    found = take(found, found["probabilities"] >= LEAST_KEPT)
    found = {name: found[name] for name in ("pairs", "probabilities", "seams", "transforms")}
    likely = np.unique(likely_pairs(found))
    # Nearly all are doubtful, and cannot lie within a sheet.
    may_bear = np.isin(found["pairs"][:, 0], likely) & np.isin(found["pairs"][:, 1], likely)
    outlines = Outlines(EdgeReader(trials, cache), likely.tolist())
    sheets, others = assemble(outlines, _links(take(found, may_bear)))
    settled = _arrays([*(link for sheet in sheets for link in sheet.links), *others])
    arrays = concatenate([settled, take(found, ~may_bear)])
    arrays = take(arrays, np.lexsort((*arrays["pairs"].T[::-1], -arrays["probabilities"])))
    about = {
        "tried": int(trials.read("starts")[-1]),
        "share": share,
        "likely": len(likely_pairs(arrays)),
        "sheets": sum(len(sheet.transforms) > 1 for sheet in sheets),
    }
    return Output([key], arrays, about)


def _links(fits: Arrays) -> list[Link[int]]:
    columns = (fits[name].tolist() for name in ("pairs", "probabilities", "seams", "transforms"))
    return [
        Link(a, b, p, seam, np.array([*rows, (0, 0, 1)]))
        for (a, b), p, seam, rows in zip(*columns, strict=True)
    ]


def _arrays(links: Sequence[Link[int]]) -> Arrays:
    return {
        "pairs": np.array([link[:2] for link in links], np.int32).reshape(-1, 2),
        "probabilities": np.array([link.probability for link in links]),
        "seams": np.array([link.seam for link in links]),
        "transforms": np.reshape([link.transform[:2] for link in links], (-1, 2, 3)),
    }
