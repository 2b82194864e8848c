"""Publishes a run: gives it its id, writes its manifest, and makes that the one that readers see."""

import pandas as pd

from gdask.annotations.relations import Anchor
from gdask.catalogue.images_table import FURTHER_COLUMNS, NAMING_COLUMNS, RESULT_COLUMNS
from gdask.fingerprints import fingerprint, table_digest
from gdask.pipeline.changes import record_changes
from gdask.pipeline.execution.job import Job
from gdask.store.manifest import Paths, Run, write_manifest
from gdask.store.root import CURRENT, REQUEST, JsonFile
from gdask.store.segments import Segment

ID_DIGITS = 12


def run_id(job: Job, paths: Paths, images: pd.DataFrame, metadata: pd.DataFrame) -> str:
    """A digest of everything that a run's tables are made from, so that one id means one set of results.

    The checksums of the results count beside their keys, since two processors may differ in the last bits.
    Where the photographs lie does not count.
    """
    results = filter(None, (paths.records, *paths.compare, paths.fits, *paths.group, paths.joins))
    segments = [(each.keys, each.files) for each in map(job.inventory.segments.__getitem__, results)]
    cited = images[[*NAMING_COLUMNS, *RESULT_COLUMNS, *FURTHER_COLUMNS, "digest"]]
    return fingerprint(table_digest(cited), table_digest(metadata), segments)[:ID_DIGITS]


def publish(
    job: Job,
    run: Run,
    images: pd.DataFrame,
    metadata: pd.DataFrame,
    former: list[Anchor],
    joins: dict[str, str],
) -> None:
    """Make the run the current one. One that changed nothing keeps its manifest, and so its date."""
    run.paths.changes = record_changes(job, run, images)
    # Cleaning moves prepared images, and the manifest that it writes must still count as this one.
    stated = run.model_dump(mode="json", exclude={"date": True, "stages": True, "paths": {"prepare"}})
    tables = map(table_digest, (images.drop(columns=["segment", "row"]), metadata))
    key = job.key("manifest", stated, *tables, former, joins)
    if (
        key not in job.inventory
        or job.inventory.segment_of(key).about["paths"]["prepare"] != run.paths.prepare
    ):
        job.inventory.add(
            Segment.open(
                job.location, write_manifest(job.location, key, run, images, metadata, former, joins)
            )
        )
    path = job.inventory[key].segment
    # A run that slept past its lease may have been cleaned up after.
    if lost := job.inventory.lost({path, *run.paths.all()}):
        for fault in lost[1:]:
            job.inventory.discard(fault)
        raise lost[0]
    JsonFile(job.location, CURRENT).write({"manifest": path})
    JsonFile(job.location, REQUEST).write(run.remembered())
    job.progress.save(complete=True)
