"""Builds the groups and ranked matches of shelfmarks, a join or an uploaded photograph."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import expit

from gdask.matching.ranking import NONE
from gdask.results.answers import FEW_LEAVES, LITTLE_WRITING, TOO_FEW
from gdask.results.scored import UNSCORED
from gdask.web.models import Answer, Group, Leaf, Review, Standing
from gdask.web.request_context import RequestContext
from gdask.web.scored_pairs import ScoredPairs
from gdask.web.selection import NotFoundError, paged
from gdask.web.wording import LIKELY, citation
from gdask.wording import some

MATCHES_A_PAGE = 36
OWN_GROUPS, OTHER_GROUPS = 6, 3
# A codex can be one shelfmark. Real joins reach this many leaves.
MOST_LEAVES = 64


@dataclass(frozen=True)
class _Clique:
    leaves: np.ndarray  # the query first, if it is one of them
    has_query: bool
    candidates: ScoredPairs  # the others that pass the filter, each beside the query

    @property
    def best_rank(self) -> float:
        return min(filter(None, self.candidates.ranks.tolist()), default=np.inf)


def answer(context: RequestContext) -> Answer:
    """The selected query's groups, and one page of its matches."""
    selection, matches, run_index = context.selection, context.matches, context.run_index
    title, leaves = _title_and_leaves(context)
    cliques = _cliques(context)
    # A join's own group is the join itself.
    own = [each for each in cliques if each.has_query and not selection.join]
    own = [each for each in own if each.candidates]
    shown_rows = np.flatnonzero(context.filter_mask(matches))
    shown = matches[shown_rows]
    likely = own or ((expit(shown.scored["log_odds"]) >= LIKELY) & ~context.are_duplicates(shown)).any()
    others = [each for each in cliques if not each.has_query and each.candidates]
    others.sort(key=lambda each: each.best_rank)
    count = len(own) + len(others)
    if not selection.all_groups:
        own, others = own[:OWN_GROUPS], others[:OTHER_GROUPS]
    groups = _groups(context, own + others)
    span, page = paged(len(shown_rows), selection.page, MATCHES_A_PAGE)
    return Answer(
        run=run_index.run,
        title=title,
        citation=citation(title, run_index.run),
        leaves=leaves[:MOST_LEAVES],
        more_leaves=[leaf.model_copy(update={"sides": []}) for leaf in leaves[MOST_LEAVES:]],
        notes=_notes(title, leaves) + [TOO_FEW] * (len(matches) > 0 and len(run_index.details) < FEW_LEAVES),
        nothing_likely=not likely,
        groups=groups[: len(own)],
        other_groups=groups[len(own) :],
        more_groups=count - len(groups),
        matches=context.pair_models(matches[shown_rows[span]]),
        page=page,
    )


def _title_and_leaves(context: RequestContext) -> tuple[str, list[Leaf]]:
    selection, run_index = context.selection, context.run_index
    if context.upload:
        return context.upload.leaf.title, [context.upload.leaf]
    if selection.join:
        by_number = run_index.leaves(context.query_leaves)
        leaves = [by_number[member.number] for member in context.join.written]
    else:
        leaves = [
            leaf for leaf in run_index.leaves_of(context.shelfmarks) if selection.leaf in ("", leaf.leaf)
        ]
        if not leaves:
            raise NotFoundError(f'{some(context.shelfmarks)} has no leaf "{selection.leaf}".')
        if not selection.leaf:
            return " + ".join(context.shelfmarks), leaves
    return " + ".join(leaf.title for leaf in leaves), leaves


def _notes(title: str, leaves: list[Leaf]) -> list[str]:
    written = [leaf for leaf in leaves if any(side.status == "ok" for side in leaf.sides)]
    if not written:
        return [f"{title} has no writing to compare."]
    return [f"{title} {LITTLE_WRITING}"] if all(leaf.little_writing for leaf in written) else []


def _cliques(context: RequestContext) -> list[_Clique]:
    found, matches = context.candidates, context.matches
    if not len(found.members):
        return []
    queries, (numbers, leaves) = found.group_queries, found.members.T
    # A list holds one leaf of each shelfmark and is merged over the query's leaves, so some are not in it.
    listed = dict(zip(matches.second.tolist(), range(len(matches)), strict=True))
    places = np.array([listed.get(leaf, NONE) for leaf in leaves.tolist()])
    theirs = np.append(matches.first, NONE)[places] == queries
    scored = np.where(theirs, np.append(matches.scored, UNSCORED)[places], UNSCORED)
    pairs = ScoredPairs(queries, leaves, scored, places + 1)
    passes = (
        context.filter_mask(pairs)
        & (leaves != queries)
        & ~np.isin(leaves, context.query_leaves)
        & ~context.are_duplicates(pairs)
    )
    cliques = []
    for rows in np.split(np.arange(len(leaves)), np.flatnonzero(np.diff(numbers)) + 1):
        has_query = leaves[rows[0]] == queries[rows[0]]
        cliques.append(_Clique(leaves[rows], bool(has_query), pairs[rows[passes[rows]]]))
    return cliques


def _groups(context: RequestContext, cliques: list[_Clique]) -> list[Group]:
    if not cliques:
        return []
    pairs = ScoredPairs(
        *map(np.concatenate, zip(*(vars(each.candidates).values() for each in cliques), strict=True))
    )
    for row in np.flatnonzero(np.isnan(pairs.scored["score"]))[:MOST_LEAVES]:
        pairs.scored[row] = context.stored_score(pairs.first[row], pairs.second[row])
    described, groups = iter(context.pair_models(pairs)), []
    for clique in cliques:
        members = list(islice(described, len(clique.candidates)))
        joins = {member.b.join for member in members}
        if clique.has_query and not context.upload:
            joins.add(members[0].a.join)
        standing, review = _standing(context, clique.leaves)
        group = Group(
            query=members[0].a if clique.has_query else None,
            members=members,
            hidden=len(clique.leaves) - len(members) - clique.has_query,
            review=review,
            standing=standing,
            join=joins.pop() if len(joins) == 1 else None,
        )
        groups.append(group)
    return groups


def _standing(context: RequestContext, leaves: np.ndarray) -> tuple[Standing, Review]:
    join = context.workbench.joins.around(leaves[leaves != NONE])
    if NONE not in leaves:
        return join.standing, join.review
    # Nothing is known or confirmed of an uploaded photograph.
    return (
        "partly known" if join.standing == "known" else join.standing,
        "partly confirmed" if join.review == "confirmed" else join.review,
    )
