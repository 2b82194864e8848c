"""Says in a scholar's words how far a run's proposals can be trusted."""

from gdask.store.manifest import Reliability
from gdask.wording import counted

FEW_HANDS = (
    "The collection holds few different hands, so gdask cannot learn what is ordinary in it, nor tell one "
    "manuscript from a few in like hands. Its probabilities are rough. Adding unrelated leaves would help."
)


def reliability_notes(reliability: Reliability | None) -> list[str]:
    """A sentence on the expected errors, one on the run's check of itself, and any warning."""
    if reliability is None:
        return []
    notes, check, false = [], reliability.self_check, reliability.expected_false
    if reliability.proposed_pairs:
        expected = f"about {false:,.0f}" if false >= 1 else "fewer than one"
        pairs = counted(reliability.proposed_pairs, "new pair")
        notes.append(
            f"Of the {pairs} that gdask finds more likely than not, it expects {expected} to be false."
        )
    if check.leaves:
        notes.append(
            f"As a check, it took apart {counted(check.leaves, 'leaf', 'leaves')} written on both sides. "
            f"The recto found its own verso before any stranger in {check.first:,}, and as a likely match "
            f"in {check.likely:,}. Joins are harder, since they seldom share a camera."
        )
    return notes + [FEW_HANDS] * reliability.few_hands
