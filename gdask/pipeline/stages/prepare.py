"""The stage that reads each photograph, once, and keeps its level ink, outlines and preview."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from distributed import Semaphore, get_worker

from gdask.arrays import Arrays
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.photographs import read_photograph
from gdask.errors import UnreadableImageError
from gdask.fingerprints import fingerprint
from gdask.images.decode import Photograph
from gdask.imaging.settings import PrepareSettings
from gdask.io.access import Access
from gdask.io.locations import is_http, is_local, split_page
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.preflight import wait_for_source
from gdask.pipeline.execution.tasks import Output
from gdask.preparation import aids_for, outcome_of, preparation_key
from gdask.store.location import is_refusal
from gdask.store.prepared import PreparedImage, pack, summary

# A failure that may pass is filed under a key that no run asks for.
TRANSIENT = "?"
CRASHED = "it crashes its worker or exhausts its memory; --retry-failed tries it again"
ATTEMPTS = 3
UNPREPARED = {"digest": "", "pieces": 0, "angle": np.nan, "line_pitch": np.nan, "lines": 0.0}


@dataclass(frozen=True, slots=True)
class Image:
    key: str
    url: str
    access: Access


def prepare_images(job: Job, catalogue: Catalogue, retry_failed: bool = False) -> tuple[pd.DataFrame, str]:
    """The catalogue with what became of each image and where that lies, and this way of preparing's key."""
    settings, aids = job.config.prepare, aids_for(job.config.prepare)
    way = preparation_key(settings, aids)
    wanted = catalogue.images.loc[catalogue.images["_status"] == "", ["image", "_url", "_stamp", "_access"]]
    images = [
        Image(fingerprint(way, name, stamp or url), url, catalogue.access[int(access)])
        for name, url, stamp, access in wanted.itertuples(index=False)
    ]
    if retry_failed:
        job.inventory.forget([image.key for image in images if _has_failed(job, image.key)])
    job.progress.begin("prepare", len(images))
    read = partial(_read, job.config.collection.requests_per_host, job.location.patience)
    work = partial(_prepare_batch, settings, aids, read)
    if crashers := job.ensure_items("prepare", "prepare", images, work):
        job.keep(
            "prepare",
            _output([each.key for each in crashers], [PreparedImage("failed", CRASHED)] * len(crashers)),
        )

    keys = [image.key if image.key in job.inventory else image.key + TRANSIENT for image in images]
    job.progress.finish("prepare", job.inventory.cpu_seconds(keys))
    return _with_outcomes(job, catalogue.images, wanted.index, keys), way


def unreached(job: Job, images: pd.DataFrame) -> pd.DataFrame:
    """Those of `prepare_images`' rows that failed for a cause that may pass."""
    failed = images[(images["status"] == "failed") & (images["_path"] != "")]
    keys = [job.inventory.segments[path].keys[row] for path, row in failed[["_path", "_row"]].to_numpy()]
    return failed.loc[[key.endswith(TRANSIENT) for key in keys]]


def _has_failed(job: Job, key: str) -> bool:
    if key not in job.inventory:
        return False
    return job.inventory.segment_of(key).about["status"][job.inventory[key].row] == "failed"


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


def _prepare_batch(
    settings: PrepareSettings, aids: Arrays, read: Callable[[Image], Photograph], images: list[Image]
) -> Output:
    keys, outcomes = [], []
    for image in images:
        try:
            photograph = read(image)
            key, outcome = image.key, outcome_of(photograph, settings, aids)
            del photograph  # A large scan and the next would not fit side by side.
        except UnreadableImageError as error:
            key, outcome = image.key + TRANSIENT * error.transient, PreparedImage("failed", str(error))
        keys.append(key)
        outcomes.append(outcome)
    return _output(keys, outcomes)


def _read(requests: int, patience: float, image: Image) -> Photograph:
    """Object storage that is away says nothing about the image, so it is waited for."""
    gate = partial(_gate, get_worker().id, requests)
    for _ in range(0 if is_local(image.url) or is_http(image.url) else ATTEMPTS - 1):
        try:
            return read_photograph(image.url, image.access, gate)
        except UnreadableImageError as error:
            if not error.transient or is_refusal(error.__cause__ or error):
                raise
        wait_for_source(split_page(image.url)[0], image.access, patience)
    return read_photograph(image.url, image.access, gate)


def _output(keys: list[str], outcomes: list[PreparedImage]) -> Output:
    return Output(keys, pack(outcomes), summary(outcomes))


@lru_cache(maxsize=256)
def _gate(worker: str, requests: int, host: str) -> Semaphore:
    """The scheduler counts the requests to each host, for all workers together. Each has its own handle."""
    return Semaphore(max_leases=requests, name=f"gdask-{requests}-{host}")
