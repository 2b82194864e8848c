import numpy as np
import pytest

from gdask.evidence.kind import UNKNOWN
from gdask.evidence.layout import BY_CHANCE, MEASURES, Layout

nan = np.nan


@pytest.mark.parametrize(
    ("other", "level"),
    [
        ((20, 30, 2), 0),
        ((20, 32, 2), 1),
        ((20, 30, 1), 3),
        ((nan, 30, nan), BY_CHANCE),
        ((20, nan, 2), BY_CHANCE),
        ((nan, 45, nan), 3),
        ((nan, nan, nan), UNKNOWN),
    ],
)
def test_a_layout_agrees_as_its_worst_measure_and_one_alone_may_be_chance(other, level):
    described = Layout().describe(dict(zip(MEASURES, np.transpose([(20, 30, 2), other]), strict=True)))
    assert Layout().levels(described[:1], described[1:]).tolist() == [level]
