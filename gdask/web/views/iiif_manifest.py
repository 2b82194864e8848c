"""Writes a join as a IIIF Presentation 3 manifest, with a canvas for each photograph."""

import re
from collections.abc import Iterable
from html import escape
from string import punctuation
from typing import Any
from urllib.parse import quote

from gdask.catalogue.iiif.image_service import described, is_service
from gdask.catalogue.images_table import ImageRecord
from gdask.web.models import JoinAnswer, Leaf, Side
from gdask.web.run_index import RunIndex
from gdask.web.selection import link
from gdask.web.views.photo_view import preview_of
from gdask.web.wording import day

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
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
    for number, leaf in run_index.leaves(run_index.join(join.id).tolist()).items():
        for side, record in zip(leaf.sides, run_index.records_of(number), strict=True):
            if record.digest:
                canvases.append(
                    _canvas(run_index, leaf, side, record, f"{base}/canvas/{len(canvases) + 1}", site)
                )
                sides.append(side)
    return {
        "@context": CONTEXT,
        "id": f"{base}/manifest.json",
        "type": "Manifest",
        "label": _text(join.title),
        "summary": _prose(join.citation),
        "metadata": [
            _entry("Standing", join.standing),
            _entry("Run", f"{join.run.id} of {day(join.run.date)}"),
        ],
        "homepage": [_page(site + link("/join", join=join.id), "This join in the workbench")],
        **_credits(sides),
        "items": canvases,
    }


def _canvas(run_index: RunIndex, leaf: Leaf, side: Side, record: ImageRecord, name: str, site: str) -> Node:
    picture = preview_of(run_index, record)
    size = dict(zip(("width", "height"), picture.size, strict=True))
    body: Node = {"id": f"{site}{side.original}", "type": "Image", "format": "image/jpeg", **size}
    if is_service(record.url):
        # Viewers can then zoom at the library's own server, wherever the manifest is taken.
        service = described(record.url, None)
        size = {key: round(length * picture.reduction) for key, length in size.items()}
        at, level = "@" * (service.version < 3), f"level{int(service.scales)}"
        stated = {
            f"{at}id": _uri(service.base),
            f"{at}type": f"ImageService{service.version}",
            "profile": f"http://iiif.io/api/image/{service.version}/{level}.json" if at else level,
        }
        body = {"id": _uri(service.image_url()), "type": "Image", "format": "image/jpeg", "service": [stated]}
    painting = {"id": f"{name}/painting", "type": "Annotation", "motivation": "painting", "target": name}
    paintings = [painting | {"body": body}] if side.original else []
    catalogue = {"Library": leaf.library} | leaf.catalogue
    return {
        "id": name,
        "type": "Canvas",
        "label": _text(f"{leaf.title} {record.side}".strip()),
        **size,
        "metadata": [_entry(column, text) for column, text in catalogue.items() if text],
        **({"homepage": [_page(side.link, "At the library")]} if side.link else {}),
        **_credits([side]),
        "items": [{"id": f"{name}/page", "type": "AnnotationPage", "items": paintings}],
    }


def _credits(sides: list[Side]) -> Node:
    node: Node = {}
    if credits := _distinct(text for side in sides for text in (side.credit, side.rights)):
        node["requiredStatement"] = _entry("Credit", *credits)
    if len({side.rights for side in sides}) == 1 and (licence := _LICENCE.fullmatch(sides[0].rights)):
        node["rights"] = _uri(f"http://{licence[1]}{licence[2]}")
    return node


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _page(url: str, label: str) -> Node:
    return {"id": _uri(url), "type": "Text", "label": _text(label)}


def _uri(url: str) -> str:
    return quote(url[:5].lower() + url[5:], safe=_URI_SAFE)


def _entry(label: str, *values: str) -> Node:
    return {"label": _text(label), "value": _prose(*values)}


def _text(*values: str) -> Node:
    return {"none": list(values)}


def _prose(*values: str) -> Node:
    """A language map whose markup is escaped, since viewers take a summary or a value with tags for HTML."""
    return _text(*(f"<span>{escape(value)}</span>" if "<" in value else value for value in values))
