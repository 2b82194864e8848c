"""The scribes who seem to have written several manuscripts, and the manuscripts of one."""

from gdask.web.models import Manuscript, Scribe, Scribes
from gdask.web.run_index import RunIndex
from gdask.web.selection import paged
from gdask.web.views.fragment_view import standing_of

SCRIBES_A_PAGE, MANUSCRIPTS_A_PAGE = 12, 12
LEAVES_SHOWN, MANUSCRIPTS_SHOWN = 8, 6


def scribes(run_index: RunIndex, page: int) -> Scribes:
    """One page of the scribes, each with a leaf from each of the first manuscripts."""
    span, shown = paged(len(run_index.scribes.prolific), page, SCRIBES_A_PAGE)
    listed = [
        _scribe(run_index, number, 1, MANUSCRIPTS_SHOWN, 1) for number in run_index.scribes.prolific[span]
    ]
    return Scribes(scribes=listed, page=shown)


def scribe(run_index: RunIndex, name: str, page: int) -> Scribe:
    """One page of a scribe's manuscripts."""
    return _scribe(run_index, run_index.scribes.find(name), page, MANUSCRIPTS_A_PAGE, LEAVES_SHOWN)


def _scribe(run_index: RunIndex, number: int, page: int, books_shown: int, leaves_shown: int) -> Scribe:
    books = run_index.scribes.manuscripts(number)
    span, shown = paged(len(books), page, books_shown)
    leaves = run_index.leaves(leaf for book in books[span] for leaf in book[:leaves_shown].tolist())
    manuscripts = [
        Manuscript(
            join=(join := leaves[book[0]].join),
            standing=standing_of(run_index.reader, book) if join else None,
            members=[leaves[leaf] for leaf in book[:leaves_shown]],
            leaves=len(book),
        )
        for book in books[span]
    ]
    return Scribe(id=run_index.scribes.id(number), manuscripts=manuscripts, page=shown)
