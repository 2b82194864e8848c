"""Pieces as they lie on the light table, and what can truthfully be said of how they lie."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.arrangements import Arrangement
from gdask.annotations.correction_log import logged_corrections
from gdask.annotations.relations import LeafName
from gdask.annotations.verdict_file import VerdictFile
from gdask.catalogue.images_table import ImageRecord
from gdask.errors import InputError
from gdask.light_table.contacts import Contact, contact
from gdask.light_table.geometry import MIRROR, bounds, breadth, size_of
from gdask.light_table.layout import GAP, Laid, set_out, units_per_mm
from gdask.light_table.pieces import Piece, Pieces
from gdask.light_table.proposals import SAME_PLACE, distance, proposed_sheets
from gdask.light_table.saved import SavedArrangements
from gdask.results.reader import RunReader

# Real joins reach this many leaves.
MOST_PIECES = 64
# Two rulers' readings of one sheet, and a fit's own enlargement, differ by up to this share.
SCALE_TOLERANCE = 0.06


@dataclass(frozen=True)
class Table:
    """Pieces with their poses, from the lowest to the topmost. Pairs and groups are of their positions."""

    reader: RunReader
    laid: list[Laid]
    arrangement: Arrangement | None = None
    missing: list[LeafName] = field(default_factory=list)  # the arrangement's pieces that the run lacks

    @property
    def pieces(self) -> list[Piece]:
        """The pieces alone."""
        return [piece for piece, _ in self.laid]

    def side(self, other: bool) -> list[Laid]:
        """The pieces as they lie, or with the whole turned over."""
        return [(piece, MIRROR @ pose) for piece, pose in self.laid] if other else self.laid

    @property
    def has_other_side(self) -> bool:
        """Whether turning the whole over shows any photograph."""
        return any(piece.upper_face(pose)[0] for piece, pose in self.side(True))

    @cached_property
    def units_per_mm(self) -> float | None:
        """The table's scale, if any piece's is known."""
        return units_per_mm(self.laid)

    @cached_property
    def neighbours(self) -> list[Piece]:
        """The pieces whose boxes meet another's. Fitting is slow, and only these can lie as it proposes."""
        outlines = [piece.outlines(pose) for piece, pose in self.laid]
        boxes = [np.add(bounds(each), GAP / 3 * breadth(each) * np.array([[-1], [1]])) for each in outlines]
        return [
            piece
            for piece, (low, high) in zip(self.pieces, boxes, strict=True)
            if sum((low < other[1]).all() and (other[0] < high).all() for other in boxes) > 1
        ]

    @cached_property
    def proposed(self) -> list[list[int]]:
        """The groups of pieces that lie as gdask's likely fits lay them."""
        at = {piece.name: n for n, piece in enumerate(self.pieces)}
        pairs = []
        for sheet in proposed_sheets(self.reader, self.neighbours):
            for (first, ours), (second, theirs) in combinations(sheet, 2):
                a, b = at[first.name], at[second.name]
                expected = self.laid[a][1] @ np.linalg.inv(ours) @ theirs
                if distance(second, self.laid[b][1], expected) <= SAME_PLACE:
                    pairs.append((a, b))
        return self._groups(pairs)

    @cached_property
    def sheets(self) -> list[list[int]]:
        """The groups of pieces that lie edge to edge, whoever laid them so."""
        proposed = [(group[0], other) for group in self.proposed for other in group[1:]]
        return self._groups([*self.pairs("touching"), *proposed])

    def pairs(self, kind: Contact) -> list[tuple[int, int]]:
        """The pairs that lie in this way."""
        return [pair for pair, found in self._contacts.items() if found == kind]

    @cached_property
    def to_scale(self) -> list[bool]:
        """Whether each piece lies at the table's scale, by its own or by a fit to a piece that does."""
        true = [
            abs(size_of(pose) * piece.pixels_per_mm / self.units_per_mm - 1) <= SCALE_TOLERANCE
            if piece.pixels_per_mm and self.units_per_mm
            else None
            for piece, pose in self.laid
        ]
        fitted = {n for group in self.proposed if any(true[n] for n in group) for n in group}
        return [n in fitted if each is None else each for n, each in enumerate(true)]

    @cached_property
    def _contacts(self) -> dict[tuple[int, int], Contact]:
        outlines = [piece.outlines(pose) for piece, pose in self.laid]
        return {(a, b): contact(outlines[a], outlines[b]) for a, b in combinations(range(len(outlines)), 2)}

    def _groups(self, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
        sets = DisjointSet(range(len(self.laid)))
        for pair in pairs:
            sets.merge(*pair)
        return sorted(sorted(group) for group in sets.subsets() if len(group) > 1)


class Tables:
    """Opens one run's light tables, with the arrangements and scales of a verdicts file."""

    def __init__(self, pieces: Pieces, file: VerdictFile) -> None:
        self.pieces, self.saved = pieces, SavedArrangements(file, pieces)

    def open(self, names: Sequence[LeafName], as_proposed: bool = False) -> Table:
        """These pieces as someone has confirmed that they fit, or else as gdask proposes."""
        pieces = _distinct(self._scaled(names))
        names = [piece.name for piece in pieces]
        for each in () if as_proposed else self.saved.holding(names):
            if each.they_fit and {now for _, now in self.saved.names(each.id)} == set(names):
                return self.reopen(each)
        laid = set_out(proposed_sheets(self.pieces.reader, pieces))
        return Table(self.pieces.reader, sorted(laid, key=lambda each: names.index(each[0].name)))

    def reopen(self, arrangement: Arrangement) -> Table:
        """A saved arrangement."""
        scales = self._scales()
        laid = [(piece.scaled(scales), pose) for piece, pose in self.saved.laid(arrangement.id)]
        missing = [then for then, now in self.saved.names(arrangement.id) if not now]
        return Table(self.pieces.reader, laid, arrangement, missing)

    def posed(self, poses: Mapping[LeafName, np.ndarray | None], scales: Mapping[str, float]) -> Table:
        """Pieces in these poses. Those without one are set beside the rest, and on top."""
        pieces = [piece.scaled(scales) for piece in self._scaled(list(poses))]
        laid = [(piece, pose) for piece in pieces if (pose := poses[piece.name]) is not None]
        new = [piece for piece in _distinct(pieces) if poses[piece.name] is None]
        return Table(self.pieces.reader, laid + set_out([[(piece, np.eye(3))] for piece in new], laid))

    def scales_of(self, records: Sequence[ImageRecord]) -> list[float | None]:
        """Each photograph's pixels a millimetre, as set in the workbench or else as the run found them."""
        scales = self._scales()
        return [
            scales.get(each.image, each.pixels_per_mm if each.pixels_per_mm > 0 else None) for each in records
        ]

    def _scaled(self, names: Sequence[LeafName]) -> list[Piece]:
        if len(names := list(dict.fromkeys(names))) > MOST_PIECES:
            raise InputError(f"The light table holds {MOST_PIECES} pieces, and these are {len(names):,}.")
        scales = self._scales()
        return [self.pieces.get(name).scaled(scales) for name in names]

    def _scales(self) -> dict[str, float]:
        """The scales that were set in the workbench. Here they count before the next run."""
        logged = logged_corrections(self.saved.file).items()
        return {image: scale for image, each in logged if (scale := each.correction.pixels_per_mm)}


def _distinct(pieces: Sequence[Piece]) -> list[Piece]:
    """Without a leaf that is only the back of an earlier one, as a verso in another hand is."""
    kept: list[Piece] = []
    for piece in pieces:
        backs = (each.back.record.image for each in kept if each.back and each.back.record.pieces == 1)
        if piece.front.record.image not in backs:
            kept.append(piece)
    return kept
