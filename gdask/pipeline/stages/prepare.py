"""The prepare stage: reads each photograph once, and stores its level ink, outlines and preview."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from gdask.annotations.corrections import ImageCorrection
from gdask.arrays import Arrays
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.catalogue.photographs import read_photograph
from gdask.errors import UnreadableImageError
from gdask.fingerprints import array_digests, fingerprint
from gdask.images.decode import Photograph
from gdask.imaging.prepare import UNCORRECTED
from gdask.imaging.prepared import Correction
from gdask.imaging.settings import PrepareSettings
from gdask.io.access import Access
from gdask.pipeline.corrections import correct_outcomes, imaging_correction
from gdask.pipeline.execution.host_gate import host_gate
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.scale import with_millimetres
from gdask.preparation import aids_for, prepare_photograph
from gdask.store.prepared import PreparedImage, pack, summary

# A transient failure is filed under a key with this ending, which no run asks for.
TRANSIENT = "?"
CRASHED = "it crashes its worker or exhausts its memory; --retry-failed tries it again"


@dataclass(frozen=True, slots=True)
class ImageItem:
    """One photograph to prepare."""

    key: str
    url: str
    access: Access
    correction: Correction


@dataclass(frozen=True, eq=False)
class PreparedCollection:
    """What became of each image of a catalogue."""

    images: pd.DataFrame  # the fields of ImageRecord
    segments: list[str]  # what its column `segment` numbers
    transient: pd.Series  # whether each image failed for a cause that may pass
    fingerprint: str  # of the version and settings of preparation
    corrections: Mapping[str, ImageCorrection]


def prepare_images(
    job: Job, catalogue: Catalogue, corrections: Mapping[str, ImageCorrection], retry_failed: bool = False
) -> PreparedCollection:
    """Prepare the catalogue's images that the store lacks. A correction redoes only its own image."""
    settings, aids = job.config.prepare, aids_for(job.config.prepare)
    prepare_fingerprint = job.key("prepare", array_digests(aids))
    wanted = catalogue.images.loc[catalogue.images["status"] == "", ["image", "url", "stamp", "access"]]
    items = []
    for name, url, stamp, access in wanted.itertuples(index=False):
        correction = imaging_correction(corrections[name]) if name in corrections else UNCORRECTED
        key = fingerprint(prepare_fingerprint, name, stamp or url, *vars(correction).values())
        items.append(ImageItem(key, url, catalogue.access[access], correction))
    if retry_failed:
        job.inventory.forget([item.key for item in items if _has_failed(job, item.key)])
    job.progress.begin("prepare", len(items))
    gate = partial(host_gate, job.config.collection.requests_per_host)
    read = partial(read_photograph, gate=gate, patience=job.location.patience)
    if crashers := job.ensure_items(
        "prepare", "prepare", items, partial(_prepare_batch, settings, aids, read)
    ):
        failures = [PreparedImage("failed", CRASHED)] * len(crashers)
        job.keep("prepare", _output([item.key for item in crashers], failures))

    keys = [item.key if item.key in job.inventory else item.key + TRANSIENT for item in items]
    job.progress.finish("prepare", job.inventory.cpu_seconds(keys))
    outcomes, segments = _outcomes(job, keys)
    images = images_table(outcomes.set_axis(wanted.index).combine_first(catalogue.images), ImageRecord)
    images = with_millimetres(correct_outcomes(images, corrections), catalogue, corrections)
    transient = pd.Series([key.endswith(TRANSIENT) for key in keys], wanted.index, bool)
    return PreparedCollection(
        images,
        segments,
        transient.reindex(images.index, fill_value=False),
        prepare_fingerprint,
        corrections,
    )


def _has_failed(job: Job, key: str) -> bool:
    if key not in job.inventory:
        return False
    return job.inventory.segment_of(key).about["status"][job.inventory[key].row] == "failed"


def _outcomes(job: Job, keys: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """What the markers say of the image with each key and where it lies, and the segments so numbered."""
    places = [job.inventory[key] for key in keys]
    numbers = {path: number for number, path in enumerate(dict.fromkeys(place.segment for place in places))}
    summaries = [job.inventory.segments[path].about for path in numbers]
    columns = {
        name: [summaries[numbers[path]][name][row] for path, row in places]
        for name in (summaries[0] if summaries else ())
    }
    columns |= {
        "segment": [numbers[place.segment] for place in places],
        "row": [place.row for place in places],
    }
    return pd.DataFrame(columns), list(numbers)


def _prepare_batch(
    settings: PrepareSettings, aids: Arrays, read: Callable[[str, Access], Photograph], items: list[ImageItem]
) -> Output:
    keys, images = [], []
    for item in items:
        try:
            photograph = read(item.url, item.access)
            key, image = item.key, prepare_photograph(photograph, settings, aids, item.correction)
            del photograph  # A large scan and the next would not fit side by side.
        except UnreadableImageError as error:
            key, image = item.key + TRANSIENT * error.transient, PreparedImage("failed", str(error))
        keys.append(key)
        images.append(image)
    return _output(keys, images)


def _output(keys: list[str], images: list[PreparedImage]) -> Output:
    return Output(keys, pack(images), summary(images))
