"""A fit of two edges as evidence. `edges/` finds and judges it."""

from gdask.evidence.kind import Kind, Observed

# From this probability a fit is proposed, and counts as evidence.
LIKELY = 0.5


class EdgeFit(Kind):
    """Two pieces of one sheet are of one manuscript. That edges do not fit says nothing."""

    name = "edges"

    def observe(self, pair: Observed) -> str:
        return "Their edges fit together"
