"""The answer for a fragment, for several together, or for a photograph: groups first, then the list."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from gdask.matching.constraints import JOIN
from gdask.matching.ranking import NONE
from gdask.results.answers import FEW_LEAVES, LITTLE_WRITING, TOO_FEW
from gdask.results.reader import RunReader
from gdask.web.models import Answer, Group, Leaf, Standing
from gdask.web.selection import NotFoundError, paged
from gdask.web.wording import LIKELY, citation
from gdask.web.workbench import Enquiry, ScoredPairs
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


def answer(enquiry: Enquiry) -> Answer:
    selection, matches, holdings = enquiry.selection, enquiry.matches, enquiry.holdings
    title, leaves = _asked(enquiry)
    cliques = _cliques(enquiry)
    # A join's own group is the join itself.
    own = [each for each in cliques if each.has_query and not selection.join]
    likely = own or (expit(matches.log_odds) >= LIKELY).any()
    own = [each for each in own if each.candidates]
    others = [each for each in cliques if not each.has_query and each.candidates]
    others.sort(key=lambda each: each.best_rank)
    count = len(own) + len(others)
    if not selection.all_groups:
        own, others = own[:OWN_GROUPS], others[:OTHER_GROUPS]
    groups = _groups(enquiry, own + others)
    passing = np.flatnonzero(enquiry.passing(matches))
    span, page = paged(len(passing), selection.page, MATCHES_A_PAGE)
    return Answer(
        run=holdings.run,
        title=title,
        citation=citation(title, holdings.run),
        leaves=leaves[:MOST_LEAVES],
        more_leaves=[leaf.model_copy(update={"sides": []}) for leaf in leaves[MOST_LEAVES:]],
        notes=_notes(title, leaves) + [TOO_FEW] * (len(matches) > 0 and len(holdings.details) < FEW_LEAVES),
        nothing_likely=not likely,
        groups=groups[: len(own)],
        other_groups=groups[len(own) :],
        more_groups=count - len(groups),
        matches=enquiry.described(matches[passing[span]]),
        page=page,
    )


def standing_of(reader: RunReader, leaves: np.ndarray) -> Standing:
    """Known, if known joins alone hold these leaves together."""
    first, second, flags = reader.constraints.among(leaves)
    known = flags & JOIN > 0
    if not known.any():
        return "proposed"
    links = coo_array((flags[known], (first[known], second[known])), shape=(len(leaves),) * 2)
    return "known" if connected_components(links, directed=False)[0] == 1 else "partly known"


def _asked(enquiry: Enquiry) -> tuple[str, list[Leaf]]:
    selection, holdings = enquiry.selection, enquiry.holdings
    if enquiry.upload:
        return enquiry.upload.leaf.title, [enquiry.upload.leaf]
    if selection.join:
        leaves = list(holdings.leaves(enquiry.asked).values())
    else:
        leaves = [
            leaf for leaf in holdings.leaves_of(enquiry.shelfmarks) if selection.leaf in ("", leaf.leaf)
        ]
        if not leaves:
            raise NotFoundError(f'{some(enquiry.shelfmarks)} has no leaf "{selection.leaf}".')
        if not selection.leaf:
            return " + ".join(enquiry.shelfmarks), leaves
    return " + ".join(leaf.title for leaf in leaves), leaves


def _notes(title: str, leaves: list[Leaf]) -> list[str]:
    written = [leaf for leaf in leaves if any(side.status == "ok" for side in leaf.sides)]
    if not written:
        return [f"{title} has no writing to compare."]
    return [f"{title} {LITTLE_WRITING}"] if all(leaf.little_writing for leaf in written) else []


def _cliques(enquiry: Enquiry) -> list[_Clique]:
    found, matches = enquiry.found, enquiry.matches
    if not len(found.members):
        return []
    queries, (numbers, leaves) = found.group_queries, found.members.T
    # A list holds one leaf of each shelfmark and is merged over the query's leaves, so some are not in it.
    listed = dict(zip(matches.second.tolist(), range(len(matches)), strict=True))
    places = np.array([listed.get(leaf, NONE) for leaf in leaves.tolist()])
    theirs = np.append(matches.first, NONE)[places] == queries
    scores, log_odds = (
        np.where(theirs, np.append(values, np.nan)[places], np.nan).astype(np.float32)
        for values in (matches.scores, matches.log_odds)
    )
    pairs = ScoredPairs(queries, leaves, scores, log_odds, places + 1)
    passes = enquiry.passing(pairs) & (leaves != queries)
    cliques = []
    for rows in np.split(np.arange(len(leaves)), np.flatnonzero(np.diff(numbers)) + 1):
        has_query = leaves[rows[0]] == queries[rows[0]]
        cliques.append(_Clique(leaves[rows], bool(has_query), pairs[rows[passes[rows]]]))
    return cliques


def _groups(enquiry: Enquiry, cliques: list[_Clique]) -> list[Group]:
    if not cliques:
        return []
    pairs = ScoredPairs(
        *map(np.concatenate, zip(*(vars(each.candidates).values() for each in cliques), strict=True))
    )
    for row in np.flatnonzero(np.isnan(pairs.scores))[:MOST_LEAVES]:
        pairs.scores[row], pairs.log_odds[row] = enquiry.stored_score(pairs.first[row], pairs.second[row])
    described, groups = iter(enquiry.described(pairs)), []
    for clique in cliques:
        members = list(islice(described, len(clique.candidates)))
        joins = {member.b.join for member in members}
        if clique.has_query and not enquiry.upload:
            joins.add(members[0].a.join)
        group = Group(
            query=members[0].a if clique.has_query else None,
            members=members,
            hidden=len(clique.leaves) - len(members) - clique.has_query,
            standing=standing_of(enquiry.reader, clique.leaves),
            join=joins.pop() if len(joins) == 1 else None,
        )
        groups.append(group)
    return groups
