"""The libraries' conventions for naming files.

Each is a function that parses a file's name without its suffix, or returns None if it does not fit.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from gdask.catalogue.names.sides import leaf_and_side, side_of


class Name(NamedTuple):
    """What a file's name says. A leaf or side that it does not give is ""."""

    shelfmark: str
    leaf: str = ""
    side: str = ""
    # Left out of the shelfmark, since the library numbers its leaves through all volumes.
    volume: str = ""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_JTS = _pattern(r"""
    (?P<series>ENA_NS|ENA|NS|MS) _ (?P<volume>[A-Z]?\d+[A-Z]?|[IVX]+)
    (?P<binding>(?:_vol_?\d+)? (?:_part_?\d+)?)
    _ (?P<folio>\d+(?:\.\d+)*[A-Z]*?(?:-\d+(?:\.\d+)*)?) (?:_?(?P<side>[rv]))?""")
# A folio is any text with a number: 93, 39(bis), add_1. A word's last letter is no side.
_BODLEIAN = _pattern(r"""
    MS_(?P<language>[A-Z]{3,})_(?P<size>[a-g])_(?P<volume>\d+)_(?P<folio>\D*\d.*?)
    (?:_?(?:(?<![A-Z]{2})|(?<=bis)|(?<=ter))(?P<side>[abrv]|recto|verso))?""")
_DIGITAL_BODLEIAN = _pattern(r"Bodleian-Library-MS-(?P<item>.+?)_(?P<number>\d{5})_(?P<label>.+)")
_CAMBRIDGE = _pattern(r"MS-(?P<item>[A-Z]+(?:-[A-Z0-9]+)+)-000-(?P<number>\d{5})")
_FRIEDBERG = _pattern(r"(?P<item>.+?)_+L(?P<leaf>\d+)F(?P<part>\d+)B(?P<bifolium>\d+)S(?P<side>\d)(?:_\d+)?")
_PENN = _pattern(r"(?P<item>.+?)_wk(?P<work>\d+)_(?P<kind>[a-z]+)(?P<number>\d+)")
_HALPER = _pattern(r"h(\d+[a-z]?)")
_FOLIO = _pattern(r"(?P<item>.+?)[ _,.-]+(?P<folio>f(?:ol(?:io)?)?[ _.-]*\d+[ _.-]*(?:recto|verso|r|v))")
# A capital V on its own is a side only behind a number: "Reinach_V" has none.
_SIDE = re.compile(
    r"(?P<item>.+?)(?:[ _.-]*\(?(?<![^\W\d_])(?P<word>(?i:recto|verso))\)?"
    r"|(?:(?<=\d)[ _.-]*(?P<numbered>[rvRV])|[ _.-]+(?P<letter>[rv])))"
)
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)_+(?=\d)")
# Cambridge keeps each of these in two boxes: Ar.18(1) and Ar.18(2).
_TWO_BOXES = re.compile(r"^(T-S (?:Ar\.18|F[12]))\.([12])\.(?=\d)")

# How each collection's shelfmarks begin, by the words in the files' names.
_PREFIXES = {
    "TS NS": "T-S NS ",
    "TS AS": "T-S AS ",
    "TS AR": "T-S Ar.",
    "TS MISC": "T-S Misc.",
    "TS": "T-S ",
    "LG MISC": "L-G Misc. ",
    "LG AR": "L-G Ar. ",
    "LG BIB": "L-G Bib.",
    "LG": "L-G ",
    "MOSSERI": "Moss. ",
    "MOSS": "Moss. ",
    "OR": "CUL Or.",
    "ADD": "CUL Add.",
    "ENA NS": "ENA NS ",
}


def _unpadded(text: str) -> str:
    return _PADDING.sub("", text)


def _side(text: str | None) -> str:
    return side_of(text or "") or ""


def jts(stem: str) -> Name | None:
    """Parses the Jewish Theological Seminary's names: ENA_1052_001_r, ENA_NS_77_vol_4_0755.1_v."""
    if not (found := _JTS.fullmatch(stem)):
        return None
    series = {"ENA_NS": "ENA NS", "NS": "ENA NS"}.get(found["series"].upper(), found["series"].upper())
    volume, folio = _unpadded(found["volume"]), _unpadded(found["folio"]).replace("-", "–")
    parts = re.findall(r"([a-z]+)_?(\d+)", _unpadded(found["binding"]).lower())
    binding = " ".join(f"{'vol.' if word == 'vol' else word} {number}" for word, number in parts)
    side = _side(found["side"])
    if series != "MS":
        return Name(
            f"{series} {volume.lower() if volume[0].isdigit() else volume}.{folio}", "", side, binding
        )
    before_folio = ", fol. " if binding or volume[0].isalpha() else "."
    return Name(f"MS {volume} {binding}".strip() + before_folio + folio, "", side)


def bodleian(stem: str) -> Name | None:
    """Parses the Bodleian's names (MS_HEB_d_64_93a, where a is the recto) and Digital Bodleian's."""
    if found := _BODLEIAN.fullmatch(stem):
        language = "heb" if found["language"].lower() == "heb" else found["language"].capitalize()
        number = _unpadded(f"{found['volume']}/{found['folio'].replace('_', '.')}")
        return Name(f"Bodl. MS {language}. {found['size'].lower()} {number}", "", _side(found["side"]))
    if found := _DIGITAL_BODLEIAN.fullmatch(stem):
        leaf, side = leaf_and_side(found["label"]) or (f"image {int(found['number'])}", "")
        return Name(f"Bodl. MS {found['item'].replace('-', ' ')}", leaf, side)
    return None


def cambridge(stem: str) -> Name | None:
    """Parses Cambridge's names: MS-TS-00024-00001-000-00001. The last number counts images, not sides."""
    if not (found := _CAMBRIDGE.fullmatch(stem)):
        return None
    words = _unpadded(found["item"]).split("-")
    return Name(_known_shelfmark(words) or f"CUL MS {_dotted(words)}", f"image {int(found['number'])}")


def friedberg(stem: str) -> Name | None:
    """Parses the Friedberg project's names: T_S_NS_329_533__L1F0B0S2 is leaf 1, side 2 (the verso)."""
    if not (found := _FRIEDBERG.fullmatch(stem)):
        return None
    words = _unpadded(found["item"]).replace("_", " ").split()
    # "Or" and "Add" mean Cambridge only in Cambridge's own names.
    known = None if words[:1] and words[0].upper() in ("OR", "ADD") else _known_shelfmark(words)
    recto = "_".join([*words, "r"])
    if name := bodleian(recto) or jts(recto):
        known = name.shelfmark
    leaf = str(int(found["leaf"]))
    leaf += "".join(
        f" {mark}{int(n)}" for mark, n in (("F", found["part"]), ("B", found["bifolium"])) if int(n)
    )
    side = {"1": "recto", "2": "verso"}.get(found["side"], "")
    return Name(known or _spaced(_unpadded(found["item"])), leaf, side)


def penn(stem: str) -> Name | None:
    """Parses Penn's names: h164_wk1_body0001. The last number counts images, not sides."""
    found = _PENN.fullmatch(stem)
    item = found["item"] if found else stem
    if halper := _HALPER.fullmatch(item):
        shelfmark = f"Halper {_unpadded(halper[1])}"
    elif not found:
        return None
    elif item[0].isdigit():
        shelfmark = "UPenn RAR MS " + re.sub(r"(?<=[a-z])_", "-", item).replace("_", ".")
    else:
        shelfmark = f"UPenn {_spaced(item)}"
    if not found:
        return Name(shelfmark)
    work = "" if int(found["work"]) == 1 else f"work {int(found['work'])} "
    kind = "image" if found["kind"].lower() == "body" else found["kind"].lower()
    return Name(shelfmark, f"{work}{kind} {int(found['number'])}")


def plain(stem: str) -> Name:
    """Parses any name: the shelfmark, then perhaps "fol" and a leaf, then perhaps r, v, recto or verso."""
    if (found := _FOLIO.fullmatch(stem)) and (both := leaf_and_side(found["folio"])):
        return Name(_spaced(found["item"]), *both)
    if found := _SIDE.fullmatch(stem):
        return Name(_spaced(found["item"]), "", _side(found["word"] or found["numbered"] or found["letter"]))
    return Name(_spaced(stem))


def _spaced(item: str) -> str:
    return " ".join(_BETWEEN_NUMBERS.sub(".", item).replace("_", " ").split()) or item


def _known_shelfmark(words: list[str]) -> str | None:
    """A shelfmark of one of the collections in _PREFIXES, as scholars write it."""
    if [word.upper() for word in words[:2]] in (["T", "S"], ["L", "G"]):
        words = ["".join(words[:2]), *words[2:]]
    for length in (2, 1):
        start, rest = _PREFIXES.get(" ".join(words[:length]).upper().replace("-", "")), words[length:]
        if start == "Moss. " and len(rest) > 1:
            if rest[1].upper() == "A":
                rest = [f"{rest[0]}a", *rest[2:]]
            return f"{start}{rest[0]},{_dotted(rest[1:])}"
        if start == "CUL Or." and len(rest) > 1:
            return f"{start}{rest[0]} {_dotted(rest[1:])}"
        if start and rest:
            return _TWO_BOXES.sub(r"\1(\2).", start + _dotted(rest))
    return None


def _dotted(words: list[str]) -> str:
    """Joins words with dots, but none around a class letter: 13 J 35 3 becomes 13J35.3."""
    text = ".".join(words)
    text = re.sub(r"(?<=\d)\.([A-Za-z])$", lambda found: found[1].lower(), text)
    return re.sub(r"(?:^|(?<=\d)\.)([A-HJ-UWYZ]a?)\.(?=\d)", r"\1", text)


# In the order in which "auto" tries them: the most distinctive first.
CONVENTIONS: dict[str, Callable[[str], Name | None]] = {
    "friedberg": friedberg,
    "cambridge": cambridge,
    "bodleian": bodleian,
    "penn": penn,
    "jts": jts,
}
LIBRARIES = {
    "ENA": "JTS",
    "Bodl.": "Bodleian",
    "Halper": "Penn",
    "UPenn": "Penn",
    **dict.fromkeys(["T-S", "CUL", "Moss.", "L-G"], "Cambridge"),
}
