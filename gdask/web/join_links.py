"""All that links one leaf to another: proposals, known joins, verdicts and built joins."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gdask.annotations.join_edits import JoinEdit, edits_after, standing_edits
from gdask.annotations.relations import Anchor, LeafName
from gdask.annotations.verdicts import Verdict
from gdask.matching.ranking import NONE
from gdask.web.known_index import KnownIndex
from gdask.web.live_join import Member
from gdask.web.regrouping import Built, Region
from gdask.web.run_index import RunIndex
from gdask.web.verdict_index import VerdictIndex


def missing_name(anchor: Anchor) -> LeafName:
    """What to call a leaf that the run lacks, whose own name may have passed to another."""
    return anchor.name[0], f"{anchor.name[1]} (missing)"


class JoinLinks:
    """A graph of leaf names that follows the verdicts file. Not safe for several threads."""

    def __init__(self, run_index: RunIndex, verdicts: VerdictIndex, known: KnownIndex) -> None:
        self._run_index, self._verdicts, self._known = run_index, verdicts, known
        self._verdicts_read = self.last_edit = 0
        self._said: dict[LeafName, dict[LeafName, list[Verdict]]] = defaultdict(dict)
        self.edits: dict[str, list[JoinEdit]] = {}  # by join, oldest first
        self.built: dict[str, Built] = {}  # the joins that have an edit which is not undone
        self.absorbed: dict[str, str] = {}  # the id of the join that each was merged into
        self._listed_in: dict[LeafName, set[str]] = defaultdict(set)

    def refresh(self) -> set[LeafName]:
        """Read what has changed in the file. Returns the names whose links have changed."""
        edits = edits_after(self._verdicts.file, self.last_edit)
        self._verdicts_read, pairs = self._verdicts.changes(self._verdicts_read)
        for (a, b), verdicts in pairs.items():
            self._said[a][b] = self._said[b][a] = verdicts
        changed = {name for pair in pairs for name in pair}
        for edit in edits:
            self.edits.setdefault(edit.join_id, []).append(edit)
            self.last_edit = edit.id
        for id in dict.fromkeys(edit.join_id for edit in edits):
            changed |= self._rebuild(id)
        return changed

    def regions(self, names: Iterable[LeafName]) -> Iterator[Region]:
        """The connected parts of the graph that hold these names."""
        reached: set[LeafName] = set()
        for name in names:
            if name not in reached:
                region = self.region([name])
                reached.update(region.members)
                yield region

    def present_name(self, anchor: Anchor) -> LeafName | None:
        """A member's name in this run, or None if its photographs are gone."""
        finder = self._verdicts.finder
        if anchor.photographs:
            return finder.find(anchor)
        # It may have come into the collection since, or been found to have writing.
        choices = self._run_index.reader.index.choices(anchor.name[0])
        name = choices[0] if len(choices) == 1 else anchor.name[0], anchor.name[1]
        return leaves[0] if len(leaves := finder.leaves(name)) == 1 else name

    def _rebuild(self, id: str) -> set[LeafName]:
        before = self.built.pop(id, None)
        for other in before.edit.outcome.absorbed if before else ():
            self.absorbed.pop(other, None)
        for edit in standing_edits(self.edits[id])[-1:]:
            self.built[id] = self._built(edit)
            self.absorbed |= dict.fromkeys(edit.outcome.absorbed, id)
            for name in self.built[id].members:
                self._listed_in[name].add(id)
        both = [each for each in (before, self.built.get(id)) if each]
        merged = (self.built.get(other) for each in both for other in each.edit.outcome.absorbed)
        return {name for each in (*both, *merged) if each for name in each.members}

    def _built(self, edit: JoinEdit) -> Built:
        members, missing = {}, set()
        for listed in edit.outcome.members:
            if not (name := self.present_name(listed.anchor)):
                missing.add(name := missing_name(listed.anchor))
            members[name] = listed
        return Built(edit, members, frozenset(missing))

    def region(self, names: Iterable[LeafName]) -> Region:
        """These names and all that are linked to them, as one region."""
        run_index, members, waiting = self._run_index, dict[LeafName, Member](), list(names)
        proposals, known, built = {NONE}, {}, dict[str, Built]()
        while waiting:
            if (name := waiting.pop()) in members:
                continue
            members[name] = member = self.member(name)
            if member.proposal not in proposals:
                proposals.add(member.proposal)
                waiting += map(run_index.name, run_index.join_leaves[member.proposal].tolist())
            for other, verdicts in self._said.get(name, {}).items():
                waiting += [other] * any(each.verdict == "same manuscript" for each in verdicts)
            for relation in self._known.joins_of.get(name, ()):
                if id(relation) not in known:
                    known[id(relation)] = relation
                    waiting += relation.leaves
            for key in self._listed_in.get(name, set()).difference(built).difference(self.absorbed):
                if key in self.built and name in self.built[key].members:
                    built[key] = self.built[key]
                    waiting += built[key].members
        said = (each for a in members for b, each in self._said.get(a, {}).items() if a < b and b in members)
        return Region(
            members,
            sorted((verdict for each in said for verdict in each), key=lambda verdict: verdict.id),
            sorted(known.values(), key=lambda relation: (relation.source, relation.row)),
            sorted(built.values(), key=lambda each: -each.edit.id),
            self._known.folders,
        )

    def member(self, name: LeafName) -> Member:
        """What the run says of a name."""
        if (number := self._known.number(name)) == NONE:
            return Member(name)
        return Member(name, number, int(self._run_index.join_of[number]), int(self._known.bound[number]))
