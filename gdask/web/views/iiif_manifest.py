"""Writes a join as a IIIF Presentation 3 manifest, with a canvas for each photograph."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from string import punctuation
from typing import Any
from urllib.parse import quote

from gdask.catalogue.iiif.image_service import described, is_service
from gdask.catalogue.images_table import ImageRecord
from gdask.light_table.pieces import Face
from gdask.light_table.wording import day
from gdask.web.join_models import JoinAnswer
from gdask.web.models import Leaf, Side
from gdask.web.run_index import RunIndex
from gdask.web.selection import link
from gdask.web.views.photo_view import preview_of, shown_size

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
MEDIA_TYPE = f'application/ld+json;profile="{CONTEXT}"'
# `rights` takes only these, and in their http form. Any other statement goes into the credit.
_LICENCE = re.compile(
    r"https?://(creativecommons\.org/(?:licenses|publicdomain)|rightsstatements\.org/vocab)(/\S+)"
)
_URI_SAFE = "".join(sorted(set(punctuation) - set('"<>\\^`{|}')))

Node = dict[str, Any]


def manifest(run_index: RunIndex, join: JoinAnswer, site: str) -> Node:
    """A join's manifest. `site` is the workbench's own URL, without a closing slash."""
    base, sides = f"{site}/joins/{join.id}", []
    canvases: list[Node] = []
    for member, leaf in ((member, member.held) for member in join.members if member.held):
        for side, record in zip(
            leaf.sides, run_index.records_named((leaf.shelfmark, leaf.leaf)), strict=True
        ):
            if record.digest:
                canvas = _canvas(run_index, leaf, side, record, f"{base}/canvas/{len(canvases) + 1}", site)
                canvas["metadata"].append(entry("In this join", member.statement))
                canvases.append(canvas)
                sides.append(side)
    elsewhere = [f"{member.title}: {member.statement}" for member in join.members if not member.held]
    stated: dict[str, list[str]] = {
        "Standing": [join.standing],
        "Review": [join.review] * bool(join.review),
        "Shelfmarks": [join.title] * bool(join.join_title),
        "On whose word": join.grounds,
        "Not in this collection": elsewhere,
        "Note": [join.note] * bool(join.note),
        "Run": [f"{join.run.id} of {day(join.run.date)}"],
    }
    return {
        "@context": CONTEXT,
        "id": f"{base}/manifest.json",
        "type": "Manifest",
        "label": text(join.join_title or join.title),
        "summary": prose(join.citation),
        "metadata": [entry(label, *values) for label, values in stated.items() if values],
        "homepage": [page_link(site + link("/join", join=join.id), "This join in the workbench")],
        **credits_of(sides),
        **_thumbnail(sides, site),
        "items": canvases,
    }


def _canvas(run_index: RunIndex, leaf: Leaf, side: Side, record: ImageRecord, name: str, site: str) -> Node:
    picture = preview_of(run_index, record)
    size = dict(zip(("width", "height"), shown_size(picture), strict=True))
    body: Node = {
        "id": f"{site}{side.original}&or_preview=true",
        "type": "Image",
        "format": "image/jpeg",
        **size,
    }
    if is_service(record.url):
        # Viewers can then zoom at the library's own server, wherever the manifest is taken.
        service = described(record.url, None)
        size = {
            key: round(length * picture.reduction) for key, length in zip(size, picture.size, strict=True)
        }
        at, level = "@" * (service.version < 3), f"level{int(service.scales)}"
        stated = {
            f"{at}id": _uri(service.base),
            f"{at}type": f"ImageService{service.version}",
            "profile": f"http://iiif.io/api/image/{service.version}/{level}.json" if at else level,
        }
        body = {"id": _uri(service.image_url()), "type": "Image", "format": "image/jpeg"}
        if service.region == "full":  # With a service, a viewer would zoom into the whole image.
            body["service"] = [stated]
    painting = {"id": f"{name}/painting", "type": "Annotation", "motivation": "painting", "target": name}
    paintings = [painting | {"body": body}] if side.original else []
    catalogue = {"Library": leaf.library} | leaf.catalogue
    return {
        "id": name,
        "type": "Canvas",
        "label": text(f"{leaf.title} {record.side}".strip()),
        **size,
        "metadata": [entry(column, value) for column, value in catalogue.items() if value],
        **({"homepage": [page_link(side.link, "At the library")]} if side.link else {}),
        **credits_of([side]),
        **_thumbnail([side], site),
        "items": [{"id": f"{name}/page", "type": "AnnotationPage", "items": paintings}],
    }


def _thumbnail(sides: list[Side], site: str) -> Node:
    pictures = [
        {"id": f"{site}{side.preview}", "type": "Image", "format": "image/jpeg"}
        for side in sides
        if side.preview
    ]
    return {"thumbnail": pictures[:1]} if pictures else {}


def credits_of(sides: Sequence[Side | Face]) -> Node:
    """The credits and rights of these photographs."""
    node: Node = {}
    if credits := _distinct(each for side in sides for each in (side.credit, side.rights)):
        node["requiredStatement"] = entry("Credit", *credits)
    if len({side.rights for side in sides}) == 1 and (licence := _LICENCE.fullmatch(sides[0].rights)):
        node["rights"] = _uri(f"http://{licence[1]}{licence[2]}")
    return node


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def page_link(url: str, label: str) -> Node:
    """A link to a web page."""
    return {"id": _uri(url), "type": "Text", "label": text(label)}


def _uri(url: str) -> str:
    return quote(url[:5].lower() + url[5:], safe=_URI_SAFE)


def entry(label: str, *values: str) -> Node:
    """A line of metadata."""
    return {"label": text(label), "value": prose(*values)}


def text(*values: str) -> Node:
    """A language map of plain text."""
    return {"none": list(values)}


def prose(*values: str) -> Node:
    """A language map whose markup is escaped, since viewers take a summary or a value with tags for HTML."""
    return text(*(f"<span>{escape(value)}</span>" if "<" in value else value for value in values))
