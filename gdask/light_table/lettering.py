"""Finds fonts for a figure's text, whatever its scripts. Matplotlib then shapes it, right to left too."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path
from rich.cells import cell_len

# It comes with Matplotlib, and has Latin, Greek, Cyrillic, Hebrew, Arabic, Armenian and Georgian.
FAMILY = "DejaVu Sans"
# In ems, with room for capitals and digits.
LETTER_WIDTH, SPACE_WIDTH, SIDE_BEARINGS = 0.6, 0.32, 0.1


class Lettering:
    """The font families that can set some text, and the characters for which this machine has none."""

    def __init__(self, text: str) -> None:
        self.families = [FAMILY]
        self.lacking = {each for each in text if unicodedata.category(each) not in ("Cc", "Cf")}
        self.lacking -= _letters(font_manager.findfont(FAMILY), frozenset(self.lacking))
        # Plain faces have the shortest names.
        for path in sorted(font_manager.findSystemFonts(), key=lambda p: (len(p), p)) if self.lacking else ():
            if held := _letters(path, frozenset(self.lacking)):
                font_manager.fontManager.addfont(path)
                self.families.append(FT2Font(path).family_name)
                self.lacking -= held

    def lines(self, text: str, ems: float) -> list[str]:
        """The text in lines of at most this width. A character without a font is given by its number."""
        spelled = "".join(f"[U+{ord(each):04X}]" if each in self.lacking else each for each in text)
        widening = max(cell_len(spelled) / max(len(spelled), 1), 1)
        return textwrap.wrap(spelled, int(ems / LETTER_WIDTH / widening), break_on_hyphens=False)

    def runs(self, line: str) -> Iterator[tuple[float, str]]:
        """A line's isolated parts, each with its place in ems.

        Set apart, each keeps its own direction. The marks that isolate them would take up room in a PDF.
        """
        x, font = 0.0, font_manager.FontProperties(family=self.families, size=1)
        for run in re.split("[\u2068\u2069]", line):
            x += SPACE_WIDTH * (len(run) - len(run.lstrip()))
            if text := run.strip():
                yield x, text
                width, *_ = text_to_path.get_text_width_height_descent(text, font, False)
                x += width + SIDE_BEARINGS + SPACE_WIDTH * (len(run) - len(run.rstrip()))


@lru_cache(4096)
def _letters(path: str, wanted: frozenset[str]) -> set[str]:
    """Those of these characters that a font file can draw at any size."""
    with suppress(OSError, RuntimeError):  # A machine's fonts include files that FreeType cannot read.
        if wanted and (font := FT2Font(path)).scalable:
            return {each for each in wanted if font.get_char_index(ord(each))}
    return set()
