"""Shows a query's answer in a notebook, as HTML that holds its own pictures."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

from gdask.store.manifest import Manifest
from gdask.wording import counted

MATCHES_SHOWN = LEAVES_SHOWN = 12
SIDES_SHOWN = 2
THUMBNAIL = 320  # pixels; they are drawn at half of it, for dense screens
WITHHELD = "The library does not allow this picture to be shown."
_ROW = '<div style="display: flex; flex-wrap: wrap; gap: 16px; margin: 8px 0">{}</div>'


@dataclass(frozen=True)
class Subject:
    """What was asked of which run: shelfmarks, or the previews of a new leaf's photographs."""

    manifest: Manifest
    shelfmarks: Sequence[str] = ()
    previews: Sequence[bytes] = ()


def as_html(subject: Subject, query: str, notes: Sequence[str], matches: pd.DataFrame) -> str:
    """The query's leaves, its notes, and the first matches with their probabilities."""
    shown = matches.head(MATCHES_SHOWN)
    sides = _sides(subject.manifest, {*subject.shelfmarks, *shown["shelfmark"]})
    asked = [name for name in sides if name[0] in subject.shelfmarks][:LEAVES_SHOWN]
    own = [_figure(sides[name], _title(*name)) for name in asked]
    if subject.previews:
        own.append(_figure([(_picture(each, query), "") for each in subject.previews], escape(query)))
    found = []
    for match in shown.to_dict("records"):
        name, probability = (match["shelfmark"], match["leaf"]), match["probability"]
        remarks = match["known"] and f"known: {match['known']}", "duplicate" * match["duplicate"]
        chance = ">0.99" if probability > 0.99 else "<0.01" if probability < 0.01 else f"{probability:.2f}"
        said = escape(", ".join(filter(None, (f"probability {chance}", *remarks, match["caution"]))))
        found.append(_figure(sides[name], f"{match['rank']}. {_title(*name)}<br>{said}"))
    count = counted(len(matches), "match", "matches")
    return "".join(
        [
            # The classes keep a notebook from reading a catalogue's dollar signs as mathematics.
            f'<div class="tex2jax_ignore mathjax_ignore"><h3><bdi>{escape(query)}</bdi></h3>',
            _ROW.format("".join(own)),
            *(f"<p>{escape(note)}</p>" for note in notes),
            f"<h4>{f'The first {len(shown)} of ' * (len(shown) < len(matches))}{count}</h4>",
            _ROW.format("".join(found)),
            f"<small>Run {escape(subject.manifest.run.id)}</small></div>",
        ]
    )


def _sides(manifest: Manifest, shelfmarks: set[str]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """The HTML and the credit of each side, by leaf."""
    from gdask.store.prepared import open_prepared  # It brings OpenCV, which a query does not need.

    names = (
        "shelfmark",
        "leaf",
        "side",
        "library",
        "digest",
        "access",
        "segment",
        "row",
        "leaf_number",
        "hands",
    )
    images = manifest.columns(*names)
    images = images[images["shelfmark"].isin(shelfmarks) & (images["digest"] != "")]
    stated = [
        manifest.catalogue_column(name) for name in ("credit", "rights") if name in manifest.metadata_names
    ]
    sides: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for index, image in manifest.by_leaf(images).groupby(["shelfmark", "leaf"]).head(SIDES_SHOWN).iterrows():
        drawn = f"<i>{WITHHELD}</i>"
        if manifest.run.access[image["access"]].get("show_pictures", True):
            prepared = open_prepared(manifest.segment.location, manifest.run.paths.prepare[image["segment"]])
            drawn = _picture(prepared.picture(image["row"]).preview, f"{image['shelfmark']} {image['side']}")
        credit = " · ".join(filter(None, (column.loc[index] for column in stated))) or image["library"]
        sides.setdefault((image["shelfmark"], image["leaf"]), []).append((drawn, credit))
    return sides


def _picture(jpeg: bytes, label: str) -> str:
    from PIL import Image

    with Image.open(io.BytesIO(jpeg)) as image:
        image.thumbnail((THUMBNAIL, THUMBNAIL))
        image.save(file := io.BytesIO(), "JPEG")
    source = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f'<img src="{source}" alt="{escape(label)}" width="{image.width // 2}" style="display: inline">'


def _figure(sides: Sequence[tuple[str, str]], caption: str) -> str:
    pictures = " ".join(dict.fromkeys(drawn for drawn, _ in sides))
    credit = escape("; ".join(dict.fromkeys(credit for _, credit in sides if credit)))
    return f'<div style="width: {THUMBNAIL + 10}px">{pictures}<br>{caption}<br><small>{credit}</small></div>'


def _title(shelfmark: str, leaf: str) -> str:
    return f"<b><bdi>{escape(shelfmark)}</bdi></b>" + escape(f", leaf {leaf}") * (leaf not in ("", "1"))
