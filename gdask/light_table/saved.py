"""Saves arrangements, and lays them out again under a later run's names and photographs."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gdask.annotations.arrangements import (
    ArrangedPiece,
    Arrangement,
    arranged_pieces,
    arrangements,
    save_arrangement,
)
from gdask.annotations.relations import LeafName
from gdask.annotations.verdict_file import VerdictFile
from gdask.light_table.geometry import along, as_map
from gdask.light_table.layout import Laid
from gdask.light_table.pieces import Piece, Pieces
from gdask.light_table.registration import register

OUTLINE_POINTS = 120


class SavedArrangements:
    """A verdicts file's arrangements, for one run."""

    def __init__(self, file: VerdictFile, pieces: Pieces) -> None:
        self.file, self._pieces = file, pieces
        self.names = cache(self._names)

    def add(self, laid: Sequence[Laid], name: str, note: str, they_fit: bool) -> str:
        """Save an arrangement, and return its id."""
        pieces = [
            ArrangedPiece(
                anchor,
                piece.front.record.digest,
                pose[:2].ravel().tolist(),
                [along([each], OUTLINE_POINTS).round(3).tolist() for each in piece.outlines(pose)],
            )
            for piece, pose in laid
            if (anchor := self._pieces.finder.anchor(piece.name))
        ]
        return save_arrangement(self.file, pieces, name, note, they_fit)

    def holding(self, names: Sequence[LeafName]) -> list[Arrangement]:
        """The standing arrangements that hold any of these pieces, newest first."""
        return [
            each
            for each in arrangements(self.file)
            if not each.withdrawn and any(now in names for _, now in self.names(each.id))
        ]

    def laid(self, key: str) -> list[Laid]:
        """Those of an arrangement's pieces that the run has, where they were saved."""
        stored = zip(arranged_pieces(self.file, key), self.names(key), strict=True)
        found = {now: (self._pieces.get(now), each) for each, (_, now) in stored if now}
        return [(piece, _pose(piece, each)) for piece, each in found.values()]

    def _names(self, key: str) -> list[tuple[LeafName, LeafName | None]]:
        """Each piece's name when it was saved, and now, if the run has it."""
        anchors = (each.anchor for each in arranged_pieces(self.file, key))
        return [(anchor.name, self._pieces.finder.find(anchor)) for anchor in anchors]


def _pose(piece: Piece, stored: ArrangedPiece) -> np.ndarray:
    pose = as_map(stored.pose)
    if piece.front.record.digest == stored.digest:
        return pose
    if piece.back and piece.from_back is not None and piece.back.record.digest == stored.digest:
        return pose @ np.linalg.inv(piece.from_back)  # Its sides have changed names.
    return register(piece.front.outlines, list(map(np.array, stored.outlines)), pose).transform
