"""Builds the page of one join, and what a fragment's page says of its known joins."""

from collections.abc import Sequence

import numpy as np

from gdask.annotations.join_edits import JoinEdit
from gdask.annotations.overruling import overruled
from gdask.annotations.relations import PARTING, LeafName
from gdask.web.join_models import HistoryEntry, JoinAnswer, KnownJoin
from gdask.web.live_join import LiveJoin
from gdask.web.models import Leaf, Pair
from gdask.web.request_context import RequestContext
from gdask.web.scored_pairs import ScoredPairs
from gdask.web.views.fragment_view import answer
from gdask.web.views.join_members import Support, named_leaves, people
from gdask.web.views.spanning_links import spanning_links
from gdask.web.wording import join_citation
from gdask.web.workbench import Workbench

OUTDATED = (
    "These results were made with a verdict on this join that has since been withdrawn, changed or "
    "disputed. The next results will no longer rest on it."
)


def join_answer(context: RequestContext) -> JoinAnswer:
    """The selected join's members, links, history and further candidates."""
    workbench, found, join = context.workbench, context.found, context.join
    support, fields = Support(workbench, join), vars(answer(context))
    members, grounds = support.members(), support.grounds()
    fields["title"] = " + ".join(member.title for member in members)
    fields["citation"] = join_citation(join, fields["title"], grounds, context.run_index.run)
    fields["notes"] = [*fields["notes"] * bool(join.written), *[OUTDATED] * _is_outdated(join)]
    links = context.pair_models(spanning_links(context))
    has_changed = set(found.former) != {member.name for member in join.written}
    return JoinAnswer(
        **fields,
        id=join.id,
        standing=join.standing,
        review=join.review,
        links=links,
        fits=_further_fits(context, links),
        weakest=min(links, key=lambda pair: _strength(join, pair), default=None),
        join_title=join.title,
        note=join.note,
        members=members,
        grounds=grounds,
        verdicts=list(join.verdicts),
        suggested=list(context.run_index.leaves(join.suggested).values()),
        former=named_leaves(workbench, found.former) if has_changed else [],
        changes=history(found.edits),
        version=join.version,
    )


def history(edits: Sequence[JoinEdit]) -> list[HistoryEntry]:
    """These edits as the API gives them, newest first."""
    undone, notes, changes = {edit.undoes for edit in edits}, {""}, []
    for edit in (edit for edit in edits if edit.undoes is None):
        note = edit.outcome.note * (edit.outcome.note not in notes)
        notes.add(note)
        by = next((f", which {each.name} undid" for each in edits if each.undoes == edit.id), "")
        changes.append(
            HistoryEntry(
                id=edit.id,
                name=edit.name,
                date=edit.date,
                what=edit.what + by,
                note=note,
                undone=edit.id in undone,
            )
        )
    return changes[::-1]


def known_joins(workbench: Workbench, leaves: Sequence[Leaf]) -> list[KnownJoin]:
    """What each source says that these leaves join, whether or not the collection has the partners."""
    own = {name for leaf in leaves for name in ((leaf.shelfmark, leaf.leaf), (leaf.shelfmark, ""))}
    stated = list(
        dict.fromkeys(each for name in sorted(own) for each in workbench.joins.known.joins_of.get(name, ()))
    )
    named = {
        leaf for each in stated for name in each.leaves for leaf in workbench.verdicts.finder.leaves(name)
    }
    verdicts = list({each.id: each for name in named for each in workbench.verdicts.about(name)}.values())
    left = overruled(stated, [each.relation() for each in verdicts], workbench.verdicts.finder.leaves)
    partners: dict[str, dict[LeafName, None]] = {}
    against: dict[str, list[str]] = {}
    for each, now in zip(stated, left, strict=True):
        partners.setdefault(each.cited, {}).update((name, None) for name in each.leaves if name not in own)
        lost = {shelfmark for shelfmark, _ in set(each.leaves) - set(now.leaves)}
        contrary = (v for v in verdicts if v.verdict in PARTING and named.issuperset(v.pair))
        against.setdefault(each.cited, []).extend(
            people(v for v in contrary if lost & {v.shelfmark_a, v.shelfmark_b})
        )
    return [
        KnownJoin(
            source=source,
            partners=named_leaves(workbench, list(names)),
            overruled_by=list(dict.fromkeys(against[source])),
        )
        for source, names in partners.items()
        if names
    ]


def _is_outdated(join: LiveJoin) -> bool:
    """Whether the run was given some of its leaves as joined, which no list or verdict joins any more."""
    parts = join.linked(join.stated, join.confirming)
    found = {(member.bound, parts[member.name]) for member in join.written}
    return len(found) > len(dict(found))


def _strength(join: LiveJoin, link: Pair) -> tuple[bool, bool, float]:
    is_contested = any(each.verdict in PARTING for each in link.verdicts)
    return not is_contested, join.parts.connected(*link.names), -np.inf if link.score is None else link.score


def _further_fits(context: RequestContext, links: list[Pair]) -> list[Pair]:
    """The join's likely fits that are not among its links."""
    run_index, linked = context.run_index, {frozenset(pair.names) for pair in links}
    members = set(context.query_leaves)
    inside = sorted(sorted(pair) for pair in run_index.likely_fits if pair <= members)
    pairs = [pair for pair in inside if frozenset(map(run_index.name, pair)) not in linked]
    if not pairs:
        return []
    scored = np.array([context.stored_score(*pair) for pair in pairs])
    first, second = np.transpose(pairs)
    return context.pair_models(ScoredPairs(first, second, scored, np.zeros(len(pairs), int)))
