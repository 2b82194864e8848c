"""Says in words how the pieces on a table lie, so that no figure passes for more than it is."""

from collections.abc import Iterable

from gdask.annotations.relations import leaf_title
from gdask.light_table.pieces import Face
from gdask.light_table.proposals import weakest_seam
from gdask.light_table.table import Table
from gdask.light_table.wording import day, percentage

WITHHELD = "The library does not allow this picture to be shown."


def isolated(text: str) -> str:
    """Text that keeps its own direction within a sentence, as a Hebrew shelfmark must."""
    return text if text.isascii() else f"\u2068{text}\u2069"


def caption(table: Table) -> list[str]:
    """Sentences on what fits and on whose word, on what does not, and on the scale."""

    def listed(numbers: Iterable[int], between: str = "; ") -> str:
        return between.join(isolated(table.pieces[n].title) for n in numbers)

    saved, everything = table.arrangement, range(len(table.laid))
    maker = f"{isolated(saved.name)} on {day(saved.date)}" if saved else ""
    sentences = []
    for sheet in table.sheets:
        if saved and saved.they_fit:
            standing = f"a physical join, confirmed by {maker}"
        elif sheet in table.proposed:
            chance = weakest_seam(table.reader, table.neighbours, [table.pieces[n] for n in sheet])
            which = "weakest seam " * (len(sheet) > 2)
            standing = f"a fit proposed by gdask ({which}{percentage(chance)}), unconfirmed"
        else:
            standing = "laid together by hand, unconfirmed"
        sentences.append(f"{listed(sheet, ' + ')}: {standing}.")
    overlaps = table.pairs("overlapping")
    alone = sorted(set(everything).difference(*table.sheets, *overlaps))
    if len(table.laid) > 1 and len(alone) == len(table.laid):
        sentences.append("No fit is shown: the pieces are set side by side.")
    elif len(table.laid) > 1 and alone:
        sentences.append(f"Set side by side with the rest, and not shown to fit: {listed(alone)}.")
    if len(table.sheets) > 1:
        sentences.append("These groups are set side by side, and not shown to fit one another.")
    if overlaps:
        sentences.append(f"Overlapping: {listed(sorted(set().union(*overlaps)))}.")
    if saved and not saved.they_fit:
        sentences.append(f"Arranged by {maker}{', and since withdrawn' * saved.withdrawn}.")
    if table.missing:
        titles = "; ".join(isolated(leaf_title(name)) for name in table.missing)
        sentences.append(f"No longer in the collection, and left out: {titles}.")
    if table.laid and not table.units_per_mm:
        is_one_whole = len(table.laid) < 2 or table.sheets == [list(everything)]
        sentences.append(f"The scale is unknown{', and so are their relative sizes' * (not is_one_whole)}.")
    elif untrue := [n for n in everything if not table.to_scale[n]]:
        sentences.append(f"Not known to be at this scale: {listed(untrue)}.")
    if unregistered := [n for n in everything if not table.pieces[n].in_register]:
        sentences.append(
            f"The two sides' outlines differ, so the back is placed roughly: {listed(unregistered)}."
        )
    return sentences


def side_name(table: Table, other_side: bool) -> str:
    """What to call one side of the table: "Recto" or "Verso" if all its photographs agree."""
    faces = (piece.upper_face(pose)[0] for piece, pose in table.side(other_side))
    sides = {face.record.side for face in faces if face}
    if len(sides) == 1 and "" not in sides:
        return sides.pop().capitalize()
    return "The other side" if other_side else "One side"


def credit(face: Face) -> str:
    """A photograph's credit and rights."""
    return " · ".join(isolated(text) for text in dict.fromkeys((face.credit, face.rights)) if text)
