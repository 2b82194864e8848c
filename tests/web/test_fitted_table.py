"""A sheet that was torn in three, on the light table and in its figure."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from gdask.light_table.geometry import as_map, moved
from gdask.web.selection import link
from tests.cli.conftest import cli  # noqa: F401
from tests.pipeline.test_fits import torn  # noqa: F401
from tests.web.browsing import drag, drawn, middle, picture, press
from tests.web.library import Site
from tests.web.tables import edge


@pytest.fixture
def site(torn, tmp_path):  # noqa: F811
    return Site(torn / "store", tmp_path / "verdicts.sqlite")


@pytest.fixture
def truth(torn):  # noqa: F811
    """Each piece's true map from its recto photograph to the sheet."""
    rows = pd.read_csv(torn / "sheets.csv").itertuples()
    return {row.shelfmark: as_map(list(map(float, row.transform.split()))) for row in rows}


def test_a_join_opens_as_its_sheet_was_and_is_assembled_so(site, truth, cli, tmp_path):  # noqa: F811
    table = site.data("table", join=site.join_of(min(truth)))
    pieces = [piece for piece in table["pieces"] if piece["shelfmark"] in truth]
    from_sheet = [as_map(piece["pose"]) @ np.linalg.inv(truth[piece["shelfmark"]]) for piece in pieces]
    for piece, own in zip(pieces, from_sheet, strict=True):
        truly = moved(edge(piece), from_sheet[0] @ np.linalg.inv(own))
        assert np.abs(truly - edge(piece)).mean() < 0.03 * np.ptp(edge(piece), axis=0).max()
    assert len(pieces) == 3 and "a fit proposed by gdask (weakest seam " in table["caption"][0]

    store = site.app.state.workbench.run_index.reader.location.url
    assert cli("assemble", store, *truth, tmp_path / "sheet.png", "--percent", 50).status == 0
    with Image.open(tmp_path / "sheet.png") as figure:
        assert figure.info["Description"].startswith(f"{' + '.join(truth)}: a fit proposed by gdask")


def test_a_candidates_tag_opens_the_fit_and_a_piece_snaps_to_it_on_either_side(page, truth):
    page.goto(link("/fragment", shelfmark=min(truth)))
    page.locator("#list").get_by_role("link", name="Edges").first.click()
    expect(page.locator("#caption")).to_contain_text("a fit proposed by gdask")
    on_table = page.locator("#pieces bdi").all_inner_texts()
    (third,) = set(truth) - set(on_table)
    page.get_by_label("Another shelfmark").fill(third)
    page.keyboard.press("Enter")
    expect(page.locator("#caption")).to_contain_text("weakest seam")

    page.get_by_role("button", name="Turn all over").click()
    fitted, at = drawn(page, third), middle(picture(page, third))
    drag(page, at, np.add(at, (45, 30)))
    expect(page.locator("#caption")).not_to_contain_text("weakest seam")
    press(page, "Shift+]", "f")
    expect(page.locator("#caption")).to_contain_text("weakest seam")
    assert drawn(page, third) == pytest.approx(fitted, abs=0.01)

    page.get_by_label("Move with the pieces it touches").check()
    before = drawn(page, on_table[0])
    press(page, "Shift+ArrowDown")
    assert (drawn(page, on_table[0]) - before)[:2, 2] == pytest.approx((0, 10), abs=0.01)
