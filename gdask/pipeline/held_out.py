"""Rows of some leaves by models that were fitted on others. The store's current run stays as it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from distributed import Client

from gdask.annotations.join_tables import Statements
from gdask.annotations.known_joins import KnownJoins
from gdask.arrays import Arrays
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.sources.reader import read_source
from gdask.config import Config
from gdask.fingerprints import fingerprint
from gdask.handwriting.methods import method_for
from gdask.handwriting.way_up import WayUp
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.leaves import PreparedLeaf, written_leaves
from gdask.pipeline.progress import Listener, Progress
from gdask.pipeline.run import started_job
from gdask.pipeline.stages.catalogue import Plan
from gdask.pipeline.stages.describe import describe_leaves
from gdask.pipeline.stages.fit import fit, sample_of
from gdask.pipeline.stages.prepare import prepare_images
from gdask.store.location import Location
from gdask.store.manifest import Fitted, Run

Name = tuple[str, str]  # a shelfmark and a leaf


@dataclass(frozen=True)
class PreparedLeaves:
    """The leaves in which one way of preparing finds writing."""

    job: Job
    way: str
    leaves: dict[Name, PreparedLeaf]

    def rows(
        self, config: Config, names: Sequence[Name], fitted_on: Sequence[Name], way_up: Sequence[Name]
    ) -> Arrays:
        """Of `names`. The method's model sees only `fitted_on`, and the model of the way up only `way_up`."""
        job, method = replace(self.job, config=config), method_for(config.method)
        ours, upright = (
            sample_of([self.leaves[name] for name in some], config.method.sample)
            for some in (fitted_on, way_up)
        )
        job.progress.begin(
            "fit", len(ours) + method.surveyed(len(ours)) + len(upright) + WayUp().surveyed(len(upright))
        )
        settings = fingerprint(self.way, config.method.describing())
        way_up_key = fit(job, WayUp(), "way up", upright, None)
        method_key = fit(job, method, settings, ours, way_up_key)
        fitted = Fitted(way_up=way_up_key, method=method_key, settings=settings, leaves=len(ours))
        described = describe_leaves(job, [self.leaves[name] for name in names], fitted)
        return described.leaves.rows(np.arange(len(names)))


@dataclass(frozen=True)
class HeldOut:
    job: Job
    catalogue: Catalogue

    def prepared(self, config: Config) -> PreparedLeaves:
        """Only what the store lacks is read from the source."""
        images, way = prepare_images(replace(self.job, config=config), self.catalogue)
        leaves = {(leaf.shelfmark, leaf.name): leaf for leaf in written_leaves(images, way)}
        return PreparedLeaves(self.job, way, leaves)


@contextmanager
def held_out(
    location: Location,
    run: Run,
    names: Sequence[Name],
    client: Client | str | None,
    workers: int | None,
    listener: Listener,
) -> Iterator[HeldOut]:
    """Work on these leaves of a run's source."""
    config = Config.model_validate(run.config)
    catalogue = read_source(run.source, config.collection)
    wanted = pd.MultiIndex.from_frame(catalogue.images[["shelfmark", "leaf"]]).isin(names)
    catalogue = replace(catalogue, images=catalogue.images[wanted].reset_index(drop=True))
    plan = Plan(run.source, config, catalogue, Statements(), KnownJoins(), None)
    with started_job(location, plan, Cluster(client, workers, listener.note), listener, verify=False) as job:
        yield HeldOut(replace(job, progress=Progress(listener, None)), catalogue)
