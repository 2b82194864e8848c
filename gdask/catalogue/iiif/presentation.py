"""Reads a IIIF Presentation manifest of version 2 or 3, tolerating the ways real ones bend the rules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gdask.catalogue.dimensions import size_columns
from gdask.catalogue.iiif.image_service import service_url
from gdask.catalogue.iiif.json_ld import Node, address, is_right_to_left, kind, names, nodes, text
from gdask.catalogue.iiif.labels import places
from gdask.catalogue.iiif.selectors import View, in_fragment, in_request, selected
from gdask.catalogue.names.file_names import is_image_name
from gdask.catalogue.vocabularies import LANGUAGES, MATERIALS
from gdask.io.locations import is_http
from gdask.io.table_reader import SHELFMARK, column_key

LIBRARY_FIELDS = ("holdinginstitution", "heldby", "repository", "library", "physicallocation")
# The keys under which a choice or a specific resource holds its image.
WRAPPERS = ("default", "items", "item", "source", "full")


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
    node: Node  # empty if the canvas shows only a part of it
    is_selection_unread: bool


def field(manifest: Node, keys: tuple[str, ...]) -> str:
    """The value of the first of these metadata fields, given as column keys, that has one, or ""."""
    stated: dict[str, list[str]] = defaultdict(list)
    for each in nodes(manifest.get("metadata")):
        for label in names(each.get("label"), joined=False):
            # Version 3 lists a language's values inside it, and they are parts of one value.
            stated[column_key(label)] += names(each.get("value"), isinstance(each.get("value"), dict))
    return next((min(stated[key], key=is_right_to_left) for key in keys if stated[key]), "")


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
    return field(manifest, SHELFMARK) or next(iter(names(manifest.get("label"))), address(manifest))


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
    labels = [names(canvas.get("label")) for canvas in every]
    general_credit, general_rights = credit(manifest), rights(manifest)
    for canvas, label, (leaf, side, _) in zip(every, labels, places(labels), strict=True):
        for image, selectors in _painted(canvas):
            name, reference, view = _reference(image, canvas, selectors)
            if name:
                yield CanvasImage(
                    name,
                    reference,
                    label[0] if label else "",
                    leaf,
                    side,
                    credit(image) or credit(canvas) or general_credit,
                    rights(image) or rights(canvas) or general_rights,
                    canvas,
                    image if view.region == "full" else {},
                    bool(selectors) and not selected(selectors),
                )


def _painted(canvas: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Yields the images that are painted on a canvas, each with its selectors."""
    annotations = nodes(canvas.get("images"))
    annotations += [each for page in nodes(canvas.get("items")) for each in nodes(page.get("items"))]
    for annotation in annotations:
        if "painting" not in text(annotation.get("motivation") or "painting"):
            continue
        for body in nodes(annotation.get("body") or annotation.get("resource")):
            selectors = nodes(body.get("selector"))
            # Of a choice, such as visible and ultraviolet light, the first is the ordinary view.
            while inner := nodes(next(filter(None, map(body.get, WRAPPERS)), None)):
                body = {key: body[key] for key in ("service",) if key in body} | inner[0]
                selectors = selectors or nodes(body.get("selector"))
            if kind(body) in ("image", "stillimage", "") or kind(body).startswith("imageservice"):
                # Version 2 wraps alternative selectors in a choice.
                choices = (
                    nodes(each.get("default")) + nodes(each.get("item")) or [each] for each in selectors
                )
                yield body, [selector for each in choices for selector in each]


def _reference(image: Node, canvas: Node, selectors: list[Node]) -> tuple[str, str, View]:
    """An image's name, the URL to fetch, and the part of it that is painted.

    Its image service is preferred, since the plain address is often a thumbnail or the whole master.
    """
    own, view = address(image), selected(selectors) or in_fragment(address(image))
    service = next(filter(_is_image_service, nodes(image.get("service"))), None)
    # What an ImageApiSelector selects from may be the service itself.
    is_by_api = any(kind(each) == "imageapiselector" for each in selectors) and not is_image_name(
        own.partition("#")[0]
    )
    if not service and own and (kind(image).startswith("imageservice") or (is_by_api and not kind(image))):
        service = image
    if not service:
        fragment = view and view.fragment()
        return own, f"{own.partition('#')[0]}#{fragment}" if fragment else own, view or View()
    requested = in_request(own, address(service))
    view = view or requested or View()
    # The size of a canvas or a request that shows only a part is not the image's.
    holders = [service, *[image] * (requested in (None, View())), *[canvas] * (view == View())]
    sized = next((each for each in holders if each.get("width") and each.get("height")), {})
    url = service_url(address(service), service | {side: sized.get(side) for side in ("width", "height")})
    return address(service), f"{url}{'&' if '#' in url else '#'}{view.fragment()}".rstrip("#&"), view


def _is_image_service(service: Node) -> bool:
    about = " ".join(str(service.get(key, "")) for key in ("type", "@type", "@context", "profile")).lower()
    is_for_images = not about.strip() or re.search(r"imageservice|/image/|image-api|level\d", about)
    return bool(address(service) and is_for_images)
