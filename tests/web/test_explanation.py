from dataclasses import replace

import numpy as np
import pytest

from gdask.arrays import stack
from gdask.config import Config
from gdask.handwriting.attribution import CELL, telling_pairs
from gdask.handwriting.methods import method_for
from gdask.store.segments import arrays_of
from gdask.web.views.photo_view import stored_photo_view


@pytest.fixture
def run_index(site):
    return site.app.state.workbench.run_index


def writings_of(run_index, shelfmark):
    records = run_index.records_of(run_index.number((shelfmark, "1")))
    return [writing for record in records for writing in stored_photo_view(run_index, record).writings]


def model_of(run_index):
    return arrays_of(run_index.reader.location, run_index.reader.run.paths.model)


def erased(writings, spots):
    inks, reach = [writing.ink.copy() for writing in writings], int(CELL / 2)
    for number, x, y in np.array(spots, int):
        inks[number][max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach] = 0
    return [replace(writing, ink=ink) for writing, ink in zip(writings, inks, strict=True)]


def test_erasing_the_places_costs_the_score_more_than_erasing_other_letters(run_index):
    method, model = method_for(Config().method), model_of(run_index)
    pair, rng = [writings_of(run_index, each) for each in ("T-S 12.1", "T-S 12.2")], np.random.default_rng(0)

    def score_without(spots):
        rows = [stack([method.describe(erased(*each), model)]) for each in zip(pair, spots, strict=True)]
        return method.score(*rows, None).item()

    def any_letters(writings, count):
        inked = np.concatenate(
            [np.insert(np.argwhere(w.ink.T > 128), 0, n, 1) for n, w in enumerate(writings)]
        )
        return rng.choice(inked, count)

    places = telling_pairs(*pair, model, 16)
    chosen = [[(place.writing, place.x, place.y) for place in side] for side in zip(*places, strict=True)]
    others = [score_without([any_letters(each, len(places)) for each in pair]) for _ in range(4)]
    assert score_without(chosen) < min(others)


def test_the_places_lie_where_two_leaves_share_a_hand(run_index):
    ours, stranger, theirs = (writings_of(run_index, each)[:1] for each in ("ENA 1", "L 1", "ENA 3"))
    places = telling_pairs(stranger + ours, theirs, model_of(run_index), 8)
    assert sum(place.writing for place, _ in places) >= 7


def test_without_the_default_model_a_copy_pairs_each_letter_with_itself(run_index):
    [writing] = writings_of(run_index, "ENA 1")[:1]
    moved = replace(writing, ink=np.pad(writing.ink, ((6, 0), (34, 0))))
    places = telling_pairs([writing], [moved], None, 8)
    assert [(b.x - a.x, b.y - a.y) for a, b in places] == [pytest.approx((34, 6), abs=1.5)] * 8


def test_ink_without_strokes_has_no_places(run_index):
    writings = writings_of(run_index, "ENA 1")
    assert (
        telling_pairs([replace(writings[0], ink=writings[0].ink // 8)], writings, model_of(run_index), 8)
        == []
    )
