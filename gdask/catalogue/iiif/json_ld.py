"""Reads the values of IIIF's JSON-LD: nodes, addresses, and texts in several languages."""

import html
import re
from collections import defaultdict
from typing import Any

Node = dict[str, Any]
_TAG = re.compile(r"</?(?:(br|p|div|li)|[a-zA-Z][a-zA-Z0-9]*)(?:\s[^<>]*)?/?>")
_HEBREW_OR_ARABIC = re.compile("[\u0590-\u08ff]")
# One text may hold a label in two languages.
_BETWEEN_LANGUAGES = re.compile(r" [/|=] |; ")
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def listed(value: object) -> list[Any]:
    """A JSON-LD value as a list, since a list of one may be written as the item itself."""
    return value if isinstance(value, list) else [] if value is None else [value]


def nodes(value: object) -> list[Node]:
    """A JSON-LD value as a list of nodes. A bare string becomes a node with that id."""
    return [
        {"id": each} if isinstance(each, str) else each
        for each in listed(value)
        if isinstance(each, str | dict)
    ]


def address(node: Node) -> str:
    """A node's id, or ""."""
    found = node.get("id") or node.get("@id")
    return _valid(found.strip()) if isinstance(found, str) else ""


def kind(node: Node) -> str:
    """A node's type in lower case, without version 2's prefix."""
    return text(node.get("type") or node.get("@type")).rpartition(":")[2].lower()


def text(value: object) -> str:
    """Plain text from a string, HTML, a list or a language map; English where there is a choice."""
    if isinstance(value, dict | list):
        return next(("; ".join(texts) for texts in _by_language(value)), "")
    plain = html.unescape(_TAG.sub(lambda tag: " " if tag[1] else "", "" if value is None else str(value)))
    return _valid(" ".join(plain.split()))


def _valid(string: str) -> str:
    """Replaces lone surrogates, which JSON can hold and a table cannot."""
    return string.encode(errors="replace").decode()


def _by_language(value: object) -> list[list[str]]:
    """A value's texts in each of its languages: English, then no language, then those in Latin script."""
    languages: dict[str, list[str]] = defaultdict(list)
    for each in listed(value):
        if isinstance(each, dict) and "@value" in each:
            each = {str(each.get("@language", "none")): each["@value"]}
        for language, texts in each.items() if isinstance(each, dict) else [("none", each)]:
            languages[language.lower().partition("-")[0]] += filter(None, map(text, listed(texts)))

    def rank(language: str) -> tuple[bool, ...]:
        return language not in ("en", "eng"), is_right_to_left(languages[language][0]), language != "none"

    return [languages[language] for language in sorted(filter(languages.get, languages), key=rank)]


def is_right_to_left(name: str) -> bool:
    """Whether a name is in Hebrew or Arabic script, with no Latin letter."""
    return bool(_HEBREW_OR_ARABIC.search(name)) and not re.search("[A-Za-z]", name)


def names(value: object, joined: bool = True) -> list[str]:
    """A label or a shelfmark in each of its languages, the best first, even where one text holds two.

    Several texts in one language are `joined`, or else each is a name.
    """
    found = []
    for texts in _by_language(value):
        texts = [each.translate(_DIRECTION_MARKS) for each in texts]
        parts = [part for each in texts for part in _BETWEEN_LANGUAGES.split(each)]
        if len(set(map(is_right_to_left, parts))) > 1:
            found += sorted(parts, key=is_right_to_left)
        else:
            found += ["; ".join(texts)] if joined else texts
    return found
