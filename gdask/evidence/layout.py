"""Layout as evidence: the text's width, its lines to a page and its columns, where the margins survive."""

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.kind import UNKNOWN, Graded, Observed, graded, logs
from gdask.evidence.size import IN_PITCHES

# Each field of the record, and its words.
MEASURES = {
    "text_width": "text {:.0f} and {:.0f} line pitches wide",
    "text_height": "{:.0f} and {:.0f} lines to a page",
    "columns": "{:.0f} and {:.0f} columns",
}


class Layout(Graded):
    """The three go together, so they count once, by the one that agrees least.

    Strangers often agree in width or in lines, so both must be known. Two whole leaves are left to
    `Dimensions`, which would count the same agreement again.
    """

    name = "layout"
    expected = (0, 0, 0, 0)

    def describe(self, records: Arrays) -> np.ndarray:
        return logs(records, *MEASURES, IN_PITCHES[0])

    def levels(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        width, height, columns, whole = np.moveaxis(np.abs(first - second), -1, 0)
        levels = graded(np.fmax(np.fmax(width, height), columns), (0.04, 0.08, 0.16))
        return np.where(np.isnan(width + height) | ~np.isnan(whole), np.int8(UNKNOWN), levels)

    def observe(self, pair: Observed) -> str:
        values = {words: (pair.first[name], pair.second[name]) for name, words in MEASURES.items()}
        text = "; ".join(words.format(*both) for words, both in values.items() if not np.isnan(both).any())
        return text[0].upper() + text[1:]
