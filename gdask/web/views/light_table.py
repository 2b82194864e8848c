"""Opens, describes and saves the light table that a request selects."""

from collections.abc import Sequence
from itertools import combinations, zip_longest

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.arrangements import Arrangement, arrangements, withdraw_arrangement
from gdask.annotations.relations import LeafName, leaf_title
from gdask.annotations.verdicts import Judgement
from gdask.errors import InputError
from gdask.light_table.caption import caption
from gdask.light_table.geometry import as_map, bounds, size_of
from gdask.light_table.pieces import Face, Piece
from gdask.light_table.proposals import distance, places
from gdask.light_table.table import Table
from gdask.light_table.wording import percentage
from gdask.matching.ranking import NONE
from gdask.results.fits import LIKELY
from gdask.web import table_models as models
from gdask.web.run_index import RunIndex
from gdask.web.selection import NotFoundError, link
from gdask.web.wording import confidence
from gdask.web.workbench import Workbench

# An outline is sent to within this share of its photograph's longer side.
OUTLINE_TOLERANCE = 0.001
# A pose's numbers stay within this, and it enlarges by no less than its inverse.
MOST_IN_POSE = 1e7


def selected_table(workbench: Workbench, selection: models.TableSelection) -> Table:
    """The table that a request's parameters describe."""
    tables, run_index = workbench.tables, workbench.run_index
    if sum(map(bool, (selection.shelfmark, selection.join, selection.arrangement))) > 1:
        raise InputError("Ask for shelfmarks, a join or an arrangement, not several at once.")
    if selection.arrangement:
        return tables.reopen(_arrangement(workbench, selection.arrangement))
    if selection.join:
        members = workbench.joins.find(selection.join).require().written
        return tables.open([member.name for member in members], selection.proposed)
    columns = (selection.shelfmark, selection.leaf, selection.pose, selection.scale)
    if any(len(column) not in (0, len(selection.shelfmark)) for column in columns):
        raise InputError("This address is incomplete: each shelfmark needs its own leaf and pose.")
    poses: dict[LeafName, np.ndarray | None] = {}
    scales = {}
    for typed, leaf, pose, scale in zip_longest(*columns, fillvalue=""):
        for name in tables.pieces.names(run_index.find_shelfmark(str(typed)), str(leaf)):
            poses.setdefault(name, _pose(str(pose)) if pose else None)
            if scale:
                scales[tables.pieces.get(name).front.record.image] = float(scale)
    return tables.posed(poses, scales) if selection.pose else tables.open(list(poses), selection.proposed)


def described(workbench: Workbench, table: Table) -> models.LightTable:
    """A table as the API gives it."""
    run_index = workbench.run_index
    pieces = [
        models.TablePiece(
            shelfmark=piece.name[0],
            leaf=piece.name[1],
            title=piece.title,
            url=link("/fragment", shelfmark=piece.name[0]),
            front=_face(run_index, piece, piece.front, np.eye(3)),
            back=_face(run_index, piece, piece.back, piece.from_back) if piece.back else None,
            pose=pose[:2].ravel().tolist(),
            pixels_per_mm=piece.pixels_per_mm,
            to_scale=to_scale,
        )
        for (piece, pose), to_scale in zip(table.laid, table.to_scale, strict=True)
    ]
    return models.LightTable(
        pieces=pieces,
        units_per_mm=table.units_per_mm,
        sheets=table.sheets,
        caption=caption(table),
        arrangement=listed(workbench, table.arrangement) if table.arrangement else None,
        saved=holding(workbench, [piece.name for piece in table.pieces]),
    )


def topmost_places(table: Table) -> list[models.TablePlace]:
    """Where the topmost piece may fit the others, likeliest first."""
    if not table.laid:
        return []
    *others, (piece, pose) = table.laid
    return [
        models.TablePlace(
            pose=each.pose[:2].ravel().tolist(),
            against=each.against.title,
            probability=each.probability,
            words=f"{confidence(each.probability)}, {percentage(each.probability)}",
            is_likely=each.probability >= LIKELY,
            distance=distance(piece, pose, each.pose),
        )
        for each in places(table.reader, piece, others)
    ]


def save(workbench: Workbench, form: models.ArrangementForm) -> models.SavedArrangement:
    """Save a table. If they fit, its maker also judges the pieces that touch to be of one manuscript."""
    table = selected_table(workbench, form)
    if not table.laid:
        raise InputError("Not saved: the table is empty.")
    if form.they_fit and not table.sheets:
        raise InputError("Not recorded: no two pieces lie edge to edge.")
    key = workbench.tables.saved.add(table.laid, form.name, form.note, form.they_fit)
    for (a, a_leaf), (b, b_leaf) in _joined_pairs(workbench.run_index, table) if form.they_fit else ():
        pair = {"shelfmark_a": a, "leaf_a": a_leaf, "shelfmark_b": b, "leaf_b": b_leaf}
        workbench.verdicts.add(
            Judgement(**pair, verdict="same manuscript", name=form.name, note=form.note), key
        )
    return listed(workbench, _arrangement(workbench, key))


def withdraw(workbench: Workbench, key: str, by: str) -> models.SavedArrangement:
    """Withdraw an arrangement and its verdicts."""
    withdraw_arrangement(workbench.verdicts.file, _arrangement(workbench, key).id, by)
    return listed(workbench, _arrangement(workbench, key))


def holding(workbench: Workbench, names: Sequence[LeafName]) -> list[models.SavedArrangement]:
    """The standing arrangements that hold any of these leaves."""
    return [listed(workbench, each) for each in workbench.tables.saved.holding(names)]


def standing(workbench: Workbench) -> list[models.SavedArrangement]:
    """All arrangements that are not withdrawn, newest first."""
    return [listed(workbench, each) for each in arrangements(workbench.verdicts.file) if not each.withdrawn]


def listed(workbench: Workbench, arrangement: Arrangement) -> models.SavedArrangement:
    """An arrangement with its title and address."""
    names = (now or then for then, now in workbench.tables.saved.names(arrangement.id))
    title = " + ".join(
        shelfmark if leaf == "1" else leaf_title((shelfmark, leaf)) for shelfmark, leaf in names
    )
    return models.SavedArrangement(
        **vars(arrangement), title=title, url=link("/table", arrangement=arrangement.id)
    )


def cutout_url(run_index: RunIndex, piece: Piece, face: Face, suffix: str, **options: object) -> str | None:
    """The address of a face without its backdrop, unless it is withheld."""
    path, (shelfmark, leaf) = f"/pictures/{face.record.digest}/cutout.{suffix}", piece.name
    return (
        link(path, shelfmark=shelfmark, leaf=leaf, run=run_index.run.id, **options) if face.is_shown else None
    )


def _arrangement(workbench: Workbench, key: str) -> Arrangement:
    for each in arrangements(workbench.verdicts.file):
        if each.id == key:
            return each
    raise NotFoundError(f'No arrangement "{key}" is saved here.')


def _pose(text: str) -> np.ndarray:
    """A map that only shifts, turns, enlarges and mirrors."""
    try:
        pose = as_map(list(map(float, text.split())))
    except ValueError:
        pose = np.zeros((3, 3))
    if (np.abs(pose) < MOST_IN_POSE).all() and size_of(pose) > 1 / MOST_IN_POSE:
        unit = pose[:2, :2] / size_of(pose)
        if np.allclose(unit @ unit.T, np.eye(2), atol=1e-3):
            return pose
    raise InputError(f'This address is damaged: "{text[:100]}" does not say where a piece lies.')


def _joined_pairs(run_index: RunIndex, table: Table) -> list[tuple[LeafName, LeafName]]:
    """The seams, and any more pairs that a sheet needs to hold together. A blank piece takes no verdict."""
    names, seams = [piece.name for piece in table.pieces], table.pairs("touching")
    parts, pairs = DisjointSet(range(len(names))), []
    for a, b in dict.fromkeys([*seams, *(pair for sheet in table.sheets for pair in combinations(sheet, 2))]):
        can_judge = names[a][0] != names[b][0] and NONE not in (run_index.number(names[n]) for n in (a, b))
        if can_judge and (parts.merge(a, b) or (a, b) in seams):
            pairs.append((names[a], names[b]))
    return pairs


def _face(run_index: RunIndex, piece: Piece, face: Face, to_front: np.ndarray | None) -> models.TableFace:
    picture = face.picture
    size = np.multiply(picture.size, picture.reduction)
    simplified = (
        cv2.approxPolyDP(each.astype(np.float32), OUTLINE_TOLERANCE * size.max(), True)
        for each in face.outlines
    )
    return models.TableFace(
        side=run_index.side(face.record, {"credit": face.credit, "rights": face.rights}),
        size=size.tolist(),
        preview_box=np.multiply(picture.box, picture.reduction).tolist(),
        outlines=[each[:, 0].astype(float).round(1).tolist() for each in simplified],
        box=np.ravel(bounds(face.outlines)).tolist(),
        to_front=np.asarray(to_front)[:2].ravel().tolist(),
        cutout=cutout_url(run_index, piece, face, "webp"),
        full_cutout=cutout_url(run_index, piece, face, "webp", original=True),
    )
