"""Writes a light table as a IIIF manifest: all pieces on one canvas, and their backs on another."""

import numpy as np

from gdask.light_table.caption import WITHHELD, caption, side_name
from gdask.light_table.geometry import bounds, moved
from gdask.light_table.page import Page
from gdask.web.run_index import RunIndex
from gdask.web.views.iiif_manifest import CONTEXT, Node, credits_of, entry, page_link, prose, text
from gdask.web.views.light_table import cutout_url


def manifest(run_index: RunIndex, page: Page, site: str, query: str) -> Node:
    """`site` is the workbench's own URL, without a closing slash, and `query` selects the table there."""
    table = page.table
    faces = [face for piece in table.pieces for face in (piece.front, piece.back) if face]
    withheld = [piece.title for piece in table.pieces if not piece.front.is_shown]
    return {
        "@context": CONTEXT,
        "id": f"{site}/table/manifest.json?{query}",
        "type": "Manifest",
        "label": text(" + ".join(piece.title for piece in table.pieces)),
        "summary": prose(" ".join(caption(table))),
        "metadata": [entry("Run", run_index.run.id), *(entry(title, WITHHELD) for title in withheld)],
        "homepage": [page_link(f"{site}/table?{query}", "These pieces on the light table")],
        **credits_of(faces),
        "items": [_canvas(run_index, page, side, site, query) for side in range(len(page.sides))],
    }


def _canvas(run_index: RunIndex, page: Page, side: int, site: str, query: str) -> Node:
    """IIIF cannot turn or mask a picture on a canvas, so each piece is served cut out and already turned."""
    name, paintings = f"{site}/table/{side + 1}/{{}}?{query}", []
    for number, (piece, pose) in enumerate(page.sides[side], 1):
        face, to_canvas = piece.upper_face(pose)
        if not face or not face.is_shown:
            continue
        angle = round(float(np.degrees(np.arctan2(to_canvas[0, 1], to_canvas[0, 0]))), 3)
        low, high = np.rint(
            np.clip(bounds([moved(each, to_canvas) for each in face.outlines]), 0, page.panel)
        )
        body = {
            "id": f"{site}{cutout_url(run_index, piece, face, 'png', original=True, angle=angle)}",
            "type": "Image",
            "format": "image/png",
            "label": text(f"{piece.title} {face.record.side}".strip()),
        }
        target = f"{name.format('canvas')}#xywh={','.join(f'{each:.0f}' for each in (*low, *(high - low)))}"
        painting = {"id": name.format(f"painting/{number}"), "type": "Annotation", "motivation": "painting"}
        paintings.append(painting | {"body": body, "target": target})
    return {
        "id": name.format("canvas"),
        "type": "Canvas",
        "label": text(side_name(page.table, bool(side))),
        "width": page.panel[0],
        "height": page.panel[1],
        "items": [{"id": name.format("page"), "type": "AnnotationPage", "items": paintings}],
    }
