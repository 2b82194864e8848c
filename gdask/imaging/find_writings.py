"""Lists the writings on a photograph's pieces: finds the blocks, applies a correction, extracts the ink."""

from dataclasses import dataclass, replace

import numpy as np

from gdask.imaging.deskew import Piece
from gdask.imaging.detector.search import WritingMap
from gdask.imaging.extraction import ALIGNMENTS, extract
from gdask.imaging.lines.blocks import Block, block_of, find_blocks, pages_of, turn_between
from gdask.imaging.lines.refinement import Refined, refine
from gdask.imaging.prepared import Correction, Writing
from gdask.imaging.pyramid import Level
from gdask.imaging.settings import PrepareSettings

# Fewer letters say nothing of a hand, and may be a flaw in the skin.
LEAST_LETTERS = 3
# Two pages are levelled apart if their angles differ by this many degrees.
LEAST_PAGE_TURN = 3
# Fainter marks, as a share of the ground's brightness, are grain or show through from the other side.
LEAST_CONTRAST = 0.09
# Beside other writing on its piece, what has less than this share of its contrast shows through.
SHOW_THROUGH = 0.4
# A block answers to a corrected angle or pitch if it is within so many degrees, or this factor.
SAME_ANGLE, SAME_PITCH = 10, 1.25
# No script's lines lie fewer or more letter heights apart.
SPACINGS = (1.7, 8)


@dataclass(frozen=True)
class Finding:
    """A writing, with the measurements that say how far to trust it."""

    writing: Writing
    lines: Refined
    contrast: float  # of its ink, as a share of the ground's brightness


def find_writings(
    levels: list[Level],
    found: WritingMap,
    pieces: list[Piece],
    settings: PrepareSettings,
    correction: Correction,
) -> list[Finding]:
    """The writings on all the pieces, main first."""
    places = [piece.seen_in(found.to_photograph, found.probability.shape) for piece in pieces]
    blocks = [
        (index, lines)
        for index, piece in enumerate(pieces)
        for block in find_blocks(found, places[index])
        if block.letters >= LEAST_LETTERS
        for lines in _levelled(levels, found, block, piece)
    ]
    if correction.insists and not blocks:
        for index in [index for index, place in enumerate(places) if place.any()][:1]:
            blocks = [(index, refine(levels, block_of(found, places[index]), pieces[index]))]
    blocks.sort(key=lambda each: (not _answers_to(each[1].block, correction), -each[1].block.length))
    findings: list[Finding] = []
    for index, lines in blocks:
        block = ALIGNMENTS[settings.alignment](levels, lines.block, pieces[index])
        block = block if findings else _corrected(block, correction)
        if extracted := extract(levels, block, pieces[index], index, settings):
            findings.append(Finding(extracted[0], lines, extracted[1]))
    return [
        each
        for rank, each in enumerate(findings)
        if (correction.insists and not rank) or _is_ink(each, findings)
    ]


def _levelled(levels: list[Level], found: WritingMap, block: Block, piece: Piece) -> list[Refined]:
    """The block at its exact angle and pitch, or its two pages at theirs if they differ."""
    pages = [refine(levels, page, piece) for page in pages_of(found, block)]
    if pages and turn_between(pages[0].block.angle, pages[1].block.angle) >= LEAST_PAGE_TURN:
        return pages
    return [refine(levels, block, piece)]


def _answers_to(block: Block, correction: Correction) -> bool:
    angle, pitch = correction.angle, correction.line_pitch
    return (angle is None or bool(turn_between(block.angle, angle) < SAME_ANGLE)) and (
        pitch is None or 1 / SAME_PITCH < block.pitch / pitch < SAME_PITCH
    )


def _corrected(block: Block, correction: Correction) -> Block:
    if correction.angle is not None:
        block = replace(block, angle=correction.angle)
    if (pitch := correction.line_pitch) is not None:
        height = float(np.clip(block.letter_height, pitch / SPACINGS[1], pitch / SPACINGS[0]))
        block = replace(block, pitch=pitch, letter_height=height)
    return block


def _is_ink(finding: Finding, findings: list[Finding]) -> bool:
    """Whether a writing is dark enough to be on this side of the leaf."""
    beside = max(each.contrast for each in findings if each.writing.piece == finding.writing.piece)
    return finding.contrast >= max(LEAST_CONTRAST, SHOW_THROUGH * beside)
