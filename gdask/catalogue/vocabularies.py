"""Materials and languages as catalogues spell them, and the columns that hold them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from gdask.io.table_reader import folded


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one field. Spellings are patterns for whole words, without case or accents."""

    columns: tuple[str, ...]  # column keys, the likeliest first
    spellings: Mapping[str, str]  # by term; where two match at one place, the first wins
    codes: Mapping[str, str]  # by term: abbreviations that count only as a whole item of a list

    def read(self, cell: str) -> frozenset[str]:
        """The terms that a cell names; none if it cannot be read."""
        text = plain(cell)
        terms = list(self.spellings)
        found = {terms[(match.lastindex or 0) - 1] for match in self._pattern.finditer(text)}
        items = {item.strip(" .?") for item in re.split(r"[;,/|+&]| and ", text)}
        return frozenset(found | {term for term, codes in self.codes.items() if items & set(codes.split())})

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(rf"\b({each})\b" for each in self.spellings.values()))


def plain(text: str) -> str:
    """Text without case, accents or repeated spaces."""
    return " ".join(_accents().sub("", unicodedata.normalize("NFKD", folded(text))).split())


@cache
def _accents() -> re.Pattern[str]:
    """The combining marks of the Basic Multilingual Plane."""
    return re.compile(f"[{''.join(filter(unicodedata.combining, map(chr, range(0x300, 0x10000))))}]")


MATERIALS = Vocabulary(
    columns=(
        *("material", "materials", "support", "supportmaterial", "writingsupport", "writingmaterial"),
        *("writingsurface", "surface", "medium", "beschreibstoff", "materiau", "matiere", "materiale"),
        *("supporto", "soporte", "חומר"),
    ),
    spellings={
        "parchment": r"parch\w*|vell\w*|velin|perg\w*|perkament|membr\w*|vitela|קלף|رق|пергамен\w*",
        "paper": r"papers?|papier\w*|papel|pap|ch?arta\w*|chart|נייר|ورق|бумага",
        "papyrus": r"papyr\w*|papiro|פפירוס|بردي|папирус",
        "leather": r"leather|cuir|leder|cuoio|cuero|ge?vil|עור|גויל|גוויל",
    },
    codes={},
)

_JUDAEO = r"jud(?:ae|e|a)o[- ]?"
LANGUAGES = Vocabulary(
    columns=(
        *("language", "languages", "lang", "textlanguage", "mainlanguage", "primarylanguage"),
        *("languagesprimary", "langue", "langues", "sprache", "lingua", "idioma", "lengua", "שפה"),
    ),
    spellings={
        "Judaeo-Arabic": rf"{_JUDAEO}arab\w*|giudeo[- ]?arabo|ערבית[- ]יהודית",
        "Judaeo-Persian": rf"{_JUDAEO}pers\w*|פרסית[- ]יהודית",
        "Ladino": rf"ladino|{_JUDAEO}(?:spanish|espagnol)|לדינו|לאדינו",
        "Hebrew": r"hebr\w*|ebraico|עברית",
        "Aramaic": r"aram\w*|ארמית",
        "Arabic": r"arab\w*|ערבית|العربية|عربي",
        "Syriac": r"syri\w*|siriaco|סורית",
        "Persian": r"pers(?:ian|an|isch|iano|a)|farsi|פרסית",
        "Turkish": r"turk\w*|turc\w*|ottoman",
        "Yiddish": r"[yj]idd?i\w*|יידיש",
        "Coptic": r"[ck]opt\w*",
        "Greek": r"greek|grec\w*|griechisch|griego|יוונית",
        "Latin": r"latin\w*|latein\w*|לטינית",
        "French": r"french|franc(?:ais|ese|es)|franzosisch|anglo[- ]norman",
        "English": r"english|anglais|englisch|ingles\w*",
        "German": r"german|\w*deutsch|allemand|tedesco|aleman",
        "Dutch": r"dutch|nederlands|neerlandais|niederlandisch|flemish",
        "Italian": r"italian\w*|italien\w*",
        "Spanish": r"spanish|espanol|espagnol|spanisch|castil\w*|castellano",
        "Catalan": r"[ck]atala\w*",
        "Portuguese": r"portug\w*",
        "Slavonic": r"slavonic|slavon|\w*slaw?isch|russian|russe",
        "Armenian": r"armeni\w*",
        "Ethiopic": r"ethiopi\w*|ge.?ez",
        "Sanskrit": r"sans[ck]rit",
    },
    # ISO 639.
    codes={
        "Judaeo-Arabic": "jrb",
        "Judaeo-Persian": "jpr",
        "Ladino": "lad",
        "Hebrew": "he heb hbo",
        "Aramaic": "arc jpa tmr",
        "Arabic": "ar ara",
        "Syriac": "syc syr",
        "Persian": "fa fas per",
        "Turkish": "tr tur ota",
        "Yiddish": "yi yid",
        "Coptic": "cop",
        "Greek": "el ell gre grc",
        "Latin": "la lat",
        "French": "fr fra fre fro frm xno",
        "English": "en eng enm ang",
        "German": "de deu ger gmh goh",
        "Dutch": "nl nld dut dum",
        "Italian": "it ita",
        "Spanish": "es spa",
        "Catalan": "ca cat",
        "Portuguese": "pt por",
        "Slavonic": "cu chu ru rus",
        "Armenian": "hy hye arm",
        "Ethiopic": "gez",
        "Sanskrit": "sa san",
    },
)
VOCABULARIES = {"material": MATERIALS, "language": LANGUAGES}
