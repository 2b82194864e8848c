"""Tells from shelfmarks which volume, box or series holds each fragment."""

import re
from collections import Counter
from collections.abc import Sequence

from gdask.catalogue.names.shelfmarks import lookup_key

# Fewer shelfmarks may be the parts of one fragment, such as "Halper 332.1" and "Halper 332.2".
SMALLEST_VOLUME = 10
# They are taken so in a series that has a plainly numbered fragment for every so many volumes.
VOLUMES_A_FRAGMENT = 4

_PLACE = r"(?:(?<!-)\d+[^\W\d_]?[–-])?\d+[^\W\d_]?$"
# A shelfmark's last number, or range, is the fragment's place in its volume or box.
_FOLIO = re.compile(rf"(?<=\d)([^\W\d_]?|\(\d\))[\s.,/:_-]+(?:fols?\.?\s*)?{_PLACE}")
_ASIDE = re.compile(r" \(.*\)$")
_LAST_NUMBER = re.compile(r"\d+(?:[^\W\d_]?[–-]\d+)?\D*$")


def volume_of(shelfmark: str) -> str:
    """The shelfmark of the volume or box that holds a fragment."""
    return _FOLIO.sub(r"\1", shelfmark)


def shelved(shelfmarks: Sequence[str]) -> list[str]:
    """The heading under which each of a library's shelfmarks is browsed, in its commonest spelling.

    That is its volume, or else its series: "Halper" for "Halper 389". It is "" for one without a number.
    """
    headings = list(map(_heading, shelfmarks))
    spellings = Counter(headings)
    keys = {heading: lookup_key(heading) for heading in spellings}
    sizes: Counter[str] = Counter()
    names: dict[str, str] = {}
    for heading, count in spellings.most_common():
        sizes[keys[heading]] += count
        names.setdefault(keys[heading], heading)

    outers = {key: lookup_key(_heading(name)) for key, name in names.items()}
    volumes = Counter(outers.values())

    def settled(key: str) -> str:
        outer = outers[key]
        is_series = 0 < len(outer) < len(key) and sizes[outer] * VOLUMES_A_FRAGMENT >= volumes[outer]
        return settled(outer) if is_series and sizes[key] < SMALLEST_VOLUME else names[key]

    final = {heading: settled(key) for heading, key in keys.items()}
    return [final[heading] for heading in headings]


def _heading(shelfmark: str) -> str:
    shelfmark = _ASIDE.sub("", shelfmark)
    if (volume := volume_of(shelfmark)) != shelfmark:
        return volume
    last = _LAST_NUMBER.search(shelfmark)
    return shelfmark[: last.start()].rstrip(" .,/:_-(") if last else ""
