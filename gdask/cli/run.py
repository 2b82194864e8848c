"""`gdask run`: finds a collection's joins."""

from typing import TYPE_CHECKING, Annotated

import typer

from gdask.cli.options import Scheduler, Settings, Store, Workers
from gdask.errors import InputError

if TYPE_CHECKING:
    from gdask.pipeline.stages.catalogue import Request


def run(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A folder, ZIP, PDF, catalogue, IIIF manifest or collection, or a TOML list of them.",
        ),
    ],
    store: Store,
    config: Settings = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as compare.top=100."),
    ] = None,
    joins: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help='A table of known joins; repeat for more. "" forgets the store\'s.'
        ),
    ] = None,
    corrections: Annotated[
        str | None,
        typer.Option(metavar="FILE", help='A table of corrections to images; "" forgets the store\'s.'),
    ] = None,
    verdicts: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The workbench's file of verdicts; \"\" forgets the store's."),
    ] = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help='A table of catalogue data; repeat for more. "" forgets the store\'s.'
        ),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Print how the files are understood, as a catalogue to edit and run."),
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="A trial on the first N images; it removes nothing."),
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Fit the model again.")] = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Go on though over a tenth of the store's images are gone.")
    ] = False,
    verify: Annotated[
        bool,
        typer.Option(
            "--verify", help="Read the store and every photograph again, to find damage and changes."
        ),
    ] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Read the images that were set aside as failed again.")
    ] = False,
) -> None:
    """Find a collection's joins. The same command resumes, and takes in new images.

    A rerun keeps the store's settings and annotation files unless it is given others.
    """
    from gdask.cli.progress import ProgressDisplay
    from gdask.cli.run_summary import summarise
    from gdask.pipeline.stages.catalogue import Request

    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, not both.")
    changes = tuple(overrides or ())
    flags = refit, drop_missing, verify, retry_failed
    files = corrections, verdicts, metadata or None
    request = Request(source, config, changes, joins or None, limit, *flags, *files)
    if dry_run:
        _print_catalogue(request, store)
        return
    from gdask.pipeline.run import execute

    with ProgressDisplay() as display:
        execute(request, store, scheduler, workers, display)
    summarise(store)


def _print_catalogue(request: "Request", store: str) -> None:
    from dataclasses import replace

    from gdask.annotations.known_joins import resolve
    from gdask.cli.printing import say
    from gdask.io.table_writer import write_table
    from gdask.pipeline.stages.catalogue import plan_run
    from gdask.store.location import Location

    plan = plan_run(replace(request, drop_missing=True), Location.of(store))
    known = plan.known
    if plan.relations.anchors:  # No photograph is read, so the names are taken as they were stated.
        known = resolve(plan.relations, plan.catalogue.images["shelfmark"].tolist(), plan.config.collection)
    for note in replace(plan, known=known).notes:
        say(note)
    table = plan.catalogue.editable()
    write_table([table], "-", len(table), "")
