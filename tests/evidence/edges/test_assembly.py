"""Sheets of squares, ten line pitches wide."""

import numpy as np
import pytest

from gdask.evidence.edges.assembly import Link, assemble
from gdask.evidence.edges.contour import MIRROR, evenly, similarity
from gdask.evidence.edges.description import Edges

OUTLINE = evenly(np.array([-5 - 5j, 5 - 5j, 5 + 5j, -5 + 5j]), 320)[0]
SQUARES = dict.fromkeys("ABCD", Edges(OUTLINE, np.ones(320, bool), np.zeros(0), np.zeros(2), np.eye(3)))


def link(pair, probability, shift):
    return Link(*pair, probability, 10, similarity(1, shift))


def chances(links):
    return {"".join(sorted(each[:2])): each.probability for each in links}


def test_a_chain_is_one_sheet_and_the_seam_that_closes_it_follows():
    links = [link("DC", 0.9, -10), link("AB", 0.99, 10), link("BD", 0.8, 10j)]
    (sheet,), others = assemble(SQUARES, links)
    assert [complex(*sheet.transforms[name][:2, 2]) for name in "ABCD"] == [0, 10, 10j, 10 + 10j]
    assert chances(sheet.links) == pytest.approx({"AB": 0.99, "CD": 0.9, "BD": 0.8, "AC": 0.99 * 0.9 * 0.8})
    assert others == []


def test_a_place_is_given_to_the_surer_of_two_pieces():
    sheets, others = assemble(SQUARES, [link("AC", 0.9, 10 + 1j), link("AB", 0.95, 10), link("AD", 0.3, -10)])
    assert [list(each.transforms) for each in sheets] == [["A", "B"], ["C"], ["D"]]
    assert chances(others) == pytest.approx({"AC": 9 / (1 + 9 + 19), "AD": 0.3}, abs=1e-4)


def test_two_certain_fits_that_exclude_each_other_are_not_both_proposed():
    _, (refused,) = assemble(SQUARES, [link("AB", 1.0, 10), link("AC", 1.0, 10)])
    assert refused.probability < 0.5


@pytest.mark.parametrize(("shift", "holds"), [(-5 + 10.2j, True), (-10, False)])
def test_a_fit_within_a_sheet_must_agree_with_it(shift, holds):
    links = [link("AB", 0.99, 10), link("AC", 0.98, 5 + 10j), link("BC", 0.6, shift)]
    (sheet, _), others = assemble(SQUARES, links)
    (closing,) = [each for each in sheet.links if set(each[:2]) == {"B", "C"}]
    assert complex(*closing.transform[:2, 2]) == pytest.approx(shift if holds else -5 + 10j)
    assert others == []


def test_a_piece_that_is_turned_over_turns_its_neighbours_too():
    links = [link("BC", 0.99, -10), Link("A", "B", 0.9, 10, similarity(1, 10) @ MIRROR)]
    sheet = assemble(SQUARES, links)[0][0]
    np.testing.assert_allclose(sheet.transforms["C"], similarity(1, 20) @ MIRROR, atol=1e-9)
