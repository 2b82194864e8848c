"""`rank_query`: the one way in which a query's list is made, in the compare stage or for a new photograph."""

from dataclasses import dataclass

from gdask.matching.calibration import Calibration
from gdask.matching.duplicates import find_duplicates
from gdask.matching.gallery import Gallery
from gdask.matching.neighbours import with_neighbours
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.search import Queries, search


@dataclass(frozen=True)
class FirstPass:
    """The stored search of the whole gallery, which rescoring with neighbours looks into."""

    paths: list[str]  # its segments
    calibration: Calibration
    top: int
    neighbours: bool  # whether the run rescores at all


def rank_query(gallery: Gallery, first_pass: FirstPass, queries: Queries) -> tuple[Ranking, list[list[int]]]:
    """The final list of each query, and the leaves in it that are duplicates of the query.

    The gallery's own leaves have been searched in the first pass, and a new photograph is searched now.
    """
    everyone = gallery.ranking(first_pass.paths)
    is_new = (queries.leaves == NONE).any()
    ranking = search(gallery, queries, first_pass.top) if is_new else everyone[queries.leaves]
    thumbnails = gallery.thumbnails()
    duplicates = [
        find_duplicates(own, leaves, thumbnails)
        for own, leaves in zip(queries.thumbnails, ranking.leaves, strict=True)
    ]
    if first_pass.neighbours:
        shelf, calibration = gallery.leaves.shelf, first_pass.calibration
        ranking = with_neighbours(queries.leaves, ranking, everyone, shelf, calibration, duplicates)
    return ranking, duplicates
