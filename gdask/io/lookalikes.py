"""Finds a file whose name looks like the one that a catalogue gives, but differs in its bytes."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from gdask.io.access import Access
from gdask.io.listing import stamps_of
from gdask.io.locations import filesystem, is_local, local_path, local_url, split_member
from gdask.io.retry import is_refusal, source_error

_QUOTES = str.maketrans("‘’ʼ׳′“”״", "'''''\"\"\"")
_DASHES = re.compile("[‐-―−־]")


def appearance(name: str) -> str:
    """A name without what the eye misses: forms of accent, dash and space, invisible marks, case."""
    name = "".join(each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return " ".join(_DASHES.sub("-", name).translate(_QUOTES).casefold().split()).replace(" .", ".")


def locate(urls: Sequence[str], access: Access, encoding: str) -> dict[str, tuple[str, str]]:
    """The actual URL and the stamp of each file that exists, or has one look-alike that `urls` do not name.

    A name on a disk that is not UTF-8 is read in `encoding`, or else as Western European.
    """
    found = {url: (url, stamp) for url, stamp in stamps_of(urls, access).items()}
    others = _lookalikes([url for url in urls if url not in found], access, encoding)
    stamps = stamps_of([other for other in others.values() if other not in found], access)
    return found | {url: (other, stamps[other]) for url, other in others.items() if other in stamps}


def _lookalikes(missing: Sequence[str], access: Access, encoding: str) -> dict[str, str]:

    @cache
    def children(folder: str) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in _names_in(folder, access):
            is_text = local_url(name) == name
            seen = name if is_text else os.fsencode(name).decode(encoding or "cp1252", "replace")
            names[appearance(seen)].append(name)
        return names

    @cache
    def found(path: str) -> str | None:
        folder, slash, name = path.rpartition("/")
        if not slash or folder.endswith(":/"):  # The root, a drive or a bucket.
            return path
        if (parent := found(folder)) is None:
            return None
        alike = children(parent).get(appearance(name), [])
        # A folder that cannot be listed may still be passed through.
        if name in alike or not alike:
            return f"{parent}/{name}"
        return f"{parent}/{alike[0]}" if len(alike) == 1 else None

    others = {url: found(local_path(url)) for url in missing if not split_member(url)[1]}
    return {url: local_url(other) for url, other in others.items() if other and other != local_path(url)}


def _names_in(folder: str, access: Access) -> list[str]:
    try:
        if is_local(folder):
            return os.listdir(f"{folder}/")  # noqa: PTH208
        system, path = filesystem(folder, access)
        return [name.rstrip("/").rpartition("/")[2] for name in system.ls(path, detail=False)]
    except Exception as error:
        if is_local(folder) or is_refusal(error):
            return []
        raise source_error(folder, error) from error
