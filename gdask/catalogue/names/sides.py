"""Parses the ways of writing recto and verso, alone or after a leaf's number."""

import re

from gdask.io.table_reader import NO_VALUE, folded

_RECTO = ("r", "recto", "ro", "r°", "a", "front", "obverse", "רקטו", "א", "ע״א", 'ע"א')
_VERSO = ("v", "verso", "vo", "v°", "b", "back", "reverse", "ורסו", "ב", "ע״ב", 'ע"ב')
_SIDES = dict.fromkeys(_RECTO, "recto") | dict.fromkeys(_VERSO, "verso") | dict.fromkeys(NO_VALUE, "")
_FOLIO = re.compile(
    r"(?:f(?:ol(?:io)?)?[. _-]*)?0*(\d+[a-qs-uw-z]??)[. _-]*(recto|verso|r|v)\.?", re.IGNORECASE
)
# "2nd", "part 1", "bis" and "B" count leaves. "uv", "detail 2", "600dpi" and "v2" describe a photograph.
_COUNTS = re.compile(r"\d|\b(?:bis|ter|first|second|third|[ivx]+|[^\W\d_])\b")
_DESCRIBES = re.compile(
    r"\d ?(?:dpi|ppi|px|nm|bit)\b|\b(?:v|version|copy|detail|shot|take|scan|uv|ir)(?![^\W\d_])"
)


def side_of(text: str) -> str | None:
    """The side that a text names: "recto", "verso", "" if it says unknown, or None if it is no side."""
    return _SIDES.get(folded(text).strip(" .()"))


def leaf_and_side(text: str) -> tuple[str, str] | None:
    """The leaf and side in "12r", "f. 12 verso" and the like, or None."""
    found = _FOLIO.fullmatch(text)
    return (found[1], _SIDES[found[2].casefold()]) if found else None


def counts_leaves(remark: str) -> bool:
    """Whether the words behind a side tell two leaves of one number apart, rather than two photographs."""
    remark = folded(remark).replace("_", " ")
    return bool(_COUNTS.search(remark)) and not _DESCRIBES.search(remark)
