"""A whole run: the seven stages in order, then publishing its manifest."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gdask.api import Results
from gdask.catalogue.images_table import by_leaf
from gdask.config import Config
from gdask.errors import DamagedStoreError
from gdask.fingerprints import fingerprint
from gdask.matching.calibration import AS_IT_IS
from gdask.matching.records import leaf_records
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.preflight import Preflight, samples_of
from gdask.pipeline.former_joins import former_joins
from gdask.pipeline.leaves import written_leaves
from gdask.pipeline.lost_images import refuse_unreadable_images
from gdask.pipeline.progress import Listener, Log, Progress
from gdask.pipeline.publish import publish, run_id
from gdask.pipeline.stages.catalogue import Plan, Request, plan_run, with_present_names
from gdask.pipeline.stages.compare import compare_leaves
from gdask.pipeline.stages.describe import describe_leaves, with_descriptions
from gdask.pipeline.stages.edges import fit_edges
from gdask.pipeline.stages.fit import fit_models
from gdask.pipeline.stages.group import group_leaves
from gdask.pipeline.stages.prepare import prepare_images
from gdask.pipeline.stages.self_check import check_itself, reliability_of
from gdask.store.inventory import Inventory
from gdask.store.leases import running
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths, Run
from gdask.store.root import REQUEST, JsonFile, create_store, is_store
from gdask.store.steps import STEPS

if TYPE_CHECKING:
    from distributed import Client

# How long a run waits for object storage that has gone away.
PATIENCE_SECONDS = 300
MOST_REPAIRS = 8
STATUSES = ("ok", "blank", "skipped", "failed")


def run(
    source: str | Path,
    store: str | Path,
    config: Config | str | Path | None = None,
    joins: str | Path | Sequence[str | Path] | None = None,
    client: "Client | None" = None,
    *,
    refit: bool = False,
    drop_missing: bool = False,
    verify: bool = False,
    retry_failed: bool = False,
    corrections: str | Path | None = None,
    verdicts: str | Path | None = None,
    metadata: str | Path | Sequence[str | Path] | None = None,
) -> Results:
    """Find the joins of a collection, computing only what the store lacks.

    `config` is a Config, a preset's name or a TOML file. `joins` is one or more tables of known joins,
    `corrections` one of corrections to images, `verdicts` the workbench's file, and `metadata` one or more
    tables of catalogue data. The store's own are read afresh where they are None, and "" forgets them.
    Without a Dask `client`, a local cluster is started and stopped.
    """
    flags = refit, drop_missing, verify, retry_failed
    request = Request(str(source), config, (), joins, None, *flags, corrections, verdicts, metadata)
    return execute(request, store, client, None, Log())


def execute(
    request: Request,
    store: str | Path,
    client: "Client | str | None",
    workers: int | None,
    listener: Listener,
) -> Results:
    """Do a run, on a client, a scheduler's address, or else a local cluster of so many workers."""
    started = time.process_time()
    location = Location.of(store)
    is_store(location)  # A place that has never answered is more likely mistyped than away.
    location = replace(location, patience=PATIENCE_SECONDS)
    plan = plan_run(request, location)
    for note in plan.notes:
        listener.note(note)
    create_store(location)
    cluster, cache = Cluster(client, workers, listener.note), LocalCache(secrets.token_hex(8))
    try:
        with started_job(location, plan, cluster, listener, request.verify) as job:
            job.progress.begin("catalogue", len(plan.catalogue.images))
            job.progress.finish("catalogue", time.process_time() - started)
            JsonFile(location, REQUEST).write(plan.remembered())
            cluster.at_the_end(cache.remove)
            _repairing(job, partial(_stages, job, plan, request, cache))
    finally:
        cache.remove()  # Only now, when no local worker is left to make it again.
    return Results(store)


@contextmanager
def started_job(
    location: Location, plan: Plan, cluster: Cluster, listener: Listener, verify: bool
) -> Iterator[Job]:
    """Take a lease and the store's inventory, and give a job whose cluster starts when it is needed."""
    with running(location, listener.note) as lease:
        inventory = Inventory(location, verify)
        for path in inventory.damage:
            listener.note(f"{path} is damaged, and is made again if this run needs it.")
        cluster.check = Preflight(location, lease, samples_of(plan.catalogue)).check
        with cluster:
            yield Job(location, plan.config, inventory, cluster, Progress(listener, location))


def _repairing(job: Job, stages: Callable[[], None]) -> None:
    """Run the stages, and again whenever a segment turns out to be damaged, which is then made anew."""
    for _ in range(MOST_REPAIRS):
        try:
            return stages()
        except DamagedStoreError as error:
            if not error.segment:
                raise
            job.note(f"{error.segment} is damaged, and is made again.")
            job.inventory.discard(error)
    return stages()


def _stages(job: Job, plan: Plan, request: Request, cache: LocalCache) -> None:
    prepared = prepare_images(job, plan.catalogue, plan.corrections, request.retry_failed)
    images, metadata = prepared.images, plan.catalogue.metadata
    if plan.earlier and not request.drop_missing:
        refuse_unreadable_images(plan.earlier, images, prepared.transient)
    job.progress.images = {status: int((images["status"] == status).sum()) for status in STATUSES}
    paths, fitted, calibration, reliability = Paths(prepare=prepared.segments), None, AS_IT_IS, None
    if leaves := written_leaves(prepared):
        photographs = fingerprint(plan.listing, images.loc[images["status"] == "failed", "image"].tolist())
        fitted = fit_models(
            job, leaves, prepared.fingerprint, photographs, None if request.refit else plan.fitted
        )
        described = describe_leaves(job, leaves, fitted, images)
        images = with_descriptions(images, described)
        plan = _following_names(job, plan, by_leaf(images, described.leaves.leaf))
        records = leaf_records(
            images, metadata, described.leaves.main, job.config.collection.evidence_columns
        )
        for note in records.notes:
            job.note(note)
        earlier = plan.earlier.run.paths if plan.earlier else Paths()
        has_model = earlier.model == job.inventory[fitted.method].segment and not request.refit
        compared = compare_leaves(
            job, described, records.fields, plan.known, cache, earlier if has_model else Paths()
        )
        of_edges = fit_edges(job, prepared, images, compared, earlier)
        grouped = group_leaves(job, compared, of_edges.get("fits", ""), earlier)
        compared = grouped.compared
        way_up, model = (job.inventory[key].segment for key in (fitted.way_up, fitted.method))
        checked = check_itself(job, leaves, described, compared, grouped.joins, (way_up, model))
        calibration, reliability = compared.calibration, reliability_of(described, grouped.joins, checked)
        paths = Paths(
            prepare=prepared.segments,
            way_up=way_up,
            model=model,
            describe=described.leaves.segment.about["describe"],
            group=grouped.group,
            joins=grouped.joins.path,
            self_check=checked.path,
            **compared.paths,
            **of_edges,
        )
    else:
        plan = _following_names(job, plan, images)
    this_run = Run(
        id=run_id(job, paths, images, metadata),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        version=version("gdask"),
        source=plan.source,
        access=[access.model_dump() for access in plan.catalogue.access],
        images=job.progress.images,
        stages=job.progress.stages,
        paths=paths,
        search_calibration=calibration,
        calibration=calibration,
        reliability=reliability,
        prepare_version=STEPS["prepare"].version,
        corrections={image: each.values for image, each in plan.corrections.items()},
        **replace(plan, fitted=fitted).remembered(),
    )
    gone = former_joins(job.location, plan.earlier, paths)
    publish(job, this_run, images, metadata, list(plan.former_names), gone)


def _following_names(job: Job, plan: Plan, images: pd.DataFrame) -> Plan:
    followed = with_present_names(plan, images)
    for note in followed.known.notes:
        if note not in plan.known.notes:
            job.note(note)
    return followed
