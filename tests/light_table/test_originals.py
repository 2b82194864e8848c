import numpy as np
from PIL import Image

from gdask.catalogue.photographs import read_photograph
from gdask.images import limits
from gdask.imaging.prepared import Prepared
from gdask.imaging.preview import preview
from gdask.io.access import Access
from gdask.light_table.originals import read_original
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
