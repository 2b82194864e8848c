"""Reads a IIIF Presentation manifest of version 2 or 3, tolerating the ways real ones bend the rules."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gdask.catalogue.dimensions import size_columns
from gdask.catalogue.iiif.image_service import service_url
from gdask.catalogue.names.sides import leaf_and_side, side_of
from gdask.catalogue.vocabularies import LANGUAGES, MATERIALS
from gdask.io.locations import is_http
from gdask.io.table_reader import SHELFMARK, column_key

LIBRARY_FIELDS = ("holdinginstitution", "heldby", "repository", "library", "physicallocation")

Node = dict[str, Any]
_TAG = re.compile(r"</?(?:(br|p|div|li)|[a-zA-Z][a-zA-Z0-9]*)(?:\s[^<>]*)?/?>")
# "MS. 1407 fol. 1v 29:44": a manifest that reunites a book names each part's own shelfmark first.
_FOLIO_IN_LABEL = re.compile(
    r"(?P<before>.*?)(?<![\w.])(?P<folio>(?:f(?:ol(?:io)?)?[. ]*)?\d+[a-z]?? ?(?:recto|verso|r|v))(?!\w)",
    re.I,
)
_SIDE_IN_LABEL = re.compile(r"(?P<before>.*?)\b(?P<side>recto|verso)\b", re.I)


@dataclass(frozen=True)
class CanvasImage:
    """An image that is painted on a canvas, under the address that the manifest gives it."""

    name: str
    reference: str
    label: str
    leaf: str
    side: str
    credit: str
    rights: str
    canvas: Node
    node: Node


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
    if isinstance(value, dict):
        preferred = [value[key] for key in ("@value", "en", "none") if value.get(key)]
        return text((preferred or list(value.values()) or [""])[0])
    if isinstance(value, list):
        english = [each for each in value if isinstance(each, dict) and each.get("@language") == "en"]
        return "; ".join(filter(None, map(text, english or value)))
    plain = html.unescape(_TAG.sub(lambda tag: " " if tag[1] else "", "" if value is None else str(value)))
    return _valid(" ".join(plain.split()))


def _valid(string: str) -> str:
    """Replaces lone surrogates, which JSON can hold and a table cannot."""
    return string.encode(errors="replace").decode()


def field(manifest: Node, names: tuple[str, ...]) -> str:
    """The value of the first of these metadata fields, given as column keys, that has one, or ""."""
    stated = {
        column_key(text(each.get("label"))): each.get("value")
        for each in nodes(manifest.get("metadata"))[::-1]
    }
    return next(filter(None, (text(listed(stated.get(name))[:1]) for name in names)), "")


def description(node: Node, further: Iterable[str]) -> dict[str, str]:
    """The metadata fields that give a material, a language or a size, and those with the `further` labels."""
    stated: dict[str, list[object]] = defaultdict(list)
    for each in nodes(node.get("metadata")):
        stated[text(each.get("label"))].append(each.get("value"))
    wanted, sizes = (
        {*MATERIALS.columns, *LANGUAGES.columns, *map(column_key, further)},
        size_columns(stated).names,
    )
    values = {label: text(stated[label]) for label in stated if column_key(label) in wanted or label in sizes}
    return {label: value for label, value in values.items() if value}


def shelfmark(manifest: Node) -> str:
    """A manifest's shelfmark: from its metadata, or else its label or id."""
    return field(manifest, SHELFMARK) or text(manifest.get("label")) or address(manifest)


def library(manifest: Node) -> str:
    """The holding library: from the metadata, or else the first provider."""
    providers = [text(each.get("label")) for each in nodes(manifest.get("provider"))]
    return field(manifest, LIBRARY_FIELDS) or next(iter(providers), "")


def link(manifest: Node) -> str:
    """The URL of the library's own page for the item, or else of the manifest."""
    pages = nodes(manifest.get("homepage")) + nodes(manifest.get("related"))
    pages += [each for each in nodes(manifest.get("rendering")) if each.get("format") == "text/html"]
    return next(filter(is_http, map(address, [*pages, manifest])), "")


def credit(node: Node) -> str:
    """The attribution that a node requires."""
    statements = [each.get("value") for each in nodes(node.get("requiredStatement"))]
    return text(statements) or text(node.get("attribution"))


def rights(node: Node) -> str:
    """The URLs of a node's licences."""
    return "; ".join(filter(None, map(address, nodes(node.get("rights") or node.get("license")))))


def canvases(manifest: Node) -> list[Node]:
    """A manifest's canvases, in order."""
    # Further sequences only reorder the first.
    sequences = nodes(manifest.get("sequences"))
    return nodes(sequences[0].get("canvases") if sequences else manifest.get("items"))


def pictures(manifest: Node) -> Iterator[CanvasImage]:
    """Yields each image of a manifest, with the leaf and side that its canvas's label names."""
    every = canvases(manifest)
    labels = [text(canvas.get("label")) for canvas in every]
    uses = Counter(labels)
    general_credit, general_rights = credit(manifest), rights(manifest)
    for number, (canvas, label) in enumerate(zip(every, labels, strict=True), 1):
        # A canvas's position says nothing of its side, and names its leaf only for want of a label.
        is_distinct = uses[label] == 1 and any(map(str.isalnum, label))
        leaf, side = _leaf_and_side(label) or (label if is_distinct else f"canvas {number}", "")
        for image in _painted(canvas):
            name, reference = _reference(image, canvas)
            if name:
                own_credit = credit(image) or credit(canvas) or general_credit
                own_rights = rights(image) or rights(canvas) or general_rights
                yield CanvasImage(name, reference, label, leaf, side, own_credit, own_rights, canvas, image)


def _leaf_and_side(label: str) -> tuple[str, str] | None:
    """The leaf and side that a canvas's label names, or None."""
    label = label.strip("[]() ")
    if label.casefold() not in ("a", "b") and (side := side_of(label)):
        return "", side
    if both := leaf_and_side(label):
        return both
    if (found := _FOLIO_IN_LABEL.match(label)) and (both := leaf_and_side(found["folio"])):
        before = found["before"].strip(" ,:;-–([")
        return (f"{before} fol. {both[0]}" if before else both[0]), both[1]
    if found := _SIDE_IN_LABEL.match(label):
        return found["before"].strip(" ,:;-–(["), found["side"].lower()
    return None


def _painted(canvas: Node) -> Iterator[Node]:
    """Yields the images that are painted on a canvas."""
    annotations = nodes(canvas.get("images"))
    annotations += [each for page in nodes(canvas.get("items")) for each in nodes(page.get("items"))]
    for annotation in annotations:
        if "painting" not in text(annotation.get("motivation") or "painting"):
            continue
        for body in nodes(annotation.get("body") or annotation.get("resource")):
            # Of a choice, such as visible and ultraviolet light, the first is the ordinary view.
            for wrapper in (("default", "items", "item"), ("source", "full")):
                inner = nodes(next(filter(None, map(body.get, wrapper)), None))
                body = inner[0] if inner else body
            if kind(body) in ("image", "stillimage", ""):
                yield body


def _reference(image: Node, canvas: Node) -> tuple[str, str]:
    """An image's name and the URL to fetch.

    Its image service is preferred, since the plain address is often a thumbnail or the whole master.
    """
    for service in nodes(image.get("service")):
        about = " ".join(
            str(service.get(key, "")) for key in ("type", "@type", "@context", "profile")
        ).lower()
        if address(service) and (
            not about.strip() or re.search(r"imageservice|/image/|image-api|level\d", about)
        ):
            sized = next(
                (each for each in (service, image, canvas) if each.get("width") and each.get("height")), {}
            )
            size = {side: sized.get(side) for side in ("width", "height")}
            return address(service), service_url(address(service), service | size)
    return address(image), address(image)
