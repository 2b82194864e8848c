"""The prepare stage: reads each photograph once, and stores its level ink, outlines and preview."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from gdask.annotations.corrections import ImageCorrection
from gdask.arrays import Arrays
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.catalogue.photographs import with_source
from gdask.errors import UnreadableImageError
from gdask.fingerprints import array_digests, fingerprint
from gdask.imaging.prepare import UNCORRECTED
from gdask.imaging.prepared import Correction
from gdask.imaging.settings import PrepareSettings
from gdask.io.access import Access
from gdask.io.listing import has_changed
from gdask.io.locations import file_of
from gdask.pipeline.corrections import correct_outcomes, imaging_correction
from gdask.pipeline.execution.host_gate import host_gate
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.placeholders import PLACEHOLDER, placeholders
from gdask.pipeline.stages.scale import with_millimetres
from gdask.preparation import aids_for, prepare_photograph
from gdask.resolution import first_look, read_for_writing
from gdask.store.prepared import PreparedImage, pack, summary
from gdask.wording import counted, some

# A transient failure, or a file that changed after it was listed, is filed under a key with this ending,
# which no run asks for.
TRANSIENT = "?"
CRASHED = "it crashes its worker or exhausts its memory; --retry-failed tries it again"

# `with_source`, with the run's gate and patience.
Read = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class ImageItem:
    """One photograph to prepare."""

    key: str
    url: str
    access: Access
    correction: Correction
    stamp: str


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
        items.append(ImageItem(key, url, catalogue.access[access], correction, stamp))
    gate = partial(host_gate, job.config.collection.requests_per_host)
    read = partial(with_source, gate=gate, patience=job.location.patience)
    if retry_failed:
        digests = pd.Series([_stored(job, item.key, "digest") for item in items], wanted.index, "str")
        stand_ins = zip(items, placeholders(wanted["url"], digests), strict=True)
        job.inventory.forget([item.key for item, is_stand_in in stand_ins if is_stand_in])
        job.inventory.forget([item.key for item in items if _stored(job, item.key, "status") == "failed"])
    if job.inventory.is_verifying:
        _forget_replaced(job, items, read)
    job.progress.begin("prepare", len(items))
    if crashers := job.ensure_items(
        "prepare", "prepare", items, partial(_prepare_batch, settings, aids, read)
    ):
        failures = [PreparedImage("failed", CRASHED)] * len(crashers)
        job.keep("prepare", _output([item.key for item in crashers], failures))

    keys = [item.key if item.key in job.inventory else item.key + TRANSIENT for item in items]
    job.progress.finish("prepare", job.inventory.cpu_seconds(keys))
    outcomes, segments = _outcomes(job, keys)
    outcomes = _without_placeholders(job, outcomes.set_axis(wanted.index), wanted, corrections)
    images = images_table(outcomes.combine_first(catalogue.images), ImageRecord)
    images = with_millimetres(correct_outcomes(images, corrections), catalogue, corrections)
    transient = pd.Series([key.endswith(TRANSIENT) for key in keys], wanted.index, bool)
    if changed := wanted.loc[transient & (images.loc[wanted.index, "digest"] != ""), "image"].tolist():
        job.note(
            f"{counted(len(changed), 'photograph')} changed during this run, and will be read again by the "
            f"next: {some(changed)}."
        )
    return PreparedCollection(
        images,
        segments,
        transient.reindex(images.index, fill_value=False),
        prepare_fingerprint,
        corrections,
    )


def _stored(job: Job, key: str, field: str) -> str:
    """What the store says of an image, or "" if it lacks it."""
    if key not in job.inventory:
        return ""
    return job.inventory.segment_of(key).about[field][job.inventory[key].row]


def _forget_replaced(job: Job, items: list[ImageItem], read: Read) -> None:
    """Decode each stored photograph again, and have those prepared anew whose pixels have changed."""
    stored = [item for item in items if _stored(job, item.key, "digest")]
    run = secrets.token_hex(8)
    probes = [replace(item, key=run + item.key) for item in stored]
    job.progress.begin("prepare", len(probes))
    job.ensure_items("prepare", "prepare", probes, partial(_digest_batch, read))
    replaced = [
        item
        for item, probe in zip(stored, probes, strict=True)
        if _stored(job, probe.key, "digest") not in ("", _stored(job, item.key, "digest"))
    ]
    job.inventory.forget([item.key for item in replaced])
    if replaced:
        names = some([item.url for item in replaced])
        job.note(
            f"{counted(len(replaced), 'photograph')} changed with no new size or time, read again: {names}."
        )


def _digest_batch(read: Read, items: list[ImageItem]) -> Output:
    """A segment with no arrays, which no run uses. An image that cannot be read keeps its stored result."""
    digests = []
    for item in items:
        try:
            digests.append(read(first_look, item.url, item.access).digest)
        except UnreadableImageError:
            digests.append("")
    return Output([item.key for item in items], {}, {"digest": digests})


def _without_placeholders(
    job: Job, outcomes: pd.DataFrame, wanted: pd.DataFrame, corrections: Mapping[str, ImageCorrection]
) -> pd.DataFrame:
    """The outcomes, with a server's placeholders skipped unless a correction says that they are writing."""
    if not len(outcomes):
        return outcomes
    vouched = [image for image, each in corrections.items() if each.status == "ok"]
    found = placeholders(wanted["url"], outcomes["digest"]) & ~wanted["image"].isin(vouched)
    if not found.any():
        return outcomes
    job.note(
        f"Skipped {counted(int(found.sum()), 'image')}, since {PLACEHOLDER}: "
        f"{some(wanted.loc[found, 'image'].tolist(), 3)}. --retry-failed asks for them again."
    )
    skipped = outcomes.loc[found, ["segment", "row"]].assign(status="skipped", reason=PLACEHOLDER)
    return pd.concat([outcomes[~found], skipped])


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


def _prepare_batch(settings: PrepareSettings, aids: Arrays, read: Read, items: list[ImageItem]) -> Output:
    keys, images = [], []
    for item in items:
        try:
            use = partial(read_for_writing, is_corrected=item.correction != UNCORRECTED)
            reading = read(use, item.url, item.access)
            is_transient, image = False, prepare_photograph(reading, settings, aids, item.correction)
            del reading  # A large scan and the next would not fit side by side.
        except UnreadableImageError as error:
            is_transient, image = error.transient, PreparedImage("failed", str(error))
        # What was read must not be remembered under the stamp of the file that it has replaced.
        keys.append(
            item.key + TRANSIENT * (is_transient or has_changed(file_of(item.url), item.stamp, item.access))
        )
        images.append(image)
    return _output(keys, images)


def _output(keys: list[str], images: list[PreparedImage]) -> Output:
    return Output(keys, pack(images), summary(images))
