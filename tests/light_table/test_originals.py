import numpy as np
import pytest
from PIL import Image

from gdask.catalogue.photographs import read_photograph
from gdask.images import limits
from gdask.imaging.prepared import Prepared
from gdask.imaging.preview import preview
from gdask.io.access import Access
from gdask.light_table.originals import read_original, shown_zoom
from gdask.store.prepared import Preview


def test_a_photograph_that_the_run_reduced_is_read_whole_for_print(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", 50_000)
    pixels, url = (
        np.random.default_rng(0).integers(256, size=(301, 401, 3), dtype=np.uint8),
        f"{tmp_path}/a.png",
    )
    Image.fromarray(pixels).save(url)
    seen = read_photograph(url, Access())
    picture = Preview(*preview(seen.pixels, Prepared((), ())), seen.pixels.shape[1::-1], seen.reduction)
    assert np.array_equal(read_original(url, Access(), picture, full_size=True), pixels)
    assert read_original(url, Access(), picture).shape == (150, 200, 3)


def test_a_region_that_the_run_read_finely_is_not_taken_for_changed(tmp_path, monkeypatch):
    Image.radial_gradient("L").resize((400, 300)).save(tmp_path / "a.png")
    for start in range(4):
        url = f"{tmp_path}/a.png#xywh={start},{start},202,202"
        with limits.wanting(limits.FULL_SIZE):
            pixels = read_photograph(url, Access()).pixels
        monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", 50_000)
        picture = Preview(*preview(pixels, Prepared((), ())), pixels.shape[1::-1], 1)
        assert len(read_original(url, Access(), picture)) == pytest.approx(101, abs=1)


@pytest.mark.parametrize(
    ("size", "reduction", "zoom"),
    [
        ((2000, 1500), 1, 1),
        ((2000, 1500), 2, 2),
        ((2000, 1500), 3, 1),
        ((2500, 1800), 2, 1),
        ((5000, 4000), 1, 0.5),
    ],
)
def test_a_photograph_is_shown_at_up_to_16_megapixels_whatever_the_run_read(size, reduction, zoom):
    assert shown_zoom(Preview(size=size, reduction=reduction)) == zoom
