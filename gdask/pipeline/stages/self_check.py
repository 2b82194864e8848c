"""The run's check on itself: whether the recto of a leaf that is written on both sides finds its verso.

Such leaves are true pairs that need no labels. They flatter, since both sides met one camera.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from gdask.arrays import stack
from gdask.handwriting.description import turn_upright
from gdask.matching.ranking import NONE
from gdask.matching.search import Queries, search
from gdask.matching.weighing import crowd_weight
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.leaves import PreparedLeaf
from gdask.pipeline.stages.compare import Compared
from gdask.pipeline.stages.describe import Described
from gdask.store.manifest import Reliability, SelfCheck
from gdask.store.segments import Segment, arrays_of

# Each checked leaf is described again, so only a share of the collection is.
SHARE, LEAST_LEAVES, MOST_LEAVES = 0.1, 10, 200
# From here the score goes more by the distance between hands than by their likeness: under 20 hands.
FEW_HANDS = 0.5


def check_itself(
    job: Job,
    leaves: Sequence[PreparedLeaf],
    described: Described,
    compared: Compared,
    joins: Segment,
    models: tuple[str, str],
) -> Segment:
    """The segment's marker is a `SelfCheck`. `models` are the paths of the way up's and the method's."""
    numbers, hands = (described.images[name].to_dict() for name in ("leaf_number", "hands"))
    two_sided = [leaf for leaf in leaves if len(leaf.images) == 2 and not hands[leaf.images[0]]]
    is_original = compared.gallery.known.is_original
    two_sided = [leaf for leaf in two_sided if is_original[numbers[leaf.images[0]]]]
    count = int(np.clip(SHARE * len(leaves), LEAST_LEAVES, MOST_LEAVES))
    chosen = {
        numbers[leaf.images[0]]: leaf for leaf in sorted(two_sided, key=lambda leaf: leaf.content)[:count]
    }
    key = job.key("self_check", joins.keys)
    work = partial(_check, key, compared, joins.path, models, chosen, job.config.compare.top)
    return job.ensure("group", "self_check", key, work)


def reliability_of(described: Described, joins: Segment, checked: Segment) -> Reliability:
    """What the run says of itself."""
    leaves = described.leaves
    few_hands = (
        "few_hands" in leaves.row_names and leaves.rows([0], ["few_hands"])["few_hands"][0] > FEW_HANDS
    )
    return Reliability(
        proposed_pairs=joins.about["proposed_pairs"],
        expected_false=joins.about["expected_false"],
        self_check=SelfCheck.model_validate(checked.about),
        few_hands=bool(few_hands),
    )


def _check(
    key: str,
    compared: Compared,
    joins: str,
    models: tuple[str, str],
    leaves: Mapping[int, PreparedLeaf],
    top: int,
) -> Output:
    gallery = compared.gallery
    way_up, model = (arrays_of(gallery.location, path) for path in models)
    sides = {}
    for number, leaf in leaves.items():
        upright = turn_upright(leaf.read(gallery.location), way_up, leaf.angles)
        if upright.show_through is None:
            sides[number] = [gallery.method.describe(side, model) for side in upright.sides]
    if not sides:
        return Output([key], {}, {"leaves": 0, "first": 0, "likely": 0})
    checked = np.array(list(sides), np.int32)
    rectos, versos = map(stack, zip(*sides.values(), strict=True))
    own = np.diag(gallery.method.score(rectos, versos, gallery.measure))
    others = search(gallery, Queries(checked, rectos), top)
    # A leaf of the same join may rightly come before the verso.
    labels = Segment.open(gallery.location, joins).read("labels")
    is_rival = (labels[others.leaves] != labels[checked, None]) | (labels[checked, None] == NONE)
    is_rival &= gallery.known.original[others.leaves] != checked[:, None]
    is_first = ~(is_rival & (others.scores > own[:, None])).any(axis=1)
    if (crowding := gallery.weigher.crowding) is not None:
        own = own + crowd_weight(crowding[checked], crowding[checked])
    is_likely = compared.calibration.log_odds(own) >= 0
    return Output(
        [key], {}, {"leaves": len(checked), "first": int(is_first.sum()), "likely": int(is_likely.sum())}
    )
