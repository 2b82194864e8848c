"""Placing and judging drawn pieces, whose true places are known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from gdask.evidence.edges.description import describe_edges
from gdask.evidence.edges.judge import TAUGHT_SHARE, place
from gdask.evidence.edges.odds import probabilities
from gdask.evidence.edges.packing import pack_edges, unpack_edges
from gdask.evidence.edges.profiles import PROFILE
from gdask.evidence.edges.tables import Tabled
from tests.evidence.edges.pieces import PITCH, broken, face, miss, piece, sheet


def best(a, b):
    """The best placement's transform, and its probability for two leaves that are known to join."""
    if not (found := place(a.tabled, b.tabled)):
        return None, 0
    return found[0].transform, probabilities(found[0].weight, found[0].of_all, 10, TAUGHT_SHARE)


@pytest.mark.parametrize(
    "photographed",
    [
        {"angle": 97, "scale": 1.4},
        {"angle": -170, "pitch_error": 1.07},
        {"scale": 1.2, "ruler": True, "pitch_error": 1.6},
        {"shown": "vr", "angle": 20},
        {"shown": "v"},
    ],
    ids=[
        "turned and larger",
        "pitch a little off",
        "only the ruler right",
        "sides swapped",
        "only the verso",
    ],
)
def test_a_tear_is_fitted_however_it_was_photographed(photographed):
    first, second = broken(1, "tear")
    a = piece(sheet(1), first, "rv" if photographed.get("shown") == "vr" else "r", ruler=True)
    b = piece(sheet(1), second, **photographed)
    transform, probability = best(a, b)
    assert miss(a, b, transform) < 0.3
    assert probability > 0.5
    assert (np.linalg.det(transform) < 0) == photographed.get("shown", "r").startswith("v")


@pytest.mark.parametrize(("kind", "wear"), [("zigzag", 0.03), ("steps", 0.03), ("tear", 0.2), ("cut", 0.01)])
def test_most_breaks_of_each_kind_are_placed(kind, wear):
    pairs = [[piece(sheet(seed), mask) for mask in broken(seed, kind, wear=wear)] for seed in range(5)]
    assert sum(miss(a, b, best(a, b)[0]) < 0.5 for a, b in pairs) >= 4


def test_pieces_of_different_sheets_do_not_fit():
    ours, theirs = (
        [piece(sheet(n), mask) for n in seeds for mask in broken(n, "tear")] for seeds in ((0, 1), (2, 3))
    )
    assert max(best(a, b)[1] for a, b in product(ours, theirs)) < 0.5


def test_straight_bare_edges_fit_anything_and_so_prove_nothing():
    leaves = []
    for seed in (0, 1):
        recto, whole = sheet(seed)[0], np.zeros_like(sheet(seed)[0].mask)
        whole[2 * PITCH : -2 * PITCH, 2 * PITCH : -2 * PITCH] = True
        picture = sheet(seed, written=False)[0].picture.copy()
        text = np.s_[4 * PITCH : -4 * PITCH, 4 * PITCH : -4 * PITCH]
        picture[text] = recto.picture[text]
        leaves.append(piece([replace(recto, picture=picture)], whole, ruler=True))
    transform, probability = best(*leaves)
    assert transform is not None
    assert probability < 0.2


@pytest.mark.parametrize("ruler", [True, False])
def test_a_blank_piece_is_found_at_any_angle_and_size(ruler):
    first, second = broken(1, "tear")
    a = piece(sheet(1), first, ruler=True)
    b = piece(sheet(1, written=False), second, angle=131, scale=1.3, ruler=ruler)
    assert not b.tabled.edges.is_written
    assert miss(b, a, best(b, a)[0]) < 0.3


def test_where_a_piece_runs_off_its_photograph_it_has_no_edge():
    cropped, _ = face(sheet(1)[0])
    width = cropped.size[0] // 2
    cropped = replace(
        cropped, outline=np.minimum(cropped.outline, (width, 1e9)), size=(width, cropped.size[1])
    )
    edges = describe_edges([cropped])
    assert 0.2 < np.mean(~edges.is_edge) < 0.45
    nowhere = Tabled(replace(edges, is_edge=np.zeros_like(edges.is_edge)))
    assert place(Tabled(edges), nowhere) == place(nowhere, Tabled(edges)) == []


def test_an_outline_with_the_same_ground_on_both_sides_is_no_edge():
    side = sheet(1)[0]
    whole, _ = face(replace(side, picture=np.where(side.ink[..., None] > 0.5, side.picture, np.uint8(220))))
    middle = whole.outline.mean(axis=0)
    column = replace(whole, outline=middle + 0.4 * (whole.outline - middle), angle=0, line_pitch=PITCH)
    assert describe_edges([whole]).is_edge.mean() > 0.95
    assert describe_edges([column]).is_edge.mean() < 0.05


def test_ink_is_read_up_to_the_very_edge():
    edges = piece(sheet(1), broken(1, "tear")[0]).tabled.edges
    stroke, text = (edges.profiles[:, 0, PROFILE.index(name)].mean() for name in ("stroke", "text"))
    assert stroke == pytest.approx(text, rel=0.3)


def test_a_verso_of_another_shape_is_not_used():
    recto, verso, stranger = (
        face(side)[0] for side in (*sheet(1), replace(sheet(2)[1], mask=broken(2, "tear")[0]))
    )
    assert describe_edges([recto, verso]).profiles[:, 1, PROFILE.index("seen")].all()
    assert not describe_edges([recto, stranger]).profiles[:, 1].any()


@pytest.mark.parametrize("pitch", [1, 2000])
def test_a_piece_of_an_absurd_size_has_no_edges(pitch):
    assert describe_edges([replace(face(sheet(1)[0])[0], line_pitch=pitch)]) is None


def test_edges_survive_packing():
    edges = piece(sheet(1), broken(1, "tear")[0], "rv").tabled.edges
    packed = pack_edges([None, edges])
    assert unpack_edges(packed["points"][:0], packed["frames"][0], 4) is None
    again = unpack_edges(packed["points"], packed["frames"][1], 4)
    for name in ("outline", "is_edge", "profiles", "waves", "to_photograph"):
        np.testing.assert_allclose(getattr(again, name), getattr(edges, name), atol=0.003)
