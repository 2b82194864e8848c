from hypothesis import given
from hypothesis import strategies as st

from gdask.annotations.disputes import with_disputes
from gdask.annotations.verdicts import Verdict
from tests.annotations.runs import judgement


@given(
    st.lists(st.tuples(st.permutations("ABCDEF"), st.sampled_from(["same manuscript", "no"])), max_size=12)
)
def test_what_is_left_undisputed_is_consistent_and_only_a_contradiction_disputes(drawn):
    def contradictory(verdicts):
        part = {name: {name} for name in "ABCDEF"}
        for each in (each for each in verdicts if each.verdict != "no"):
            merged = part[each.shelfmark_a] | part[each.shelfmark_b]
            part |= dict.fromkeys(merged, merged)
        return any(each.verdict == "no" and each.shelfmark_b in part[each.shelfmark_a] for each in verdicts)

    verdicts = [Verdict(**vars(judgement(*names[:2], kind)), id=1, date="") for names, kind in drawn]
    left = [each for each in with_disputes(verdicts) if not each.disputed]
    assert not contradictory(left)
    assert (len(left) < len(verdicts)) == contradictory(verdicts)
