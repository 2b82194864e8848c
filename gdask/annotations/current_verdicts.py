"""Lists the verdicts that are neither replaced nor withdrawn, under the present names of their leaves."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache

from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.relations import Anchor, LeafName, PairName, leaf_title
from gdask.annotations.verdict_file import StoredVerdict, VerdictFile
from gdask.annotations.verdicts import Verdict, person
from gdask.wording import counted, some


class CurrentVerdicts:
    """The verdicts in force: each person's last on two leaves that is not withdrawn.

    Not safe for several threads.
    """

    def __init__(self, file: VerdictFile, finder: LeafFinder) -> None:
        self._file, self._finder, self._revision = file, finder, 0
        self._find = cache(finder.find)
        # The verdicts that are not withdrawn, by their pair and then by their id.
        self._by_pair: dict[Hashable, dict[int, Verdict]] = defaultdict(dict)
        self._keys: dict[int, Hashable] = {}
        # Every verdict that was ever given, by its id: under this run's names, and the pair as then named.
        self.given: dict[int, tuple[Verdict, PairName]] = {}

    def refresh(self) -> set[PairName]:
        """Read what has changed in the file. Returns the pairs of this run that it concerns."""
        changed, anchored = set(), {}
        revision, changes = self._file.changes(self._revision)
        for stored in changes:
            anchors, number = self._anchors(stored), stored.verdict.id
            verdict = self._renamed(stored.verdict, anchors)
            self.given[number] = verdict, stored.verdict.pair
            # The names of an unmatched verdict may since have passed to other leaves.
            key = self._keys.setdefault(
                number, (verdict.pair, anchors) if verdict.unmatched else verdict.pair
            )
            if stored.withdrawn:
                self._by_pair[key].pop(number, None)
            else:
                self._by_pair[key][number] = verdict
            if not verdict.unmatched:
                changed.add(verdict.pair)
            if anchors and not stored.anchors:
                anchored[number] = anchors
        self._file.add_anchors(anchored)
        self._revision = revision
        return changed

    def on(self, a: LeafName, b: LeafName) -> list[Verdict]:
        """The verdicts on two leaves, in either order, oldest first."""
        return self._in_force((min(a, b), max(a, b)))

    def replaced_by(self, verdict: Verdict) -> list[Verdict]:
        """The same person's earlier verdicts on the pair, which would stand again without this one."""
        others = self._by_pair.get(self._keys.get(verdict.id), {}).values()
        return [each for each in others if each.id < verdict.id and person(each.name) == person(verdict.name)]

    def all(self) -> list[Verdict]:
        """All verdicts in force, the unmatched too, oldest first."""
        return sorted((each for key in self._by_pair for each in self._in_force(key)), key=lambda v: v.id)

    def history(self) -> list[Verdict]:
        """Every verdict that was ever given, the replaced and the withdrawn too."""
        return [verdict for verdict, _ in self.given.values()]

    def renamed(self, stored: StoredVerdict) -> Verdict:
        """A verdict of the file under this run's names, or marked as unmatched."""
        return self._renamed(stored.verdict, self._anchors(stored))

    def _in_force(self, key: Hashable) -> list[Verdict]:
        last = {person(verdict.name): verdict for _, verdict in sorted(self._by_pair.get(key, {}).items())}
        return sorted(last.values(), key=lambda verdict: verdict.id)

    def _anchors(self, stored: StoredVerdict) -> tuple[Anchor, Anchor] | None:
        """A verdict's anchors. If it has none, those of the leaves that first had its names."""
        if stored.anchors:
            return stored.anchors
        a, b = (self._finder.former.get(name) or self._finder.anchor(name) for name in stored.verdict.pair)
        return (a, b) if a and b else None

    def _renamed(self, verdict: Verdict, anchors: tuple[Anchor, Anchor] | None) -> Verdict:
        names = sorted(set(filter(None, map(self._find, anchors or ()))))
        if len(names) < 2:
            return verdict.model_copy(update={"unmatched": True})
        fields = ("shelfmark_a", "leaf_a", "shelfmark_b", "leaf_b")
        return verdict.model_copy(update=dict(zip(fields, (*names[0], *names[1]), strict=True)))


def unmatched_note(verdicts: list[Verdict]) -> str:
    """A sentence on those of the verdicts that match nothing, or "" if all match."""
    pairs = [" + ".join(map(leaf_title, verdict.pair)) for verdict in verdicts if verdict.unmatched]
    if not pairs:
        return ""
    return (
        f"This run lacks a leaf of {counted(len(pairs), 'verdict')}, kept but not used: {some(pairs)}. "
        "See the Verdicts page."
    )
