import numpy as np

from gdask.imaging.detector import search
from gdask.imaging.pyramid import pyramid
from gdask.imaging.rasters import as_grey, sample
from tests.imaging.photographs import lay, side, table


def mapped(picture, monkeypatch):
    """The probability of writing at each pixel, and the width of the finest level that was read."""
    widths, answers = [], search.answers
    monkeypatch.setattr(search, "answers", lambda grey: widths.append(grey.shape[1]) or answers(grey))
    found = search.map_writing(pyramid(as_grey(picture), np.eye(3)))
    return sample(found.probability, np.linalg.inv(found.to_photograph), picture.shape), max(widths)


def test_a_level_that_suits_no_writing_is_not_read(monkeypatch):
    picture = table("white", (480, 800))
    leaf = lay(picture, side(), 20, 20)
    probability, finest = mapped(picture, monkeypatch)
    assert finest == 400
    assert probability[leaf].mean() > 0.5


def test_a_little_small_writing_beside_large_is_still_read(monkeypatch):
    picture = table("white", (480, 800))
    lay(picture, side(), 20, 20)
    gloss = lay(picture, side(1, lines=5), 200, 600, scale=0.25)
    probability, finest = mapped(picture, monkeypatch)
    assert finest == 800
    assert probability[gloss].mean() > 0.4
