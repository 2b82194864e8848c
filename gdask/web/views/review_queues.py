"""Builds the lists to review, best first: discoveries, joins, and the links of one join."""

from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.matching.constraints import JOIN
from gdask.matching.ranking import NONE
from gdask.results.scored import UNSCORED
from gdask.web.models import Discoveries, Join, JoinAnswer, Joins, Overview, Pair
from gdask.web.request_context import RequestContext
from gdask.web.run_index import RunIndex
from gdask.web.scored_pairs import ScoredPairs
from gdask.web.selection import paged
from gdask.web.views.fragment_view import answer, standing_of
from gdask.web.wording import citation
from gdask.web.workbench import Workbench

PAIRS_A_PAGE, JOINS_A_PAGE = 24, 12


def join_answer(context: RequestContext) -> JoinAnswer:
    """The selected join's members, links and further candidates."""
    fields, standing = vars(answer(context)), standing_of(context.reader, np.array(context.query_leaves))
    review = context.workbench.verdicts.judged_pairs().review(np.array(context.query_leaves))
    fields["citation"] = citation(fields["title"], context.run_index.run, standing, review)
    links = context.pair_models(spanning_links(context))
    fits = _further_fits(context, links)
    return JoinAnswer(
        **fields, id=context.selection.join, standing=standing, review=review, links=links, fits=fits
    )


def _further_fits(context: RequestContext, links: list[Pair]) -> list[Pair]:
    """The join's likely fits that are not among its links."""
    run_index, linked = context.run_index, {frozenset(pair.names) for pair in links}
    pairs = [
        pair
        for pair in combinations(context.query_leaves, 2)
        if frozenset(pair) in run_index.likely_fits and frozenset(map(run_index.name, pair)) not in linked
    ]
    if not pairs:
        return []
    scored = np.array([context.stored_score(*pair) for pair in pairs])
    first, second = np.transpose(pairs)
    return context.pair_models(ScoredPairs(first, second, scored, np.zeros(len(pairs), int)))


def spanning_links(context: RequestContext) -> ScoredPairs:
    """A join's strongest spanning tree, with known links first. Judging its pairs judges the whole join."""
    reader, members = context.reader, np.array(context.query_leaves)
    scored = np.full((len(members), len(members)), UNSCORED)
    for row, member in enumerate(context.query_leaves):
        ranking = reader.ranking(range(member, member + 1))
        inside = np.isin(ranking.leaves, members)
        columns = np.searchsorted(members, ranking.leaves[inside])
        scored[row, columns] = ranking.scored[inside]
    shelves = context.run_index.details["shelfmark"].take(members).factorize()[0]
    first, second = np.nonzero(np.triu(shelves[:, None] != shelves))
    scores = np.nan_to_num(scored["score"], nan=-np.inf)
    listed = np.where(scores >= scores.T, scored, scored.T)[first, second]
    known = reader.constraints.of(members[first], members[second]) & JOIN
    parts, tree = DisjointSet(range(len(members))), []
    for edge in np.lexsort((-listed["score"], -known)).tolist():
        if parts.merge(int(first[edge]), int(second[edge])):
            tree.append(edge)
        if parts.n_subsets == 1:
            break
    return ScoredPairs(members[first[tree]], members[second[tree]], listed[tree], np.zeros(len(tree), int))


def discovered(context: RequestContext) -> ScoredPairs:
    """All of the run's discoveries that cross what the selection asks for."""
    pairs, scored = context.run_index.discovered(context.selection.across)
    return ScoredPairs.ranked(pairs[:, 0], pairs[:, 1], scored)


def discoveries(context: RequestContext) -> Discoveries:
    """One page of the discoveries that pass the filter."""
    pairs = discovered(context)
    shown_rows = np.flatnonzero(context.filter_mask(pairs))
    span, page = paged(len(shown_rows), context.selection.page, PAIRS_A_PAGE)
    return Discoveries(pairs=context.pair_models(pairs[shown_rows[span]]), page=page)


def joins(context: RequestContext) -> Joins:
    """One page of the joins that pass the filter."""
    run_index, selection = context.run_index, context.selection
    joined = np.flatnonzero(run_index.join_of != NONE)
    passes = run_index.filter.sets_passing(
        context.conditions, run_index.join_of[joined], joined, len(run_index.join_ids)
    )
    judged = context.workbench.verdicts.judged_pairs()
    if selection.standing:
        passes &= _is_connected(run_index, run_index.known_pairs[:0]) == (selection.standing == "known")
    if selection.hides_judged:
        passes &= ~_is_connected(run_index, judged.pairs)
    order = _best_first(run_index)
    order = order[passes[order]]
    span, page = paged(len(order), selection.page, JOINS_A_PAGE)
    shown = {run_index.join_ids[number]: run_index.join_leaves[number] for number in order[span]}
    leaves = run_index.leaves(leaf for members in shown.values() for leaf in members.tolist())
    listed = [
        Join(
            id=name,
            standing=standing_of(run_index.reader, members),
            review=judged.review(members),
            members=[leaves[n] for n in members],
        )
        for name, members in shown.items()
    ]
    return Joins(joins=listed, page=page)


def overview(workbench: Workbench) -> Overview:
    """The run's counts, for the home page."""
    run_index = workbench.run_index
    known = int(_is_connected(run_index, run_index.known_pairs[:0]).sum())
    return Overview(
        run=run_index.run,
        images=run_index.reader.run.images,
        shelfmarks=run_index.shelfmarks,
        leaves=len(run_index.details),
        proposed_joins=len(run_index.join_ids) - known,
        known_joins=known,
        judged_pairs=len(workbench.verdicts.judged_pairs().pairs),
        scribes=len(run_index.scribes.prolific),
        reliability=run_index.reader.run.reliability,
        doubtful_images=int((run_index.images["caution"] != "").sum()),
    )


def _is_connected(run_index: RunIndex, judged: np.ndarray) -> np.ndarray:
    """For each join, whether known links and these pairs reach all of its members."""
    join_of, pairs = run_index.join_of, np.concatenate([run_index.known_pairs, judged])
    parts = run_index.components(pairs[join_of[pairs[:, 0]] == join_of[pairs[:, 1]]])
    join_of_part = np.full(len(parts), NONE)
    join_of_part[parts] = join_of
    return np.bincount(join_of_part + 1, minlength=len(run_index.join_ids) + 1)[1:] == 1


@lru_cache(maxsize=1)
def _best_first(run_index: RunIndex) -> np.ndarray:
    """The joins' numbers, by the falling mean score of the discoveries within each."""
    pairs, scored = run_index.discovered("")
    first, second = run_index.join_of[pairs.T]
    inside, count = (first == second) & (first != NONE), len(run_index.join_ids)
    sizes, sums = (np.bincount(first[inside], weights, count) for weights in (None, scored["score"][inside]))
    return np.lexsort((-sums / np.maximum(sizes, 1), sizes == 0))
