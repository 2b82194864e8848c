"""The scribes who seem to have written several manuscripts, and the manuscripts of one."""

from gdask.web.models import Manuscript, Scribe, Scribes
from gdask.web.selection import paged
from gdask.web.workbench import Workbench

SCRIBES_A_PAGE, MANUSCRIPTS_A_PAGE = 12, 12
LEAVES_SHOWN, MANUSCRIPTS_SHOWN = 8, 6


def scribes(workbench: Workbench, page: int) -> Scribes:
    """One page of the scribes, each with a leaf from each of the first manuscripts."""
    prolific = workbench.run_index.scribes.prolific
    span, shown = paged(len(prolific), page, SCRIBES_A_PAGE)
    listed = [_scribe(workbench, number, 1, MANUSCRIPTS_SHOWN, 1) for number in prolific[span]]
    return Scribes(scribes=listed, page=shown)


def scribe(workbench: Workbench, name: str, page: int) -> Scribe:
    """One page of a scribe's manuscripts."""
    return _scribe(workbench, workbench.run_index.scribes.find(name), page, MANUSCRIPTS_A_PAGE, LEAVES_SHOWN)


def _scribe(workbench: Workbench, number: int, page: int, books_shown: int, leaves_shown: int) -> Scribe:
    run_index = workbench.run_index
    workbench.joins.refresh()
    books = run_index.scribes.manuscripts(number)
    span, shown = paged(len(books), page, books_shown)
    leaves = run_index.leaves(leaf for book in books[span] for leaf in book[:leaves_shown].tolist())
    manuscripts = []
    for book in books[span]:
        id = leaves[book[0]].join
        join = workbench.joins.around(book) if id else None
        manuscript = Manuscript(
            join=id,
            standing=join.standing if join else None,
            review=join.review if join else "",
            members=[leaves[leaf] for leaf in book[:leaves_shown]],
            leaves=len(book),
        )
        manuscripts.append(manuscript)
    return Scribe(id=run_index.scribes.id(number), manuscripts=manuscripts, page=shown)
