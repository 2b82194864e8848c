"""Finds and reads the files of annotations that every run reads afresh."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gdask.annotations.correction_log import logged_corrections
from gdask.annotations.corrections import ImageCorrection, by_image, read_corrections
from gdask.annotations.join_lists import read_again, read_lists
from gdask.annotations.relations import RelationList
from gdask.annotations.verdict_file import VerdictFile, default_path
from gdask.errors import InputError
from gdask.io.locations import absolute, without_password
from gdask.wording import counted, some

Files = str | Path | Sequence[str | Path]


def places_of(given: Mapping[str, str | Path | None], remembered: Mapping[str, str]) -> dict[str, str]:
    """The files' places by option: the store's, but for those that are given, or forgotten with ""."""
    places = {**remembered, **{name: str(place) for name, place in given.items() if place is not None}}
    return {name: _storable(place) for name, place in places.items() if place}


def metadata_places(given: Files | None, remembered: Sequence[str]) -> list[str]:
    """The tables of metadata: the store's, unless others are given."""
    return list(map(_storable, _listed(remembered if given is None else given)))


def join_lists(
    given: Files | None, kept: RelationList, encoding: str
) -> tuple[RelationList | None, list[str]]:
    """The known joins that are given, or else the store's read afresh, or None if unchanged; and notes."""
    return read_again(kept, encoding) if given is None else (read_lists(_listed(given), encoding), [])


def _listed(files: Files) -> list[str]:
    return [str(each) for each in ([files] if isinstance(files, str | Path) else files) if str(each)]


def _storable(place: str) -> str:
    if without_password(place) != place:
        raise InputError(f"{without_password(place)}: the address holds a password, which would be stored.")
    return absolute(place)


def verdict_file(places: Mapping[str, str]) -> VerdictFile | None:
    """The workbench's file, to read, if the run is given one."""
    if "verdicts" not in places:
        return None
    if not Path(places["verdicts"]).is_file():
        raise InputError(
            f"{places['verdicts']}: no such file on this machine. --verdicts takes the file that "
            '`gdask serve` keeps, and "" forgets it.'
        )
    return VerdictFile(Path(places["verdicts"]), writable=False)


def corrections_for(
    images: Sequence[str], places: Mapping[str, str], store: str
) -> tuple[dict[str, ImageCorrection], list[str]]:
    """Each image's correction, and notes. What was set in the workbench overrules the table."""
    corrections = by_image(read_corrections(places["corrections"]) if "corrections" in places else [], images)
    file = verdict_file(places) or VerdictFile(default_path(store), writable=False)
    logged = logged_corrections(file)
    gone = sorted(set(logged).difference(images))
    for image in logged.keys() - gone:
        newer = logged[image].correction
        corrections[image] = replace(corrections.get(image, newer), where=newer.where, **newer.values)
    notes = [f"{file.path.name}: {counted(len(logged), 'image')} corrected in the workbench."] * bool(logged)
    if gone:
        notes.append(f"Corrected, but no longer in the collection: {some(gone)}.")
    return dict(sorted(corrections.items())), notes
