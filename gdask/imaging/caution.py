"""Says why, and how much, the preparation of a photograph is in doubt."""

from typing import NamedTuple

import numpy as np

from gdask.imaging.detector.search import WritingMap
from gdask.imaging.find_writings import Finding
from gdask.imaging.lines.blocks import turn_between
from gdask.imaging.prepared import Correction


class Caution(NamedTuple):
    """A reason for doubt in a scholar's words, and its weight from 0 to 1."""

    reason: str
    doubt: float


class Check(NamedTuple):
    """A measurement's usual value, and the value from which the photograph is marked."""

    reason: str
    usual: float
    marked: float

    def caution(self, measured: float) -> Caution:
        """No doubt at the usual value, one half at the marked one, and nearly full doubt far beyond it."""
        excess = max((measured - self.usual) / (self.marked - self.usual), 0) ** 2
        return Caution(self.reason, excess / (1 + excess))


MARKED = 0.5
NONE = Caution("", 0.0)
WAY_UP = Caution("the writing may be upside down", 0.6)
MIRRORED = Caution("the photograph may be a mirror image", 1.0)
NOT_WRITING = Check("these marks may not be writing", usual=1, marked=0.8)  # the detector's probability
DIRECTION = Check("the direction of the lines is unclear", usual=0, marked=5)  # degrees of disagreement
SPACING = Check("the spacing of the lines is unclear", usual=1.2, marked=0.3)  # how clearly they repeat
CROSSWISE = Check("the lines may run the other way", usual=0, marked=0.3)  # the share of them that do
OVERLOOKED = Check("there may be faint writing", usual=0, marked=5)  # possible letters, in no block
POSSIBLE = 0.25  # a probability of writing
# Fewer lines than this have no spacing to be wrong about.
LEAST_LINES = 3


def caution_for(findings: list[Finding], found: WritingMap, correction: Correction) -> Caution:
    """The gravest doubt about a photograph. Its reason is empty unless the doubt is enough to mark it.

    What a user has corrected is not in doubt.
    """
    gravest = max(_doubts(findings, found, correction), key=lambda each: each.doubt, default=NONE)
    return gravest if gravest.doubt >= MARKED else gravest._replace(reason="")


def _doubts(findings: list[Finding], found: WritingMap, correction: Correction) -> list[Caution]:
    if not findings:
        return [OVERLOOKED.caution(float(np.sum(found.letters_above(POSSIBLE))))]
    lines = findings[0].lines
    doubts = []
    if not correction.insists:
        doubts.append(NOT_WRITING.caution(lines.block.probability))
    if correction.angle is None:
        doubts += [DIRECTION.caution(lines.turned), CROSSWISE.caution(_crosswise_share(findings))]
    if correction.line_pitch is None and findings[0].writing.lines >= LEAST_LINES:
        # The ink and the detector each give a pitch: it is unsure if the ink is vague and they differ.
        doubts.append(SPACING.caution(lines.repeat - lines.stretched))
    return doubts


def _crosswise_share(findings: list[Finding]) -> float:
    """The share of the main piece's lines that lie across its main writing, as the columns of a table do."""
    main = findings[0].writing
    blocks = [each.lines.block for each in findings if each.writing.piece == main.piece]
    across = np.array([turn_between(block.angle, main.angle) > 45 for block in blocks])
    return float(np.average(across, weights=[block.length + 1 for block in blocks]))
