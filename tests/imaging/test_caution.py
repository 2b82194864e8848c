from dataclasses import replace

import pytest

from gdask.demo.camera import photograph
from gdask.imaging import prepare as preparing
from gdask.imaging.caution import CROSSWISE, DIRECTION, MARKED, NOT_WRITING, OVERLOOKED, SPACING, caution_for
from gdask.imaging.prepared import Correction
from tests.imaging.photographs import DEFAULT, side


@pytest.fixture(scope="module")
def plain():
    """What preparation finds on a plainly written leaf: its main writing and the detector's map."""
    seen = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preparing, "caution_for", lambda *given: seen.append(given) or caution_for(*given))
        preparing.prepare(photograph(side(1), 10).image, DEFAULT)
    ((findings, found, _),) = seen
    return findings[0], found


def spoiled(finding, probability=None, **measurements):
    block = replace(finding.lines.block, probability=probability or finding.lines.block.probability)
    return [replace(finding, lines=replace(finding.lines, block=block, **measurements))]


@pytest.mark.parametrize("written", [True, False])
def test_a_plain_photograph_is_not_marked(written):
    prepared = preparing.prepare(photograph(side(2, written=written), -20).image, DEFAULT)
    assert (prepared.caution, bool(prepared.writings)) == ("", written)
    assert prepared.doubt < MARKED


@pytest.mark.parametrize(
    ("fault", "check", "correction"),
    [
        ({"probability": 0.6}, NOT_WRITING, Correction(written=True)),
        ({"turned": 8}, DIRECTION, Correction(angle=10)),
        ({"repeat": 0.5, "stretched": 0.4}, SPACING, Correction(line_pitch=48)),
    ],
)
def test_a_doubt_is_named_until_it_is_corrected(plain, fault, check, correction):
    finding, found = plain
    assert caution_for(spoiled(finding, **fault), found, Correction()).reason == check.reason
    assert caution_for(spoiled(finding, **fault), found, correction).reason == ""


def test_the_gravest_doubt_is_given_and_ranks_the_photograph(plain):
    finding, found = plain
    slight = caution_for(spoiled(finding, probability=0.7), found, Correction())
    grave = caution_for(spoiled(finding, probability=0.7, turned=15), found, Correction())
    assert (slight.reason, grave.reason) == (NOT_WRITING.reason, DIRECTION.reason)
    assert MARKED < slight.doubt < grave.doubt < 1


def test_as_much_writing_across_the_main_one_puts_its_direction_in_doubt(plain):
    finding, found = plain
    across = replace(finding, lines=replace(finding.lines, block=replace(finding.lines.block, angle=-80)))
    assert caution_for([finding, finding], found, Correction()).reason == ""
    assert caution_for([finding, across], found, Correction()).reason == CROSSWISE.reason


def test_a_side_called_blank_is_marked_if_letters_were_seen_on_it(plain):
    assert caution_for([], plain[1], Correction()).reason == OVERLOOKED.reason
