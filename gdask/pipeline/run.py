"""A whole run: the six stages in order, then its manifest."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from distributed import Client

from gdask.api import Results
from gdask.config import Config
from gdask.errors import DamagedStoreError
from gdask.fingerprints import fingerprint, table_digest
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.preflight import Preflight, samples_of
from gdask.pipeline.leaves import PreparedLeaf, written_leaves
from gdask.pipeline.progress import Listener, Log, Progress
from gdask.pipeline.stages.catalogue import Plan, Request, plan_run, refuse_large_loss
from gdask.pipeline.stages.compare import compare_leaves
from gdask.pipeline.stages.describe import describe_leaves
from gdask.pipeline.stages.fit import fit_models
from gdask.pipeline.stages.group import group_leaves
from gdask.pipeline.stages.prepare import prepare_images, unreached
from gdask.store.inventory import Inventory
from gdask.store.leases import running
from gdask.store.local_cache import LocalCache
from gdask.store.location import Location
from gdask.store.manifest import Paths, Run, write_manifest
from gdask.store.root import CURRENT, REQUEST, JsonFile, create_store, is_store
from gdask.store.segments import Segment

# How long a run waits for object storage that has gone away.
PATIENCE_SECONDS = 300
MOST_REPAIRS = 8
STATUSES = ("ok", "blank", "skipped", "failed")
ID_DIGITS = 12


def run(
    source: str | Path,
    store: str | Path,
    config: Config | str | Path | None = None,
    joins: str | Path | None = None,
    client: Client | None = None,
    *,
    refit: bool = False,
    drop_missing: bool = False,
    verify: bool = False,
    retry_failed: bool = False,
) -> Results:
    """Find the joins of a collection, computing only what the store lacks.

    `config` is a Config, a preset's name or a TOML file, and `joins` a table of known joins; the store's
    own are kept where they are None. Without a Dask `client`, a local cluster is started and stopped.
    """
    request = Request(str(source), config, (), joins, None, refit, drop_missing, verify, retry_failed)
    return execute(request, store, client, None, Log())


def execute(
    request: Request, store: str | Path, client: Client | str | None, workers: int | None, listener: Listener
) -> Results:
    started = time.process_time()
    location = Location.of(store)
    is_store(location)  # A place that has never answered is more likely mistyped than away.
    location = replace(location, patience=PATIENCE_SECONDS)
    plan = plan_run(request, location)
    for note in (*plan.catalogue.notes, *plan.known.notes):
        listener.note(note)
    create_store(location)
    cluster, copies = Cluster(client, workers, listener.note), LocalCache(secrets.token_hex(8))
    try:
        with started_job(location, plan, cluster, listener, request.verify) as job:
            job.progress.begin("catalogue", len(plan.catalogue.images))
            job.progress.finish("catalogue", time.process_time() - started)
            JsonFile(location, REQUEST).write(plan.remembered())
            cluster.at_the_end(copies.remove)
            _repairing(job, partial(_stages, job, plan, request, copies))
    finally:
        copies.remove()  # Only now, when no local worker is left to make them again.
    return Results(store)


@contextmanager
def started_job(
    location: Location, plan: Plan, cluster: Cluster, listener: Listener, verify: bool
) -> Iterator[Job]:
    with running(location, listener.note) as lease:
        inventory = Inventory(location, verify)
        for path in inventory.damage:
            listener.note(f"{path} is damaged, and is made again if this run needs it.")
        cluster.check = Preflight(location, lease, samples_of(plan.catalogue)).check
        with cluster:
            yield Job(location, plan.config, inventory, cluster, Progress(listener, location))


def _repairing(job: Job, stages: Callable[[], None]) -> None:
    """Damage that shows only when a chunk is read becomes work still to be done."""
    for _ in range(MOST_REPAIRS):
        try:
            return stages()
        except DamagedStoreError as error:
            if not error.segment:
                raise
            job.note(f"{error.segment} is damaged, and is made again.")
            job.inventory.discard(error)
    return stages()


def _stages(job: Job, plan: Plan, request: Request, copies: LocalCache) -> None:
    images, way = prepare_images(job, plan.catalogue, request.retry_failed)
    if plan.earlier and not request.drop_missing:
        refuse_large_loss(plan.earlier, unreached(job, images))
    job.progress.images = {status: int((images["status"] == status).sum()) for status in STATUSES}
    leaves = written_leaves(images, way)
    paths, fitted, turned = Paths(), None, []
    calibrations: dict[str, Any] = {}
    if leaves:
        fitted = fit_models(job, leaves, way, None if request.refit else plan.fitted)
        described = describe_leaves(job, leaves, fitted)
        compared = compare_leaves(job, described, plan.known, copies)
        grouped = group_leaves(job, compared)
        turned = described.turned
        calibrations = {
            "search_calibration": compared.search_calibration,
            "calibration": compared.calibration,
        }
        paths = Paths(
            way_up=job.inventory[fitted.way_up].segment,
            model=job.inventory[fitted.method].segment,
            describe=described.leaves.segment.about["describe"],
            leaves=described.leaves.segment.path,
            measure=compared.scorer.measure_path,
            search=compared.search,
            compare=compared.compare,
            group=grouped.group,
            joins=grouped.joins.path,
            block=len(compared.blocks[0]),
        )
    images, paths.prepare = _with_leaves(images, leaves, turned)
    cited = images[["image", "shelfmark", "leaf", "side", "status", "_digest"]]
    results = job.inventory.segments[paths.group[0]].keys if leaves else way
    this_run = Run(
        id=fingerprint(table_digest(cited), results)[:ID_DIGITS],
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        version=version("gdask"),
        source=plan.source,
        access=[access.model_dump() for access in plan.catalogue.access],
        images=job.progress.images,
        stages=job.progress.stages,
        paths=paths,
        **replace(plan, fitted=fitted).remembered(),
        **calibrations,
    )
    _publish(job, this_run, images)


def _with_leaves(
    images: pd.DataFrame, leaves: list[PreparedLeaf], turned: list[list[str]]
) -> tuple[pd.DataFrame, list[str]]:
    """The manifest's table, and the prepared segments that it numbers."""
    flags = np.full(len(images), "", object)
    flags[[image for leaf in leaves for image in leaf.images]] = [side for leaf in turned for side in leaf]
    inverted = pd.Series(flags, dtype="str").str.startswith("1")
    angle = images["angle"].mask(inverted, images["angle"] - 180 * np.sign(images["angle"] - 1e-9))
    names = pd.MultiIndex.from_tuples(
        [(leaf.shelfmark, leaf.name) for leaf in leaves], names=["mark", "leaf"]
    )
    numbers = names.get_indexer(pd.MultiIndex.from_frame(images[["shelfmark", "leaf"]]))
    segments, paths = pd.factorize(images["_path"].replace("", None))
    images = images.assign(angle=angle.round(2), _turned=flags, _leaf=numbers, _segment=segments)
    return images.drop(columns="_path"), list(paths)


def _publish(job: Job, this_run: Run, images: pd.DataFrame) -> None:
    """A run that changed nothing keeps its manifest, and so its date."""
    key = fingerprint(this_run.model_dump(mode="json", exclude={"date", "stages"}), table_digest(images))
    if key not in job.inventory:
        job.inventory.add(Segment.open(job.location, write_manifest(job.location, key, this_run, images)))
    path = job.inventory[key].segment
    # A run that slept past its lease may have been cleaned up after.
    if lost := job.inventory.lost({path, *this_run.paths.all()}):
        for fault in lost[1:]:
            job.inventory.discard(fault)
        raise lost[0]
    JsonFile(job.location, CURRENT).write({"manifest": path})
    JsonFile(job.location, REQUEST).write(this_run.model_dump(include={"config", "statements", "fitted"}))
    job.progress.save(complete=True)
