"""The hand as evidence, and the five allowances that it needs. `matching` works out their weights."""

import numpy as np

from gdask.evidence.kind import Kind, Observed

# Each holds from its weight upward: odds of about 150 to 1, 7 to 1, and 1 to 7.
LIKENESS = ((5, "very alike"), (2, "alike"), (-2, "somewhat alike"), (-np.inf, "unlike"))


class Hand(Kind):
    """How alike the handwriting is. All pairs are searched by it."""

    name = "hand"

    def observe(self, pair: Observed) -> str:
        return f"The hands are {next(words for least, words in LIKENESS if pair.weight >= least)}"


class Crowd(Kind):
    """A likeness says less where many other leaves share it."""

    name = "crowd"

    def observe(self, pair: Observed) -> str:
        return "Other leaves are in hands much like these"


class Caution(Kind):
    """Two leaves that were misread look alike, whoever wrote them."""

    name = "caution"

    def observe(self, pair: Observed) -> str:
        return "Both photographs were hard to read, and may be alike for that reason"


class Group(Kind):
    """What the two leaves' likeliest partners add: their pooled hand, size and material."""

    name = "group"

    def observe(self, pair: Observed) -> str:
        return f"Their likeliest partners agree {'more' if pair.weight > 0 else 'less'} than these two do"


class Partners(Kind):
    """Where most joins are large, third leaves make a pair likelier, and one without any is doubtful."""

    name = "partners"

    def observe(self, pair: Observed) -> str:
        if pair.weight > 0:
            return "They and their likeliest partners bear each other out"
        return "No third leaf clearly goes with both"


class OtherBook(Kind):
    """The hand can show no more than one scribe."""

    name = "scribe"

    def observe(self, pair: Observed) -> str:
        return "One scribe may have written two books"
