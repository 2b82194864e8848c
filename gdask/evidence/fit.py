"""A fit of two edges as evidence. `edges/` finds and judges it."""

from gdask.evidence.kind import Kind, Observed

# From these probabilities a fit is proposed, and counts as evidence.
LIKELY, SUGGESTIVE = 0.5, 0.1
FITS, MAY_FIT = 0, 1


class EdgeFit(Kind):
    """Two pieces of one sheet are of one manuscript. That edges do not fit says nothing."""

    name = "edges"

    def observe(self, pair: Observed) -> str:
        return "Their edges fit together" if pair.level == FITS else "Their edges might fit together"
