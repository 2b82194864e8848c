"""Parses the paths in a folder into shelfmark, leaf and side, and finds the files that show no fragment."""

import fnmatch
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence

from gdask.catalogue.catalogue import Catalogue, metadata_name
from gdask.catalogue.names.conventions import CONVENTIONS, LIBRARIES, Name, plain
from gdask.catalogue.names.inner_sides import Reading, with_inner_sides
from gdask.catalogue.names.shelfmarks import aliasing, natural_key
from gdask.catalogue.names.sides import leaf_and_side, side_of
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.wording import counted, some

# Derivatives often keep their master's suffix: ENA_1157_027_v.tif.jpg.
_SUFFIXES = re.compile(r"(?:\.(?:jpe?g|jpe|jfif|png|tiff?|ptiff?|jp2|j2k|jpx|jpf|webp|bmp|gif|pdf))+$", re.I)
_RANGE = re.compile(
    r"(?P<start>.*?)(?<![^_ ])(?P<first>\d+(?:\.\d+)*)[-–](?P<last>\d+(?:\.\d+)*)(?:_?[rv])?", re.I
)
_NO_LETTERS_MEET = r"(?:(?<![^\W\d_])|(?![^\W\d_]))"
_NO_DIGITS_MEET = r"(?:(?<!\d)|(?!\d))"


def is_image_name(path: str) -> bool:
    """Whether the path ends in the suffix of an image format that gdask reads."""
    return _SUFFIXES.search(path[-6:]) is not None


def without_suffixes(name: str) -> str:
    """A file's name without the suffixes of image formats."""
    return _SUFFIXES.sub("", name).strip()


def skip_rule(patterns: Sequence[str]) -> Callable[[str], str]:
    """A function that says why a path or label is skipped, or "". Patterns match whole words."""
    edge = _NO_LETTERS_MEET + _NO_DIGITS_MEET
    expressions = {each: re.sub(r"\\[Zz]$", "", fnmatch.translate(each.lower())) for each in patterns if each}
    rules = {pattern: re.compile(edge + expression + edge) for pattern, expression in expressions.items()}
    # Nearly every name holds none of them, and is let through at one look.
    any_of_them = re.compile("|".join(expressions.values()))

    def reason(path: str) -> str:
        path = path.lower()
        if any_of_them.search(path):
            for pattern, rule in rules.items():
                # Only a pattern with a slash looks at the folders.
                if rule.search(path if "/" in pattern else path.rpartition("/")[2]):
                    return f'not a fragment: matches "{pattern}" in collection.skip'
        return ""

    return reason


def parse_paths(paths: Sequence[str], settings: CollectionSettings, read_as: Sequence[str] = ()) -> Catalogue:
    """A catalogue with a row for each path, relative to the folder. The files are not yet located.

    `read_as` gives each path without the parts that say nothing of the fragment, such as "masters/".
    """
    pattern = re.compile(settings.pattern) if settings.pattern else None
    stems, folders = (
        list(map(_stem, read_as or paths)),
        [path.rpartition("/")[0] for path in read_as or paths],
    )
    matches = (
        [_match(pattern, path, stem) for path, stem in zip(paths, stems, strict=True)] if pattern else []
    )

    def read(row: int, stem: str) -> Reading:
        if matches and matches[row]:
            return Reading(_by_pattern(matches[row], paths[row]))
        name = _by_convention(stem, settings)
        return Reading(name) if name else _plain_name(folders[row], stem or paths[row])

    readings = with_inner_sides(stems, read)
    names, known = _told_apart(readings), [reading.folder is None for reading in readings]

    reasons = list(map(skip_rule(settings.skip), paths))
    for row in _sheets_with_members(stems, names, reasons, settings):
        reasons[row] = "a sheet of several fragments, which have images of their own"
    alias = aliasing(settings.aliases)
    columns = {
        "image": paths,
        "shelfmark": [alias(name.shelfmark) for name in names],
        "leaf": [name.leaf for name in names],
        "side": [name.side for name in names],
        "library": [
            LIBRARIES.get(name.shelfmark.partition(" ")[0], "") * fit
            for name, fit in zip(names, known, strict=True)
        ],
        "status": ["skipped" if reason else "" for reason in reasons],
        "reason": reasons,
    }
    metadata: dict[str, list[str]] = {}
    for group in pattern.groupindex if pattern else ():
        values = [groups.get(group, "") for groups in matches]
        if group == "library":
            columns[group] = values
        elif group not in ("shelfmark", "leaf", "side"):
            metadata[metadata_name(group, set(metadata))] = values

    notes = []
    if pattern or settings.convention not in ("auto", "plain"):
        fitted: Sequence[object] = matches if pattern else known
        if odd := [
            path for path, fit, why in zip(paths, fitted, reasons, strict=True) if not fit and not why
        ]:
            rule = "pattern" if pattern else f"{settings.convention} convention"
            notes.append(
                f"The {rule} does not fit {counted(len(odd), 'name')}, read without it: {some(odd)}."
            )
    elif settings.convention == "auto":
        sideless = [
            path for path, fit, name in zip(paths, known, names, strict=True) if not (fit or name.side)
        ]
        if len(sideless) > max(len(paths) / 2, 1):
            notes.append(
                f'{len(sideless):,} names give no side, such as "{sideless[0]}", so each is a fragment of '
                "its own, and a leaf's two sides would be proposed as a join. Describe the names with "
                "collection.pattern, or correct the table that --dry-run prints and run that. If each "
                "fragment has one photograph, collection.convention=plain says so."
            )
    return Catalogue.of(columns, metadata, (), notes)


def _stem(path: str) -> str:
    folder, _, name = path.rpartition("/")
    stem = without_suffixes(name)
    # Penn names an item's folder after it, and some of the files inside have lost their first digit.
    item, work, rest = stem.partition("_wk")
    if work and item[:1].isdigit() and (parent := folder.rpartition("/")[2])[1:] == item:
        return parent + work + rest
    return stem


def name_in_label(label: str, settings: CollectionSettings) -> Name | None:
    """What a label says that fits the user's pattern or a library's convention."""
    stem = _SUFFIXES.sub("", label)
    groups = _match(re.compile(settings.pattern), label, stem) if settings.pattern else None
    return _by_pattern(groups, label) if groups else _by_convention(stem, settings)


def _match(pattern: re.Pattern[str], path: str, stem: str) -> dict[str, str]:
    """The pattern may describe the name or the whole path, with or without the suffix, or a part."""
    texts = [stem, path.rpartition("/")[2], _SUFFIXES.sub("", path), path]
    tries = (attempt(text) for attempt in (pattern.fullmatch, pattern.search) for text in texts)
    found = next((found for found in tries if found and (found["shelfmark"] or "").strip("_ ")), None)
    return found.groupdict("") if found else {}


def _by_pattern(groups: dict[str, str], path: str) -> Name:
    # Whoever calls a group "side" has said that its 1 and 2 are sides.
    text = groups.get("side", "")
    side = {"1": "recto", "2": "verso"}.get(text.lstrip("0")) or side_of(text)
    if side is None:
        raise InputError(
            f'{path}: collection.pattern finds the side "{text}", which is not r, v, a, b, 1 or 2.'
        )
    leaf = groups.get("leaf", "")
    shelfmark = " ".join(groups["shelfmark"].replace("_", " ").split())
    return Name(shelfmark, str(int(leaf)) if leaf.isdecimal() else leaf, side)


def _by_convention(stem: str, settings: CollectionSettings) -> Name | None:
    for convention, read in CONVENTIONS.items():
        if settings.convention in ("auto", convention) and (name := read(stem)):
            return name
    return None


def _told_apart(readings: list[Reading]) -> list[Name]:
    """The names, each with its folder or volume if the same shelfmark occurs in another."""
    folders, volumes = defaultdict(set), defaultdict(set)
    for name, folder in readings:
        if folder is not None:
            folders[name.shelfmark].add(folder)
        elif name.volume:
            volumes[name.shelfmark].add(name.volume)
    names = []
    for name, folder in readings:
        if folder and len(folders[name.shelfmark]) > 1:
            name = name._replace(shelfmark=f"{folder}/{name.shelfmark}")
        elif name.volume and len(volumes[name.shelfmark]) > 1:
            name = name._replace(shelfmark=f"{name.shelfmark} ({name.volume})")
        names.append(name)
    return names


def _plain_name(folder: str, stem: str) -> Reading:
    above, _, parent = folder.rpartition("/")
    if parent.casefold() in ("recto", "verso", "rectos", "versos"):
        name, home = _plain_name(above, stem)
        return Reading(name._replace(side=name.side or parent.casefold()[:5]), home)
    bare = ("", side_of(stem)) if stem.casefold() in ("r", "v", "recto", "verso") else leaf_and_side(stem)
    if parent and bare:
        # "Or 1080/012r.jpg": the folder is the shelfmark.
        return Reading(
            Name(" ".join(parent.replace("_", " ").split()) or parent, bare[0], bare[1] or ""), above
        )
    return Reading(plain(stem), folder)


def _sheets_with_members(
    stems: list[str], names: list[Name], reasons: list[str], settings: CollectionSettings
) -> list[int]:
    """Rows named by a range of numbers, one or more of which have an image of their own."""
    ranges = {
        row: found
        for row, stem in enumerate(stems)
        if ("-" in stem or "–" in stem) and not reasons[row] and (found := _RANGE.fullmatch(stem))
    }
    if not ranges:
        return []
    singles = {name.shelfmark for row, name in enumerate(names) if row not in ranges and not reasons[row]}
    keys = sorted(map(natural_key, singles))
    sheets = []
    for row, found in ranges.items():
        ends = (found["start"] + found[end] for end in ("first", "last"))
        first, last = (natural_key((_by_convention(end, settings) or plain(end)).shelfmark) for end in ends)
        # "!" sorts just after a space, so the parts of the last member (56.1, 56a) fall inside.
        if first < last and bisect_left(keys, first) < bisect_left(keys, last + "!"):
            sheets.append(row)
    return sheets
