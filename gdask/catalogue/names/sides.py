"""Parses the ways of writing recto and verso, alone or after a leaf's number."""

import re

from gdask.io.table_reader import NO_VALUE, folded

_RECTO = ("r", "recto", "ro", "r°", "a", "front", "obverse", "רקטו", "א", "ע״א", 'ע"א')
_VERSO = ("v", "verso", "vo", "v°", "b", "back", "reverse", "ורסו", "ב", "ע״ב", 'ע"ב')
_SIDES = dict.fromkeys(_RECTO, "recto") | dict.fromkeys(_VERSO, "verso") | dict.fromkeys(NO_VALUE, "")
_FOLIO = re.compile(r"(?:f(?:ol(?:io)?)?[. _-]*)?0*(\d+[a-z]??)[. _-]*(recto|verso|r|v)\.?", re.IGNORECASE)


def side_of(text: str) -> str | None:
    """The side that a text names: "recto", "verso", "" if it says unknown, or None if it is no side."""
    return _SIDES.get(folded(text).strip(" .()"))


def leaf_and_side(text: str) -> tuple[str, str] | None:
    """The leaf and side in "12r", "f. 12 verso" and the like, or None."""
    found = _FOLIO.fullmatch(text)
    return (found[1], _SIDES[found[2].casefold()]) if found else None
