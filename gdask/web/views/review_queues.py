"""Joins and the review queues: what is left to judge, best first."""

from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.matching.constraints import JOIN
from gdask.matching.ranking import NONE
from gdask.web.models import Discoveries, Join, JoinAnswer, Joins, Overview
from gdask.web.run_index import RunIndex
from gdask.web.selection import paged
from gdask.web.views.fragment_view import answer, standing_of
from gdask.web.wording import citation
from gdask.web.workbench import Enquiry, ScoredPairs, Workbench

PAIRS_A_PAGE, JOINS_A_PAGE = 24, 12


def join_answer(enquiry: Enquiry) -> JoinAnswer:
    fields, standing = vars(answer(enquiry)), standing_of(enquiry.reader, np.array(enquiry.asked))
    fields["citation"] = citation(fields["title"], enquiry.holdings.run, standing)
    links = enquiry.described(links_of(enquiry))
    return JoinAnswer(**fields, id=enquiry.selection.join, standing=standing, links=links)


def links_of(enquiry: Enquiry) -> ScoredPairs:
    """A join's strongest spanning tree, with known links first. Judging its pairs judges the whole join."""
    reader, members = enquiry.reader, np.array(enquiry.asked)
    scores, log_odds = np.full((2, len(members), len(members)), -np.inf, np.float32)
    for row, member in enumerate(enquiry.asked):
        ranking = reader.ranking(range(member, member + 1))
        inside = np.isin(ranking.leaves, members)
        columns = np.searchsorted(members, ranking.leaves[inside])
        scores[row, columns], log_odds[row, columns] = ranking.scores[inside], ranking.log_odds[inside]
    shelves = enquiry.holdings.details["shelfmark"].take(members).factorize()[0]
    first, second = np.nonzero(np.triu(shelves[:, None] != shelves))
    listed, odds = (np.where(scores >= scores.T, each, each.T)[first, second] for each in (scores, log_odds))
    known = reader.constraints.of(members[first], members[second]) & JOIN
    parts, tree = DisjointSet(range(len(members))), []
    for edge in np.lexsort((-listed, -known)).tolist():
        if parts.merge(int(first[edge]), int(second[edge])):
            tree.append(edge)
        if parts.n_subsets == 1:
            break
    return ScoredPairs(
        members[first[tree]], members[second[tree]], listed[tree], odds[tree], np.zeros(len(tree), int)
    )


def discovered(enquiry: Enquiry) -> ScoredPairs:
    pairs, scores, log_odds = enquiry.holdings.discovered(enquiry.selection.across)
    return ScoredPairs.ranked(pairs[:, 0], pairs[:, 1], scores, log_odds)


def discoveries(enquiry: Enquiry) -> Discoveries:
    pairs = discovered(enquiry)
    passing = np.flatnonzero(enquiry.passing(pairs))
    span, page = paged(len(passing), enquiry.selection.page, PAIRS_A_PAGE)
    return Discoveries(pairs=enquiry.described(pairs[passing[span]]), page=page)


def joins(enquiry: Enquiry) -> Joins:
    holdings, selection = enquiry.holdings, enquiry.selection
    passes = _joins_with(holdings, selection.passing(holdings.details))
    if selection.hides_judged:
        passes &= ~_held_together(holdings, enquiry.bench.verdicts.judged_pairs().pairs)
    order = _best_first(holdings)
    order = order[passes[order]]
    span, page = paged(len(order), selection.page, JOINS_A_PAGE)
    shown = {holdings.join_ids[number]: holdings.join_leaves[number] for number in order[span]}
    leaves = holdings.leaves(leaf for members in shown.values() for leaf in members.tolist())
    listed = [
        Join(id=name, standing=standing_of(holdings.reader, members), members=[leaves[n] for n in members])
        for name, members in shown.items()
    ]
    return Joins(joins=listed, page=page)


def overview(bench: Workbench) -> Overview:
    holdings = bench.holdings
    known = int(_held_together(holdings, holdings.known_pairs[:0]).sum())
    return Overview(
        run=holdings.run,
        images=holdings.reader.run.images,
        shelfmarks=holdings.shelfmarks,
        leaves=len(holdings.details),
        proposed_joins=len(holdings.join_ids) - known,
        known_joins=known,
        judged_pairs=len(bench.verdicts.judged_pairs().pairs),
    )


def _joins_with(holdings: RunIndex, chosen_leaves: np.ndarray) -> np.ndarray:
    return np.bincount(holdings.join_of[chosen_leaves] + 1, minlength=len(holdings.join_ids) + 1)[1:] > 0


def _held_together(holdings: RunIndex, judged: np.ndarray) -> np.ndarray:
    """For each join, whether known links and these pairs reach all of its members."""
    join_of, pairs = holdings.join_of, np.concatenate([holdings.known_pairs, judged])
    parts = holdings.parts(pairs[join_of[pairs[:, 0]] == join_of[pairs[:, 1]]])
    join_of_part = np.full(len(parts), NONE)
    join_of_part[parts] = join_of
    return np.bincount(join_of_part + 1, minlength=len(holdings.join_ids) + 1)[1:] == 1


@lru_cache(maxsize=1)
def _best_first(holdings: RunIndex) -> np.ndarray:
    """By the mean score of the discoveries within each join."""
    pairs, scores, _ = holdings.discovered("")
    first, second = holdings.join_of[pairs.T]
    inside, count = (first == second) & (first != NONE), len(holdings.join_ids)
    sizes, sums = (np.bincount(first[inside], weights, count) for weights in (None, scores[inside]))
    return np.lexsort((-sums / np.maximum(sizes, 1), sizes == 0))
