"""Turns a scholar's change to a join into one edit, and the verdicts by which it reaches a run."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gdask.annotations.join_edits import (
    CHANGED,
    BuiltJoin,
    ListedMember,
    record_edit,
    standing_edits,
    undo_edit,
)
from gdask.annotations.relations import PARTING, Anchor, LeafName, PairName, VerdictKind
from gdask.annotations.verdicts import Judgement, Verdict, person
from gdask.catalogue.names.shelfmarks import lookup_key
from gdask.errors import InputError
from gdask.matching.ranking import NONE
from gdask.web import join_models as models
from gdask.web.join_index import Found
from gdask.web.live_join import LiveJoin, Member, linked
from gdask.web.request_context import RequestContext
from gdask.web.selection import NotFoundError, Selection
from gdask.web.views.join_members import member_title
from gdask.web.views.spanning_links import spanning_links
from gdask.web.workbench import Workbench
from gdask.wording import some

# Real joins reach 64 leaves. Removing one gives a verdict against each of the others.
MAX_MEMBERS = 500


def start(workbench: Workbench, form: models.NewJoin) -> str:
    """Add a member to the join of `partner`, which is begun if it has none. Returns the join's id."""
    workbench.joins.refresh()
    first = _held_leaf(workbench, form.partner)
    if join := workbench.joins.holding(first):
        return add(workbench, join.id, form)
    id = workbench.joins.unused_id([first, _newcomer(workbench, form)])
    alone = Member(first, workbench.joins.known.number(first))
    draft = _Draft(workbench, Found(LiveJoin(id, (alone,))), form)
    draft.keep([first])
    return draft.add(form)


def add(workbench: Workbench, id: str, form: models.NewMember) -> str:
    """Put a shelfmark at the end of a join, with a verdict that it joins one of the members."""
    return _Draft(workbench, workbench.joins.find(id), form).add(form)


def remove(workbench: Workbench, id: str, form: models.Removal) -> str:
    """Take a member out, with a verdict on it and each of the others."""
    draft = _Draft(workbench, workbench.joins.find(id), form)
    join, name = draft.join, draft.member(form)
    title, others = draft.title(name), [each.name for each in join.members if each.name != name]
    known = [each.cited for each in join.known if name in each.leaves]
    if known and not any(draft.can_judge(name, other) for other in others):
        raise InputError(
            f"Not removed: {title} cannot be judged here, and is known to join from {some(known)}."
        )
    holders = known + [each.name for each in join.confirming if name in each.pair and not draft.is_own(each)]
    if holders and form.verdict == "unsure":
        raise InputError(
            f"Not removed: {title} is in this join on the word of {some(list(dict.fromkeys(holders)))}. "
            "To contest that, say that it is another manuscript."
        )
    del draft.members[name]
    draft.keep(other for each in join.verdicts if name in each.pair for other in each.pair)
    draft.judge(((name, other) for other in others), form.verdict, form.note)

    # What this scholar's edits said of the join as a whole must not hang on the leaf that goes.
    given = {number for edit in draft.found.edits for number in edit.verdicts}
    own = [each for each in workbench.verdicts.about(name) if each.id in given and draft.is_own(each)]
    kinds = {next(other for other in each.pair if other != name): each.verdict for each in own}
    joined = [other for other in others if kinds.get(other) == "same manuscript"]
    judged = {frozenset(each.pair) for each in join.verdicts if draft.is_own(each) or each.verdict in PARTING}
    draft.judge((pair for pair in pairwise(joined) if frozenset(pair) not in judged), "same manuscript")
    for other in joined:
        draft.reattach(other, judged)
    draft.judge(
        ((name, other) for other in kinds if other not in others and kinds[other] in PARTING), "unsure"
    )
    return draft.record(f"removed {title}")


def confirm(workbench: Workbench, id: str, form: models.Confirmation) -> str:
    """Judge all of a join's links, and any pair that this scholar had parted, to be of one manuscript."""
    draft = _Draft(workbench, workbench.joins.find(id), form)
    links, name = spanning_links(RequestContext(workbench, Selection(join=id))), workbench.run_index.name
    own = {each.pair: each.verdict for each in draft.join.verdicts if draft.is_own(each)}
    pairs = [
        (min(pair), max(pair)) for pair in zip(map(name, links.first), map(name, links.second), strict=True)
    ]
    pairs += [pair for pair, kind in own.items() if kind in PARTING]
    draft.judge((pair for pair in pairs if own.get(pair) != "same manuscript"), "same manuscript", form.note)
    if not draft.verdicts:
        raise InputError("Not recorded: nothing in this join is left for you to confirm.")
    return draft.record("confirmed the join")


def describe(workbench: Workbench, id: str, form: models.Description) -> str:
    """Set a join's title, note or order."""
    draft = _Draft(workbench, workbench.joins.find(id), form)
    join, changed = draft.join, []
    if form.title not in (None, join.title):
        changed.append(f"gave it the title “{form.title}”" if form.title else "removed the title")
    if form.note not in (None, join.note):
        changed.append("wrote a note" if form.note else "removed the note")
    order = list(dict.fromkeys([*map(draft.member, form.order), *draft.members]))
    if order != list(draft.members):
        changed.append("put the leaves in order")
    draft.members = {name: draft.members[name] for name in order}
    return draft.record(" and ".join(changed), form.title, form.note) if changed else join.id


def undo(workbench: Workbench, id: str, number: int, name: str) -> str:
    """Undo a join's last edit, and withdraw the verdicts that it gave."""
    found = workbench.joins.find(id)
    if [edit.id for edit in standing_edits(found.edits)[-1:]] != [number]:
        raise InputError("Not undone: that is not the last change to this join. Reload the page.")
    undo_edit(workbench.verdicts.file, standing_edits(found.edits)[-1], found.last_edit, name)
    return id


@dataclass
class _Draft:
    """An edit in the making: the members as they will be listed, and the verdicts to give."""

    workbench: Workbench
    found: Found
    form: models.Signed
    verdicts: dict[frozenset[LeafName], Judgement] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.found.join or self.form.version not in ("", self.found.join.version):
            raise InputError(CHANGED)
        self.join = self.found.join
        proposals = [member.proposal for member in self.join.members if member.proposal != NONE]
        self.members = {
            member.name: self._listed(member, is_kept=proposals.count(member.proposal) > 1)
            for member in self.join.members
        }

    def add(self, form: models.NewMember) -> str:
        name = _newcomer(self.workbench, form)
        if any((lookup_key(each[0]), each[1]) == (lookup_key(name[0]), name[1]) for each in self.members):
            raise InputError(f"{self.title(name)} is in this join already.")
        partners = [other for other in self.members if self.can_judge(name, other)]
        chosen = [self.member(form.partner)] if form.partner else []
        partners = [each for each in chosen if each in partners] or self._closest(name, partners)
        # Any of their own verdicts against it would only dispute this one.
        own = (
            each
            for each in self.workbench.verdicts.about(name)
            if self.is_own(each) and each.verdict in PARTING
        )
        partners += [other for each in own for other in each.pair if other in self.members]
        self.judge(((name, other) for other in partners), "same manuscript", form.note)
        listed = self._listed(Member(name), is_kept=not partners)
        self.members[name] = listed.model_copy(update={"added_by": form.name})
        return self.record(f"added {self.title(name)}" + f" ({form.note})" * bool(form.note and not partners))

    def reattach(self, name: LeafName, judged: Container[frozenset[LeafName]]) -> None:
        """Link an added member to the rest of those that it was added to, if nothing links it now.

        No verdict is given on a pair in `judged`.
        """
        if not (hosts := self._added_to(name)):
            return
        known = (each.leaves for each in self.join.known)
        confirming = (*self.join.confirming, *self.verdicts.values())
        pairs = (each.pair for each in confirming if each.verdict == "same manuscript")
        parts = linked(self.members, [*known, *pairs])
        if not any(parts.connected(name, host) for host in hosts):
            free = [
                each for each in hosts if self.can_judge(name, each) and frozenset((name, each)) not in judged
            ]
            self.judge(((name, host) for host in self._closest(name, free)), "same manuscript")

    def member(self, named: models.LeafReference) -> LeafName:
        """The member that a form names, with or without its leaf."""
        key = lookup_key(named.shelfmark)
        alike = [name for name in self.members if lookup_key(name[0]) == key and named.leaf in ("", name[1])]
        exact = [name for name in alike if name == (named.shelfmark, named.leaf)]
        if len(exact or alike) != 1:
            fault = "has several leaves in this join. Say which" if alike else "is not in this join"
            raise (InputError if alike else NotFoundError)(f"{named.shelfmark} {fault}.")
        return (exact or alike)[0]

    def title(self, name: LeafName) -> str:
        return member_title(self.workbench, name)

    def is_own(self, verdict: Verdict) -> bool:
        return person(verdict.name) == person(self.form.name)

    def can_judge(self, a: LeafName, b: LeafName) -> bool:
        return a[0] != b[0] and NONE not in map(self.workbench.joins.known.number, (a, b))

    def keep(self, names: Iterable[LeafName]) -> None:
        """Let these members stay, whatever becomes of the verdicts on them."""
        for name in self.members.keys() & names:
            self.members[name] = self.members[name].model_copy(update={"is_kept": True})

    def judge(self, pairs: Iterable[PairName], kind: VerdictKind, note: str = "") -> None:
        for a, b in (pair for pair in pairs if self.can_judge(*pair)):
            named = {"shelfmark_a": a[0], "leaf_a": a[1], "shelfmark_b": b[0], "leaf_b": b[1]}
            self.verdicts[frozenset((a, b))] = Judgement(
                **named, verdict=kind, name=self.form.name, note=note
            )

    def record(self, what: str, title: str | None = None, note: str | None = None) -> str:
        join, verdicts = self.join, self.workbench.verdicts
        if len(self.members) > MAX_MEMBERS:
            raise InputError(
                f"Not recorded: a join that is changed here may have up to {MAX_MEMBERS} members."
            )
        merged = (other for edit in join.built for other in (edit.join_id, *edit.outcome.absorbed))
        outcome = BuiltJoin(
            title=join.title if title is None else title,
            note=join.note if note is None else note,
            members=tuple(self.members.values()),
            absorbed=tuple(other for other in merged if other != join.id),
        )
        given = [(each, verdicts.anchors(each)) for each in self.verdicts.values()]
        record_edit(verdicts.file, join.id, self.found.last_edit, self.form.name, what, outcome, given)
        return join.id

    def _listed(self, member: Member, is_kept: bool) -> ListedMember:
        anchor = self.workbench.verdicts.finder.anchor(member.name) if member.name[1] else None
        if member.listed:
            return member.listed.model_copy(update={"anchor": anchor or member.listed.anchor})
        return ListedMember(anchor=anchor or Anchor(member.name, ()), is_kept=is_kept)

    def _added_to(self, name: LeafName) -> list[LeafName]:
        """The present members that were there when this scholar added a leaf; none if they did not."""
        if person(self.members[name].added_by) != person(self.form.name):
            return []
        find = self.workbench.verdicts.finder.find
        for edit in standing_edits(self.found.edits):
            # An addition lists its newcomer last.
            if (listed := edit.outcome.members) and listed[-1].added_by and find(listed[-1].anchor) == name:
                earlier = {find(each.anchor) for each in listed[:-1] if each.anchor.photographs}
                return [other for other in self.members if other in earlier]
        return []

    def _closest(self, name: LeafName, members: Sequence[LeafName]) -> list[LeafName]:
        """The member that comes first among a leaf's matches, or else the first of all; none if none."""
        if not members:
            return []
        number = self.workbench.joins.known.number
        ranked = (
            self.workbench.run_index.reader.ranking(range(number(name), number(name) + 1)).leaves[0].tolist()
        )
        places = {leaf: place for place, leaf in enumerate(ranked)}
        return [min(members, key=lambda member: places.get(number(member), len(ranked)))]


def _newcomer(workbench: Workbench, form: models.NewMember) -> LeafName:
    if form.elsewhere and not workbench.run_index.reader.index.choices(form.shelfmark):
        return form.shelfmark, form.leaf
    return _held_leaf(workbench, form)


def _held_leaf(workbench: Workbench, named: models.LeafReference) -> LeafName:
    """The leaf of the collection that a form names, even a blank one."""
    shelfmark = workbench.run_index.find_shelfmark(named.shelfmark)
    leaves = [
        each.leaf for each in workbench.run_index.leaves_of([shelfmark]) if named.leaf in ("", each.leaf)
    ]
    if not leaves:
        raise NotFoundError(f'{shelfmark} has no leaf "{named.leaf}".')
    if len(leaves) > 1:
        raise InputError(f"{shelfmark} has several leaves: {some(leaves)}. Say which.")
    return shelfmark, leaves[0]
