"""Decides which way up a writing is, and in which script, from a model of a sample of the collection.

half_turns.py encodes the writings, way_up_votes.py turns the sample upright, and scripts.py clusters it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gdask.arrays import Arrays, concatenate, stack
from gdask.handwriting.contours import HALF_TURN
from gdask.handwriting.half_turns import both_ways_up, distances, encode_parts, sample_contours
from gdask.handwriting.mirror_images import is_mirrored, strangeness
from gdask.handwriting.scripts import fit_scripts, script_of
from gdask.handwriting.vlad import fit_dictionary, unit
from gdask.handwriting.way_up_format1 import format1_vote, is_format1
from gdask.handwriting.way_up_votes import shape_log_odds, solve, votes
from gdask.imaging.prepared import Writing

WORDS = 64
DICTIONARY_DESCRIPTORS = 40_000
DICTIONARY_LEAVES = 200
MAX_WRITINGS = 2  # of one leaf, among the voters
MAX_VOTERS = 4096  # memory grows as their square
# Odd parts with a greater cosine are of one picture; those of one hand stay well below it.
SAME_PICTURE = 0.98
# A way up with lower log-odds is doubtful.
MIN_MARGIN = 1.5


@dataclass(frozen=True)
class Orientation:
    """A writing's way up and script."""

    upside_down: bool
    script: int  # from 1, the commonest in the sample first; 0 if unknown
    doubtful: bool  # whether the other way up is nearly as likely
    mirrored: bool = False


class WayUp:
    """The `Learner` of the way-up model."""

    def surveyed(self, sample: int) -> int:
        """Return how many leaves the dictionary is fitted on."""
        return min(sample, DICTIONARY_LEAVES)

    def survey(self, writings: Sequence[Writing], surveyed: int) -> Arrays:
        """Sample descriptors from the leaf's first writing."""
        most = DICTIONARY_DESCRIPTORS // 2 // surveyed
        return {"descriptors": sample_contours(writings[0], most).descriptors.astype(np.float16)}

    def fit_dictionary(self, surveys: Sequence[Arrays]) -> Arrays:
        """Fit a dictionary to the descriptors and their half turns, so that it favours neither way up."""
        descriptors = np.concatenate([survey["descriptors"] for survey in surveys])
        return fit_dictionary(np.concatenate([descriptors, descriptors[:, HALF_TURN]]), WORDS)

    def augment(self, writings: Sequence[Writing], dictionary: Arrays, position: int) -> Arrays:
        """Encode the leaf's largest writings.

        Together their photographs count once, since a leaf that lies upside down does so on both sides.
        """
        largest = sorted(writings, key=lambda writing: -writing.ink.size)[:MAX_WRITINGS]
        weights = np.array([_levelness(writing) / len(largest) for writing in largest], np.float32)
        parts = [encode_parts(both_ways_up(sample_contours(writing), dictionary)) for writing in largest]
        return stack(parts) | {"photographs": weights}

    def fit_model(self, dictionary: Arrays, augmented: Sequence[Arrays]) -> Arrays:
        """Turn the sample upright, find its scripts, and keep it as the voters."""
        sample = {name: values[:MAX_VOTERS] for name, values in concatenate(augmented).items()}
        solution = solve(*distances(sample, sample), sample["photographs"])
        odd = sample["odd"] * solution.signs[:, None]
        return dictionary | {
            "even": sample["even"],
            "odd": odd,
            "margins": solution.margins,
            "trust": np.array([solution.trust], np.float32),
            "scripts": fit_scripts(odd),
        }


def orient(writing: Writing, model: Arrays, check_mirror: bool = False) -> Orientation:
    """Return a writing's way up and script, and on request whether it is a mirror image.

    One that is in the sample keeps what was found for it there. Any other goes by the votes of the sample
    and by its own photograph.
    """
    if is_format1(model):
        return Orientation(format1_vote(writing, model) < 0, 0, False)
    contours = sample_contours(writing)
    ways = both_ways_up(contours, model)
    parts = encode_parts(ways)
    (same,), (turned,) = distances(stack([parts]), model)
    nearest = np.minimum(same, turned).argmin()
    cosine = unit(parts["odd"].astype(np.float32)) @ unit(model["odd"][nearest].astype(np.float32))
    if abs(cosine) > SAME_PICTURE:
        upside_down, margin = cosine < 0, model["margins"][nearest]
    else:
        log_odds = shape_log_odds(votes(same).sum(), votes(turned).sum())
        # The photograph weighs as one side of a leaf does in the sample.
        log_odds += model["trust"][0] * _levelness(writing) / MAX_WRITINGS
        upside_down, margin = log_odds < 0, abs(log_odds)
    script = script_of(-parts["odd"] if upside_down else parts["odd"], model["scripts"])
    mirrored = check_mirror and is_mirrored(contours, strangeness(ways, np.minimum(same, turned)), model)
    return Orientation(bool(upside_down), script, bool(margin < MIN_MARGIN), mirrored)


def upright(writing: Writing, upside_down: bool) -> Writing:
    """Return the writing, given a half turn if it is upside down. Its angle is then from −180 to 180."""
    if not upside_down:
        return writing
    height, width = writing.ink.shape
    half_turn = np.array([[-1, 0, width - 1], [0, -1, height - 1], [0, 0, 1]])
    return replace(
        writing,
        ink=np.ascontiguousarray(writing.ink[::-1, ::-1]),
        to_photograph=writing.to_photograph @ half_turn,
        angle=writing.angle + (180 if writing.angle <= 0 else -180),
    )


def _levelness(writing: Writing) -> float:
    """Return the weight of a photograph: 1 for level lines, and 0 from 45° on, where it says nothing."""
    return max(float(np.cos(np.radians(2 * writing.angle))), 0)
