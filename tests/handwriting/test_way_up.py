"""Scripts and their ways up, on the drawn alphabet and on a second that is nearly its half turn."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from gdask.demo.scribe import invent_scribe, render_writing
from gdask.handwriting.contours import LETTER, MIRROR, describe_contours
from gdask.handwriting.description import turn_upright
from gdask.handwriting.way_up import WayUp, orient
from gdask.imaging.prepared import STANDARD_PITCH, Writing

MAJORITY, MINORITY = range(40), range(40, 50)


def writing(hand, inverted=False):
    ink = render_writing(invent_scribe(hand), (320, 400), STANDARD_PITCH, np.random.default_rng(hand))
    # Letters that hang where the majority's stand, which one vote over the collection would turn over.
    ink = ink[::-1] if hand >= MINORITY.start else ink
    ink = ink[::-1, ::-1] if inverted else ink
    return Writing(np.rint(ink * 255).astype(np.uint8), np.eye(2, 3), 0, STANDARD_PITCH, 8)


def fit(writings):
    learner, sample = WayUp(), [[each] for each in writings]
    dictionary = learner.fit_dictionary([learner.survey(leaf, len(sample)) for leaf in sample])
    return learner.fit_model(dictionary, [learner.augment(leaf, dictionary, 0) for leaf in sample])


@cache
def model():
    return fit(writing(hand, hand % 10 == 3) for hand in (*MAJORITY, *MINORITY))


@pytest.mark.parametrize("hands", [MAJORITY, MINORITY, range(50, 56)], ids=["majority", "minority", "unseen"])
def test_each_script_stands_its_own_way_up_though_a_tenth_of_its_photographs_are_inverted(hands):
    found = [orient(writing(hand, hand % 10 == 3), model()).upside_down for hand in hands]
    assert np.mean(np.equal(found, [hand % 10 == 3 for hand in hands])) >= 0.95


@pytest.mark.parametrize(("hands", "script"), [(MAJORITY, 1), (MINORITY, 2)])
def test_each_alphabet_is_a_script_and_the_commoner_comes_first(hands, script):
    assert np.mean([orient(writing(hand), model()).script == script for hand in hands]) >= 0.9


def test_an_angle_that_a_user_gives_overrules_the_model():
    slanted = replace(writing(0), angle=10)
    for angle, found in ((None, 10), (10, 10), (-170, -170), (190, -170)):
        assert turn_upright([[slanted]], model(), [angle]).writings[0].angle == found


def test_a_mirror_permutes_the_descriptors():
    ink = writing(0).ink
    plain, mirrored = (describe_contours(each, 10**6, LETTER) for each in (ink, ink[:, ::-1].copy()))
    assert np.allclose(plain.descriptors.mean(axis=0)[MIRROR], mirrored.descriptors.mean(axis=0), atol=1e-3)


def test_mirror_images_are_found_either_way_up_and_nothing_else():
    plain = [writing(hand, hand % 10 == 3) for hand in range(24)]
    one_script = fit(plain[:16])
    checked = partial(orient, model=one_script, check_mirror=True)
    assert not any(checked(each).mirrored for each in plain)
    found = [checked(replace(each, ink=each.ink[:, ::-1].copy())).mirrored for each in plain]
    assert np.mean(found) >= 0.8
