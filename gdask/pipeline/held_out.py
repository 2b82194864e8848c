"""Describes leaves with models fitted on other leaves, for `gdask benchmark`. Nothing is published."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gdask.annotations.corrections import ImageCorrection
from gdask.annotations.known_joins import KnownJoins
from gdask.annotations.relations import LeafName, RelationList
from gdask.arrays import Arrays
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.sources.reader import read_source
from gdask.config import Config
from gdask.pipeline.corrections import Corrections, correct_catalogue
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.job import Job
from gdask.pipeline.leaves import PreparedLeaf, written_leaves
from gdask.pipeline.progress import Listener, Progress
from gdask.pipeline.run import started_job
from gdask.pipeline.stages.catalogue import Plan
from gdask.pipeline.stages.describe import describe_leaves
from gdask.pipeline.stages.fit import fit_on, sample_of
from gdask.pipeline.stages.prepare import prepare_images
from gdask.store.location import Location
from gdask.store.manifest import Run

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class PreparedLeaves:
    """The leaves in which one way of preparing finds writing."""

    job: Job
    prepare_fingerprint: str
    leaves: dict[LeafName, PreparedLeaf]
    images: pd.DataFrame

    def rows(
        self,
        config: Config,
        names: Sequence[LeafName],
        fitted_on: Sequence[LeafName],
        way_up: Sequence[LeafName],
    ) -> Arrays:
        """The rows of `names`. The method's model sees only `fitted_on`, and the other only `way_up`."""
        job = replace(self.job, config=config)
        for_way_up, for_method = (
            sample_of([self.leaves[name] for name in some], config.method.sample)
            for some in (way_up, fitted_on)
        )
        fitted = fit_on(job, for_way_up, for_method, self.prepare_fingerprint, len(for_method))
        whole = [replace(self.leaves[name], is_fixed=True) for name in names]
        described = describe_leaves(job, whole, fitted, self.images)
        return described.leaves.rows(np.arange(len(names)))


@dataclass(frozen=True)
class HeldOut:
    """Some leaves of a run's source, to be prepared in any way."""

    job: Job
    catalogue: Catalogue
    corrections: Corrections

    def prepared(self, config: Config) -> PreparedLeaves:
        """The leaves as these settings prepare them. Only what the store lacks is read from the source."""
        prepared = prepare_images(replace(self.job, config=config), self.catalogue, self.corrections)
        leaves = {(leaf.shelfmark, leaf.name): leaf for leaf in written_leaves(prepared)}
        return PreparedLeaves(self.job, prepared.fingerprint, leaves, prepared.images)


@contextmanager
def held_out(
    location: Location,
    run: Run,
    names: Sequence[LeafName],
    client: "Client | str | None",
    workers: int | None,
    listener: Listener,
) -> Iterator[HeldOut]:
    """Start a job on these leaves of a run's source."""
    config = Config.model_validate(run.config)
    corrections = {image: ImageCorrection(image, **values) for image, values in run.corrections.items()}
    catalogue = correct_catalogue(read_source(run.source, config.collection), corrections)
    wanted = pd.MultiIndex.from_frame(catalogue.images[["shelfmark", "leaf"]]).isin(names)
    catalogue = catalogue.take(wanted)
    plan = Plan(run.source, config, catalogue, RelationList(), KnownJoins(), None)
    with started_job(location, plan, Cluster(client, workers, listener.note), listener, verify=False) as job:
        yield HeldOut(replace(job, progress=Progress(listener, None)), catalogue, corrections)
