"""The default method's accuracy on a drawn collection that needs nearly all of its steps."""

import gdask
from tests.accuracy import accuracy, below_floors
from tests.hard_collection import draw_hard_collection

# Each lies between the whole method's figure and those with a step switched off. Drawn hands do without the
# damping of scripts, which tests/handwriting/test_score.py guards instead.
# After a change to the method, see them side by side with `python -m benchmarks.guard WORK`.
FLOORS = {
    "writing found": 0.97,
    "upright": 0.95,
    "top-1": 0.93,
    "mAP": 0.94,
    "pair AP": 0.92,
    "precision": 0.975,
    "recall": 0.82,
}


def test_near_alike_hands_are_told_apart_on_poor_photographs(client, tmp_path):
    results = gdask.run(draw_hard_collection(tmp_path), tmp_path / "store", client=client)
    figures = accuracy(results, tmp_path / "truth.csv")
    assert not below_floors(figures, FLOORS), figures
