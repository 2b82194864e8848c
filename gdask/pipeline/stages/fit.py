"""The fit stage: fits two models on a sample of leaves, first for the way up and then the method's."""

from collections import Counter
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import partial

from gdask.arrays import Arrays
from gdask.config import Config
from gdask.fingerprints import fingerprint
from gdask.handwriting.description import turn_upright
from gdask.handwriting.methods import method_for
from gdask.handwriting.protocol import Learner
from gdask.handwriting.way_up import WayUp
from gdask.imaging.prepared import Writing
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.leaves import LeafItem, PreparedLeaf, process_leaves
from gdask.store.inventory import SegmentRow
from gdask.store.location import Location
from gdask.store.manifest import Fitted
from gdask.store.ragged import pack, unpack
from gdask.store.segments import Segment, arrays_of
from gdask.wording import counted

# A collection that is smaller than the sample is refitted once this share of its leaves has come or gone.
CHANGED_SHARE = 0.1
# Among so few, each leaf shapes the model, and fitting is quick.
FEW_LEAVES = 100
CONTENT_DIGITS = 8


def fit_models(
    job: Job,
    leaves: Sequence[PreparedLeaf],
    prepare_fingerprint: str,
    photographs: str,
    earlier: Fitted | None,
) -> Fitted:
    """The run's models: the earlier ones if their settings stand and the collection has not outgrown them.

    `photographs` is a fingerprint of the collection without its corrections, which alone refit nothing.
    """
    sample = sample_of(leaves, job.config.method.sample)
    contents = sorted(leaf.content[:CONTENT_DIGITS] for leaf in sample)
    if not (
        earlier
        and earlier.settings == job.key("model", prepare_fingerprint)
        and earlier.way_up in job.inventory
        and earlier.method in job.inventory
    ):
        earlier = None
    elif earlier.photographs != photographs and _is_outgrown(earlier, contents, len(leaves), job.config):
        then = counted(earlier.leaves, "leaf", "leaves")
        job.note(f"The collection has changed much since the model was fitted on {then}, so it is refitted.")
        earlier = None
    if earlier:
        fitted = earlier
        _begin(job, sample, sample)
    else:
        fitted = fit_on(job, sample, sample, prepare_fingerprint, len(leaves))
        fitted = fitted.model_copy(update={"photographs": photographs, "sample": " ".join(contents)})
    job.progress.finish("fit", job.inventory.cpu_seconds([fitted.way_up, fitted.method]))
    return fitted


def _is_outgrown(fitted: Fitted, sample: Sequence[str], leaves: int, config: Config) -> bool:
    """Whether a collection with this sample would get a model that differs enough to matter."""
    if leaves >= config.method.sample:
        return leaves >= 2 * fitted.leaves
    changed = set(sample).symmetric_difference(fitted.sample.split())
    return leaves < FEW_LEAVES or len(changed) > CHANGED_SHARE * fitted.leaves


def fit_on(
    job: Job,
    way_up_sample: Sequence[PreparedLeaf],
    method_sample: Sequence[PreparedLeaf],
    prepare_fingerprint: str,
    leaves: int,
) -> Fitted:
    """Fit each model on its sample, for a collection of so many leaves."""
    _begin(job, way_up_sample, method_sample)
    way_up = _fit(job, "way_up", WayUp(), way_up_sample, None)
    method = _fit(job, "model", method_for(job.config.method), method_sample, way_up)
    return Fitted(way_up=way_up, method=method, settings=job.key("model", prepare_fingerprint), leaves=leaves)


def _begin(job: Job, way_up_sample: Sized, method_sample: Sized) -> None:
    surveyed = WayUp().surveyed(len(way_up_sample)) + method_for(job.config.method).surveyed(
        len(method_sample)
    )
    job.progress.begin("fit", surveyed + len(way_up_sample) + len(method_sample))


def sample_of(leaves: Sequence[PreparedLeaf], size: int) -> list[PreparedLeaf]:
    """A sample chosen by a hash of the names, with one leaf of every shelfmark before a second of any.

    Of leaves with the very same pixels it takes one.
    """
    distinct = {leaf.content: leaf for leaf in reversed(leaves)}
    shuffled = sorted(distinct.values(), key=lambda leaf: fingerprint(leaf.shelfmark, leaf.name))
    taken: Counter[str] = Counter()

    def turn(leaf: PreparedLeaf) -> int:
        taken[leaf.shelfmark] += 1
        return taken[leaf.shelfmark]

    return sorted(shuffled, key=turn)[:size]


def _fit(job: Job, step: str, learner: Learner, sample: Sequence[PreparedLeaf], way_up: str | None) -> str:
    """The key of the learner's model. Given the key of a way-up model, it sees the writing upright."""
    key = job.key(step, way_up, [leaf.content for leaf in sample])
    surveyed = learner.surveyed(len(sample))
    if key in job.inventory:
        job.progress.advance("fit", len(sample) + surveyed, 0)
        return key
    tasks = _LearnerTasks(job.location, learner, way_up and job.inventory[way_up].segment)

    surveys, spent = _for_each(job, "survey", key, sample[:surveyed], partial(tasks.survey, surveyed))
    dictionary_key = fingerprint("dictionary", key)
    work = partial(tasks.dictionary, dictionary_key, surveys, spent)
    dictionary = job.ensure("fit", "dictionary", dictionary_key, work)

    augmented, spent = _for_each(job, "augment", key, sample, partial(tasks.augment, dictionary.path))
    work = partial(tasks.model, key, dictionary.path, augmented, spent + dictionary.cpu_seconds)
    job.ensure("fit", step, key, work)
    return key


def _for_each(
    job: Job, step: str, model: str, leaves: Sequence[PreparedLeaf], work: Callable[[list[LeafItem]], Output]
) -> tuple[list[SegmentRow], float]:
    items = [
        LeafItem(fingerprint(step, model, position), leaf, position) for position, leaf in enumerate(leaves)
    ]
    process_leaves(job, "fit", step, items, work)
    keys = [item.key for item in items]
    return [job.inventory[key] for key in keys], job.inventory.cpu_seconds(keys)


@dataclass(frozen=True)
class _LearnerTasks:
    """A learner's four steps as tasks."""

    location: Location
    learner: Learner
    way_up: str | None

    def survey(self, surveyed: int, items: list[LeafItem]) -> Output:
        surveys = [self.learner.survey(self._writings(item.leaf), surveyed) for item in items]
        return Output([item.key for item in items], pack(surveys))

    def dictionary(self, key: str, surveys: list[SegmentRow], spent: float) -> Output:
        return Output([key], self.learner.fit_dictionary(self._gathered(surveys)), cpu_seconds=spent)

    def augment(self, dictionary: str, items: list[LeafItem]) -> Output:
        words = arrays_of(self.location, dictionary)
        augmented = [self.learner.augment(self._writings(item.leaf), words, item.position) for item in items]
        return Output([item.key for item in items], pack(augmented))

    def model(self, key: str, dictionary: str, augmented: list[SegmentRow], spent: float) -> Output:
        model = self.learner.fit_model(arrays_of(self.location, dictionary), self._gathered(augmented))
        return Output([key], model, cpu_seconds=spent)

    def _writings(self, leaf: PreparedLeaf) -> list[Writing]:
        sides = leaf.read(self.location)
        if self.way_up:
            return turn_upright(sides, arrays_of(self.location, self.way_up), leaf.angles).writings
        return [writing for side in sides for writing in side]

    def _gathered(self, places: list[SegmentRow]) -> list[Arrays]:
        paths = {place.segment for place in places}
        segments = {path: unpack(Segment.open(self.location, path).read_all()) for path in paths}
        return [segments[place.segment][place.row] for place in places]
