"""The stage that reads each photograph, once, and keeps its level ink, outlines and preview."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from distributed import Semaphore

from gdask.arrays import Arrays
from gdask.collection.catalogue import Access, Catalogue
from gdask.collection.fetch import read_photograph
from gdask.errors import UnreadableImageError
from gdask.fingerprints import fingerprint
from gdask.imaging.settings import PrepareSettings
from gdask.pipeline.job import Job
from gdask.pipeline.tasks import Output
from gdask.results.photographs import aids_for, outcome_of, preparation_key
from gdask.store.prepared import Outcome, pack, summary

# A failure that may pass is filed under a key that no run asks for.
PASSING = "?"
CRASHED = "it crashes its worker or exhausts its memory; it is tried again when the file changes"
UNPREPARED = {"digest": "", "pieces": 0, "angle": np.nan, "line_pitch": np.nan, "lines": 0.0}


@dataclass(frozen=True, slots=True)
class Image:
    key: str
    url: str
    access: Access


def prepare_images(job: Job, catalogue: Catalogue) -> tuple[pd.DataFrame, str]:
    """The catalogue with what became of each image and where that lies, and the key of this way of preparing."""
    settings, aids = job.config.prepare, aids_for(job.config.prepare)
    way = preparation_key(settings, aids)
    wanted = catalogue.images.loc[catalogue.images["_status"] == "", ["image", "_url", "_stamp", "_access"]]
    images = [
        Image(fingerprint(way, name, stamp or url), url, catalogue.access[int(access)])
        for name, url, stamp, access in wanted.itertuples(index=False)
    ]
    job.progress.begin("prepare", len(images))
    work = partial(_prepare_batch, settings, aids, job.config.collection.requests_per_host)
    if crashers := job.ensure_items("prepare", "prepare", images, work):
        job.keep(
            "prepare", _output([each.key for each in crashers], [Outcome("failed", CRASHED)] * len(crashers))
        )

    keys = [image.key if image.key in job.inventory else image.key + PASSING for image in images]
    job.progress.finish("prepare", job.inventory.cpu_seconds(keys))
    return _with_outcomes(job, catalogue.images, wanted.index, keys), way


def _with_outcomes(job: Job, images: pd.DataFrame, prepared: pd.Index, keys: list[str]) -> pd.DataFrame:
    places = [job.inventory[key] for key in keys]
    summaries = [job.inventory.segments[place.segment].about for place in places]
    columns = {
        name: [about[name][place.row] for about, place in zip(summaries, places, strict=True)]
        for name in ("status", "reason", *UNPREPARED)
    }
    columns |= {"_path": [place.segment for place in places], "_row": [place.row for place in places]}
    outcomes = pd.DataFrame(columns, index=prepared).reindex(images.index)
    defaults = UNPREPARED | {
        "status": images["_status"],
        "reason": images["_reason"],
        "_path": "",
        "_row": -1,
    }
    outcomes = outcomes.astype({"angle": float, "line_pitch": float}).fillna(defaults)
    outcomes = outcomes.astype({"pieces": np.int32, "_row": np.int32}).rename(columns={"digest": "_digest"})
    return images.join(outcomes)


def _prepare_batch(settings: PrepareSettings, aids: Arrays, requests: int, images: list[Image]) -> Output:
    keys, outcomes = [], []
    for image in images:
        try:
            photograph = read_photograph(image.url, image.access, partial(_gate, requests))
            key, outcome = image.key, outcome_of(photograph, settings, aids)
            del photograph  # A large scan and the next would not fit side by side.
        except UnreadableImageError as error:
            key, outcome = image.key + PASSING * error.passing, Outcome("failed", str(error))
        keys.append(key)
        outcomes.append(outcome)
    return _output(keys, outcomes)


def _output(keys: list[str], outcomes: list[Outcome]) -> Output:
    return Output(keys, pack(outcomes), summary(outcomes))


@lru_cache(maxsize=256)
def _gate(requests: int, host: str) -> Semaphore:
    """The scheduler counts the requests to each host, for all workers together."""
    return Semaphore(max_leases=requests, name=f"gdask-{requests}-{host}")
