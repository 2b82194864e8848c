import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from gdask.light_table.caption import isolated
from gdask.light_table.lettering import Lettering


def ink(text):
    """The columns of a line of text as a figure draws it."""
    lettering, figure = Lettering(text), Figure(figsize=(4, 0.5))
    for ems, run in lettering.runs(text):
        figure.text(0.02 + ems * 20 / 72 / 4, 0.3, run, size=20, family=lettering.families)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return (np.asarray(canvas.buffer_rgba())[..., 0] < 200).sum(axis=0)


@pytest.mark.filterwarnings("error")
def test_hebrew_runs_leftward_and_arabic_is_joined():
    # The lamed is tall and the yod tiny, so the first letter shows at which end it stands.
    columns = np.trim_zeros(ink(isolated("ליייי")))
    assert columns[-8:].sum() > 1.3 * columns[:8].sum()
    assert np.trim_zeros(ink(isolated("مخطط"))).all()


def test_a_character_that_no_font_has_is_given_by_its_number():
    assert Lettering("MS \U0010fffd").lines("MS \U0010fffd", 99) == ["MS [U+10FFFD]"]
