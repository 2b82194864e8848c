"""Finds a side that stands inside a file's name, as in ENA_2709_017_r_1st, or is called front or back."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gdask.catalogue.names.conventions import Name
from gdask.catalogue.names.sides import counts_leaves, side_of

_SIDE = re.compile(r"(?:^|(?<=[\d _.(-]))(?:recto|verso|front|back|[rvab])(?=$|[ _.()-])", re.IGNORECASE)
_SEPARATORS = " _.-"


class Reading(NamedTuple):
    """What a path says."""

    name: Name
    # Within which the name is unique. None for a name that a convention or a pattern makes unique anywhere.
    folder: str | None = None

    @property
    def leaf(self) -> tuple[str | None, ...]:
        return self.folder, self.name.shelfmark, self.name.volume, self.name.leaf


class _Guess(NamedTuple):
    reading: Reading
    remark: str  # what follows the side
    is_certain: bool


def with_inner_sides(stems: Sequence[str], read: Callable[[int, str], Reading]) -> list[Reading]:
    """Each stem's reading by `read(row, stem)`, which knows only a side at the end.

    A letter inside a name may mean anything, so it is a side only in a library's name, or beside the
    other side. A remark behind it makes a leaf of its own if it counts leaves and both sides bear it.
    """
    readings = [read(row, stem) for row, stem in enumerate(stems)]
    guesses = {
        row: found
        for row, (stem, reading) in enumerate(zip(stems, readings, strict=True))
        if not reading.name.side and (found := list(_guesses(row, stem, read)))
    }
    if not guesses:
        return readings
    remarks: dict[object, set[str]] = defaultdict(set)  # by leaf and side
    for reading in readings:
        remarks[reading.leaf, reading.name.side].add("")
    for guess in (guess for found in guesses.values() for guess in found):
        remarks[guess.reading.leaf, guess.reading.name.side].add(guess.remark)
    for row, found in guesses.items():
        for reading, remark, is_certain in found:
            name = reading.name
            opposite = remarks[reading.leaf, "verso" if name.side == "recto" else "recto"]
            if is_certain or opposite:
                is_one_of_several = (
                    len(opposite | remarks[reading.leaf, name.side]) > 1 and remark in opposite
                )
                if is_one_of_several and counts_leaves(remark):
                    name = name._replace(leaf=f"{name.leaf} {remark}".strip())
                readings[row] = reading._replace(name=name)
                break
    return readings


def _guesses(row: int, stem: str, read: Callable[[int, str], Reading]) -> Iterator[_Guess]:
    for found in _SIDE.finditer(stem):
        head, word = stem[: found.start()].rstrip("(" + _SEPARATORS), found[0].lower()
        tail = stem[found.end() :].removeprefix(")").strip(_SEPARATORS)
        if tail and not any(map(str.isdigit, head)) and any(map(str.isdigit, tail)):
            head, tail = f"{head}_{tail}".lstrip("_"), ""  # The fragment's number comes last: Box_r_12.
        # Only a library's convention says that a and b are sides.
        is_letter = word in ("a", "b")
        reading = read(row, f"{head}_{word if is_letter else side_of(word)[0]}".lstrip("_"))  # type: ignore[index]
        if reading.name.side:
            is_certain = reading.folder is None and not is_letter
            yield _Guess(reading, " ".join(tail.replace("_", " ").split()), is_certain)
