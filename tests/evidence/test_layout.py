import numpy as np
import pytest

from gdask.evidence.kind import UNKNOWN
from gdask.evidence.layout import MEASURES, Layout

nan = np.nan


@pytest.mark.parametrize(
    ("other", "level"),
    [
        ((20, 30, 2), 0),
        ((20, 32, 2), 1),
        ((20, 30, 1), 3),
        ((nan, 30, nan), UNKNOWN),
        ((20, nan, 2), UNKNOWN),
        ((nan, 45, nan), UNKNOWN),
        ((nan, nan, nan), UNKNOWN),
    ],
)
def test_a_layout_agrees_as_its_worst_measure_and_one_alone_says_nothing(other, level):
    described = Layout().describe(dict(zip(MEASURES, np.transpose([(20, 30, 2), other]), strict=True)))
    assert Layout().levels(described[:1], described[1:]).tolist() == [level]


def test_the_layout_of_two_whole_leaves_is_not_counted_beside_their_dimensions():
    described = Layout().describe(dict.fromkeys(MEASURES, np.full(3, 20)) | {"width_pitches": [40, 40, nan]})
    assert Layout().levels(described[:1], described[1:]).tolist() == [UNKNOWN, 0]
