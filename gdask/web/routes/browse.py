"""The routes for finding things: the search, the contact sheets of the holdings, and what is new."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from gdask.catalogue.names.shelfmarks import MAX_TYPED
from gdask.web.browse_models import Holdings, JoinChanges
from gdask.web.routes.api import CurrentWorkbench
from gdask.web.routes.pages import render
from gdask.web.selection import MAX_SHELFMARKS, ChangeFilter, Shelf, link
from gdask.web.shelf_index import ShelfIndex
from gdask.web.views import changes as change_view
from gdask.web.views import holdings as holdings_view

MAX_SEARCH, OFFERS = 4000, 30
ChosenShelf = Annotated[Shelf, Query()]
ChosenChanges = Annotated[ChangeFilter, Query()]

router = APIRouter()


@router.get("/api/browse")
def holdings(workbench: CurrentWorkbench, shelf: ChosenShelf) -> Holdings:
    """The libraries, or what a library, a volume or a shelfmark holds, or a search's finds."""
    return holdings_view.holdings(workbench.run_index, shelf)


@router.get("/api/changes")
def changes(workbench: CurrentWorkbench, chosen: ChosenChanges) -> JoinChanges:
    """The joins that are new, grown, parted or gone since the store's run before."""
    return change_view.changes(workbench, chosen)


@router.get("/browse", include_in_schema=False)
def browse_page(request: Request, workbench: CurrentWorkbench, shelf: ChosenShelf) -> Response:
    return render(request, "browse", sheet=holdings(workbench, shelf), shelf=shelf, typed=shelf.q)


@router.get("/changes", include_in_schema=False)
def changes_page(request: Request, workbench: CurrentWorkbench, chosen: ChosenChanges) -> Response:
    return render(request, "changes", listed=changes(workbench, chosen), chosen=chosen)


@router.get("/search", include_in_schema=False)
def search(
    request: Request, workbench: CurrentWorkbench, q: Annotated[str, Query(max_length=MAX_SEARCH)] = ""
) -> Response:
    """Redirect to the typed shelfmarks, library or volume, or to what holds the words; or offer choices."""
    index = workbench.run_index.reader.index
    parts = index.parts(q)[:MAX_SHELFMARKS]
    if not parts:
        return RedirectResponse("/", 303)
    choices = [index.choices(part) for part in parts]
    if choices == [[]] and (sheet := _sheet_for(workbench.run_index.shelves, parts[0])):
        return RedirectResponse(sheet, 303)
    for at, (part, held) in enumerate(zip(parts, choices, strict=True)):
        if len(held) != 1:
            offered = held or dict.fromkeys(index.suggest(part, OFFERS) + index.nearest(part))
            offers = {
                each: link("/search", q=" + ".join([*parts[:at], each, *parts[at + 1 :]])) for each in offered
            }
            return render(
                request, "search", 200 if held else 404, typed=q, part=part, offers=offers, held=held
            )
    return RedirectResponse(link("/fragment", shelfmark=[each[0] for each in choices]), 303)


def _sheet_for(shelves: ShelfIndex, typed: str) -> str:
    """The address of the contact sheet for what is no shelfmark; "" if it would be empty."""
    if library := shelves.libraries.find(typed):
        return link("/browse", library=library)
    # A bare number may be a volume's name, but is as likely to be a fragment's.
    if not typed.isdecimal() and (volume := shelves.volumes.find(typed)):
        return link("/browse", volume=volume)
    return link("/browse", q=typed[:MAX_TYPED]) if shelves.search(typed[:MAX_TYPED]).any() else ""
