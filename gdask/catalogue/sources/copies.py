"""Finds the files in a folder that are copies of one photograph: a master, an access copy, a thumbnail.

Copies have one name, but for their format and for words such as "masters" or "_thumb". Where two folders
have other names and share their files' names, a few of the pictures are compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from gdask.catalogue.names.conventions import CONVENTIONS
from gdask.catalogue.names.file_names import without_suffixes

_ROLE = (
    r"(?:masters?|originals?|preservation|archival|access|deriv(?:ative)?s?|web|previews?|thumb(?:nail)?s?"
    r"|(?:hi|high|lo|low)[ _-]?res|(?:p?tiff?|jpe?g|jp2|png|webp|pdf)s?|\d+(?:dpi|ppi|px))"
    r"(?:[ _-]?(?:files|images|copy|copies))?"
)
_ROLES = re.compile(rf"(?:(?:^|[ _.-]+){_ROLE})+$", re.IGNORECASE)
# These may as well tell two fragments apart, so they mark a copy only beside the name without them.
_WEAK_ROLE = re.compile(r"[ _.-]+(?:small|medium|large|full|copy)$", re.IGNORECASE)
# A name in more folders than this is each folder's own numbering.
MOST_COPIES = 4
# Comparing decodes pictures before the run starts, so only the largest pairs of folders are tried.
MOST_LAYOUTS, SAMPLES = 12, 3

Place = tuple[str, str]  # a folder and a stem
Layout = tuple[str, str]  # the parts in which two folders differ


def originals(paths: Sequence[str], look_alike: Callable[[int, int], bool]) -> list[Place]:
    """For each path, a folder and a stem that it shares with its copies and with no other file.

    `look_alike` compares the pictures of two rows.
    """
    plain_folder = cache(_plain_folder)
    places = []
    for path in paths:
        folder, _, name = path.rpartition("/")
        stem = without_suffixes(name)
        places.append((plain_folder(folder), _ROLES.sub("", stem) or stem))
    held = set(places)
    places = [
        (folder, bare if (folder, bare := _WEAK_ROLE.sub("", stem)) in held else stem)
        for folder, stem in places
    ]
    places = _with_library_names_merged(places, paths)

    layouts = sorted(_layouts(places).items(), key=lambda each: (-len(each[1]), each[0]))
    moved = {folder: folder for folder, _ in places}
    for (kept, other), pairs in layouts[:MOST_LAYOUTS]:
        samples = sorted(pairs)[:: -(-len(pairs) // SAMPLES)]
        if all(moved[places[a][0]] == moved[places[b][0]] or look_alike(a, b) for a, b in samples):
            moved = {old: _replaced(new, other, kept) for old, new in moved.items()}
    return [(moved[folder], stem) for folder, stem in places]


def _plain_folder(folder: str) -> str:
    return "/".join(filter(None, (_ROLES.sub("", part) for part in folder.split("/"))))


def _with_library_names_merged(places: list[Place], paths: Sequence[str]) -> list[Place]:
    """A library's own name means one photograph in any folder, unless two files of one format bear it."""
    rows = defaultdict(list)
    for row, (_, stem) in enumerate(places):
        rows[stem].append(row)
    for stem, alike in rows.items():
        is_in_several_formats = (
            1 < len(alike) == len({paths[row].rpartition(".")[2].lower() for row in alike})
        )
        if is_in_several_formats and any(read(stem) for read in CONVENTIONS.values()):
            for row in alike:
                places[row] = places[alike[0]]
    return places


def _layouts(places: list[Place]) -> dict[Layout, set[tuple[int, int]]]:
    """Pairs of rows with one stem in two folders that share most names, by how those folders differ."""
    by_stem: dict[str, dict[str, int]] = defaultdict(dict)
    for row, (folder, stem) in enumerate(places):
        by_stem[stem].setdefault(folder, row)
    layouts = defaultdict(set)
    for folders in (each for each in by_stem.values() if len(each) > 1):
        groups: dict[tuple[str, ...], list[str]] = defaultdict(list, {(): list(folders)})
        for folder in folders if len(folders) > MOST_COPIES else ():
            parts = tuple(folder.split("/"))
            for at in range(len(parts) + 1):  # Folders that differ in one part, or lack it.
                groups[*parts[:at], "/", *parts[at + 1 :]].append(folder)
        for group in (each for each in groups.values() if len(each) <= MOST_COPIES):
            for a, b in combinations(group, 2):
                layouts[_difference(a, b)].add((folders[a], folders[b]))
    sizes = Counter(folder for folder, _ in set(places))

    def is_mirrored(layout: Layout, pairs: set[tuple[int, int]]) -> bool:
        # Folders such as "Or 1" and "Or 2" are two shelfmarks, even if they share a photograph.
        are_numbered = all(any(map(str.isdigit, part)) for part in layout)
        held = [
            sum(sizes[folder] for folder in {places[row][0] for row in rows})
            for rows in zip(*pairs, strict=True)
        ]
        return not are_numbered and 2 * len(pairs) > min(held)

    return {layout: pairs for layout, pairs in layouts.items() if is_mirrored(layout, pairs)}


def _difference(one: str, other: str) -> Layout:
    a, b = (list(filter(None, folder.split("/"))) for folder in (one, other))
    for _ in ("end", "start"):
        while a and b and a[-1] == b[-1]:
            a, b = a[:-1], b[:-1]
        a, b = a[::-1], b[::-1]
    first, second = sorted(("/".join(a), "/".join(b)))
    return first, second


def _replaced(folder: str, old: str, new: str) -> str:
    return f"/{folder}/".replace(f"/{old}/", f"/{new}/".replace("//", "/"), 1).strip("/")
