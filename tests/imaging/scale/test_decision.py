import numpy as np
import pytest

from gdask.imaging.rasters import turn
from gdask.imaging.scale.decision import ScaleClaims, decide_scales, extent_of

NAN = np.nan
UNKNOWN = {
    "correction": NAN,
    "measured": NAN,
    "measured_from": "ruler",
    "iiif": NAN,
    "dpi": NAN,
    "catalogue_mm": (NAN, NAN),
    "extent": (1000, 1500),
    "source": 0,
    "leaf": -1,
}


def decided(*rows, **options):
    columns = {name: np.array([row.get(name, blank) for row in rows]) for name, blank in UNKNOWN.items()}
    scales, sources = decide_scales(ScaleClaims(**columns), **options)
    return [
        None if not source and np.isnan(scale) else (round(scale, 2), source)
        for scale, source in zip(scales, sources, strict=True)
    ]


def test_the_surest_claim_wins():
    claims = {"correction": 7, "measured": 8, "iiif": 9, "dpi": 254, "catalogue_mm": (75, 50)}
    found = [decided(dict(list(claims.items())[i:]), trust_dpi=True)[0] for i in range(6)]
    assert found == [(7, "correction"), (8, "ruler"), (9, "iiif"), (10, "dpi"), (20, "catalogue"), None]


def test_graph_paper_is_named():
    assert decided({"measured": 8, "measured_from": "graph paper"}) == [(8, "graph paper")]


@pytest.mark.parametrize("witness", [{"measured": 10.1}, {"catalogue_mm": (150, 101)}, {"correction": 10}])
def test_a_dpi_is_believed_where_its_source_bears_it_out(witness):
    others = {"dpi": 254}, {"dpi": 72}, {"dpi": 254, "source": 1}, {"dpi": 254, "source": -1}
    assert decided(*[witness | {"dpi": 254}] * 3, *others)[3:] == [(10, "dpi"), None, None, None]


def test_a_default_dpi_is_not_believed_for_a_few_chance_agreements():
    rulers = [{"dpi": 300, "measured": scale} for scale in (11.8, 11.7, 11.9, 6, 8, 15)]
    assert decided(*rulers, {"dpi": 300})[-1] is None


def test_a_dpi_can_be_trusted_for_some_images_only():
    assert decided({"dpi": 254}, {"dpi": 254}, trust_dpi=np.array([True, False])) == [(10, "dpi"), None]


def test_two_sides_of_a_leaf_are_one_witness():
    sides = [{"dpi": 254, "measured": 10, "leaf": leaf} for leaf in (0, 0, 1, 1)]
    assert decided(*sides, {"dpi": 254})[-1] is None


def test_a_catalogue_size_of_another_shape_is_not_the_pieces():
    assert decided({"catalogue_mm": (200, 210)}) == [None]


@pytest.mark.parametrize("claim", [{"catalogue_mm": (70, 105)}, {"iiif": 2.83}], ids=["text block", "72 dpi"])
def test_a_source_that_its_rulers_contradict_is_not_believed(claim):
    found = decided(*[claim | {"measured": 10}] * 3, claim, claim | {"source": 1})
    assert found[3] is None
    assert found[4] is not None


def test_the_other_side_gives_its_size_rather_than_its_scale():
    recto, verso = {"measured": 10, "leaf": 0}, {"extent": (750, 500), "leaf": 0}
    detail, stranger = {"extent": (900, 900), "leaf": 0}, {"leaf": 1}
    assert decided(recto, verso, detail, stranger, {})[1:] == [(5, "other side"), None, None, None]


def test_sides_that_disagree_lend_nothing():
    assert decided({"measured": 10, "leaf": 0}, {"measured": 20, "leaf": 0}, {"leaf": 0})[2] is None


@pytest.mark.filterwarnings("error")
def test_impossible_claims_are_unknown():
    rows = (
        {"dpi": 0},
        {"dpi": 1},
        {"iiif": np.inf},
        {"catalogue_mm": (0, 5)},
        {"extent": (0, 0), "source": NAN},
    )
    assert decided(*rows, trust_dpi=True) == [None] * 5


def test_no_images_give_no_rows():
    columns = {name: np.array([blank])[:0] for name, blank in UNKNOWN.items()}
    assert [len(column) for column in decide_scales(ScaleClaims(**columns))] == [0, 0]


def test_a_piece_is_measured_along_its_lines():
    kite = np.array([[0, 100], [150, 0], [400, 100], [150, 200]]) @ turn(30)[:2, :2].T
    oblong = np.array([[0, 0], [400, 0], [400, 200], [0, 200]]) @ turn(30)[:2, :2].T
    assert extent_of(kite, 30) == pytest.approx((400, 200))
    assert sorted(extent_of(oblong, None)) == pytest.approx([200, 400], rel=1e-4)
