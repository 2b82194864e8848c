"""Shows what preparation made of each photograph, and records a user's corrections to it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import cv2
import numpy as np
import pandas as pd

from gdask.annotations.correction_log import LoggedCorrection, log_correction, logged_corrections
from gdask.annotations.corrections import COLUMNS, parse_correction, refuse_region_outside
from gdask.catalogue.images_table import ImageRecord
from gdask.imaging.prepared import STANDARD_PITCH, Writing
from gdask.web.correction_models import ContactSheet, CorrectionForm, MadeCorrection, PreparedPhotograph
from gdask.web.run_index import RunIndex
from gdask.web.selection import NotFoundError, paged
from gdask.web.views.photo_view import as_jpeg, stored_photo_view, upright_writings
from gdask.web.workbench import Workbench

Shown = Literal["doubtful", "blank", "corrected", "all"]
PHOTOGRAPHS_A_PAGE = 24
SAMPLE_HEIGHT, SAMPLE_WIDTH = 3 * STANDARD_PITCH, 12 * STANDARD_PITCH
# An outline is drawn to within this share of its photograph's longer side.
OUTLINE_TOLERANCE = 0.002


def contact_sheet(workbench: Workbench, show: Shown, page: int) -> ContactSheet:
    """One page of the photographs of a kind."""
    images, logged = workbench.run_index.images, logged_corrections(workbench.verdicts.file)
    kinds = {
        "doubtful": images["caution"] != "",
        "blank": images["status"] == "blank",
        "corrected": images["image"].isin({*logged, *workbench.run_index.reader.run.corrections}),
        "all": images["image"] != "",
    }
    rows = np.flatnonzero(kinds[show])
    if show == "doubtful":
        rows = rows[np.argsort(-images["doubt"].to_numpy()[rows], kind="stable")]
    span, shown = paged(len(rows), page, PHOTOGRAPHS_A_PAGE)
    return ContactSheet(
        photographs=_photographs(workbench.run_index, rows[span].tolist(), logged),
        counts={kind: int(mask.sum()) for kind, mask in kinds.items()},
        page=shown,
    )


def prepared_photograph(workbench: Workbench, image: str) -> PreparedPhotograph:
    """The photograph of this name."""
    rows = np.flatnonzero(workbench.run_index.images["image"] == image).tolist()
    if not rows:
        raise NotFoundError(f'This run has no photograph "{image}".')
    return _photographs(workbench.run_index, rows, logged_corrections(workbench.verdicts.file))[0]


def correct(workbench: Workbench, form: CorrectionForm) -> PreparedPhotograph:
    """Record a correction, which is checked as the run will check it."""
    size = prepared_photograph(workbench, form.image).size
    correction = parse_correction(form.image, form.model_dump(include=set(COLUMNS)), "Not saved")
    if size:
        refuse_region_outside(correction, *size)
    log_correction(workbench.verdicts.file, correction, form.name)
    return prepared_photograph(workbench, form.image)


def corrections_table(workbench: Workbench) -> pd.DataFrame:
    """The corrections that stand in the workbench."""
    rows = [
        {"image": image, "name": each.name, "date": each.date} | _as_typed(each.correction.values)
        for image, each in logged_corrections(workbench.verdicts.file).items()
    ]
    return pd.DataFrame(rows, columns=["image", *COLUMNS, "name", "date"])


def ink_sample(run_index: RunIndex, record: ImageRecord) -> bytes:
    """A JPEG of the fullest few lines of an image's main writing."""
    writings = upright_writings(run_index, record)
    if not writings:
        raise NotFoundError("The photograph has no writing.")
    ink = writings[0].ink
    for axis, length in ((0, SAMPLE_HEIGHT), (1, SAMPLE_WIDTH)):
        length = min(length, ink.shape[axis])
        start = int(np.convolve(ink.sum(axis=1 - axis), np.ones(length), "valid").argmax())
        ink = ink.take(range(start, start + length), axis)
    return as_jpeg(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB))


def _photographs(
    run_index: RunIndex, rows: Sequence[int], logged: Mapping[str, LoggedCorrection]
) -> list[PreparedPhotograph]:
    photographs = []
    for record, catalogued in zip(run_index.records(rows), run_index.catalogued(rows), strict=True):
        side, made = run_index.side(record, catalogued), logged.get(record.image)
        applied = _as_typed(run_index.reader.run.corrections.get(record.image, {}))
        values = _as_typed(made.correction.values) if made else {}
        photograph = PreparedPhotograph(
            shelfmark=record.shelfmark,
            leaf=record.leaf,
            side=side,
            ink=side.preview.replace("preview", "ink") if side.preview and record.status == "ok" else None,
            **_geometry(run_index, record),
            angle=_known(record.angle),
            line_pitch=_known(record.line_pitch),
            pixels_per_mm=_known(record.pixels_per_mm),
            scale_from=record.scale_from,
            applied=applied,
            correction=MadeCorrection(values=values, name=made.name, date=made.date) if made else None,
            waiting=not values.items() <= applied.items(),
        )
        photographs.append(photograph)
    return photographs


def _geometry(run_index: RunIndex, record: ImageRecord) -> dict[str, Any]:
    view = stored_photo_view(run_index, record)
    if not view:
        return {"size": None, "box": (), "outlines": [], "writings": []}
    picture = view.picture
    tolerance = OUTLINE_TOLERANCE * max(picture.size)

    def in_original(points: Any) -> list[Any]:
        return np.rint(np.multiply(points, picture.reduction)).astype(int).tolist()

    outlines = (cv2.approxPolyDP(each.astype(np.float32), tolerance, True)[:, 0] for each in view.outlines)
    return {
        "size": in_original(picture.size),
        "box": in_original(picture.box),
        "outlines": list(map(in_original, outlines)),
        "writings": [in_original(_corners(writing)) for writing in view.writings],
    }


def _corners(writing: Writing) -> np.ndarray:
    height, width = writing.ink.shape
    return np.array([(0, 0, 1), (width, 0, 1), (width, height, 1), (0, height, 1)]) @ writing.to_photograph.T


def _as_typed(values: Mapping[str, Any]) -> dict[str, Any]:
    region = " ".join(f"{each:g}" for each in values.get("region", ()))
    return {**values, "region": region} if region else dict(values)


def _known(number: float) -> float | None:
    return None if np.isnan(number) else number
