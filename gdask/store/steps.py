"""The table of the store's steps, which decides what a changed setting or version makes a run redo.

A step's keys change with its version, with those of its settings that are not at their defaults, and with
the steps that it comes after. So raise the version when the code's output, or a default, changes. A new
setting whose default is what the code did before changes no key.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, get_type_hints

import numpy as np

from gdask.catalogue.images_table import DTYPES, ImageRecord
from gdask.fingerprints import fingerprint

FORMAT = 2
# What is read a row at a time lies in small chunks, and what is read in bulk in large ones.
SMALL, LARGE = 1 << 18, 1 << 22


@dataclass(frozen=True)
class Array:
    """How one array is stored. Without a `dtype`, it keeps the type that it is given."""

    dtype: Any = None
    dimensions: tuple[str, ...] | None = None
    chunk_bytes: int = LARGE
    # Scores and vectors shrink by a tenth at most, and would take several times as long to read.
    is_noise: bool = False


@dataclass(frozen=True)
class Step:
    """One kind of segment."""

    version: int
    arrays: Mapping[str, Array]  # by name, or by a pattern with *
    settings: tuple[str, ...] = ()  # keys of the configuration, or whole sections
    after: tuple[str, ...] = ()  # the steps whose output it reads


def _learned(*names: str) -> dict[str, Array]:
    """Arrays whose types and shapes a method decides."""
    return dict.fromkeys(names, Array())


_PAIRS = Array(np.int32, ("pair", "end"))
_BY_RANK = Array(np.float32, ("query", "rank"), SMALL, is_noise=True)
_LISTS = {"leaves": Array(np.int32, ("query", "rank"), SMALL), "scores": _BY_RANK}
_PLACED = {"seams": Array(np.float32, ("pair",)), "transforms": Array(np.float64, ("pair", "row", "column"))}
_DICTIONARY = _learned("whitening", "centre", "words", "intra_power", "axes")
_WOLF_DICTIONARY = (
    "keypoints",
    "descriptor",
    "window",
    "words",
    "dictionary_leaves",
    "dictionary_descriptors",
)

STEPS = {
    # The pictures that prepare.examples and prepare.ruler name enter its keys by what is learnt from them.
    "prepare": Step(
        version=4,
        settings=("prepare.segmentation", "prepare.binarization", "prepare.alignment"),
        arrays={
            "images": Array(np.float64, ("image", "image_field")),
            "pieces": Array(np.float32, ("piece", "piece_field")),
            "outline_steps": Array(np.int16, ("point", "axis"), SMALL),
            "writings": Array(np.float64, ("writing", "writing_field")),
            "packed_ink": Array(np.uint8, ("ink_byte",), LARGE // 8),
            "previews": Array(np.uint8, ("byte",), 4 * SMALL),
        },
    ),
    # The three passes by which each of the two models is fitted. They are kept so that fitting can resume.
    "survey": Step(version=3, after=("prepare",), arrays=_learned("descriptors", "halves", "*_counts")),
    "dictionary": Step(version=3, after=("survey",), arrays=_DICTIONARY),
    "augment": Step(
        version=2,
        after=("dictionary",),
        arrays=_learned("encodings", "nuisances", "even", "odd", "photographs", "nothing", "*_counts"),
    ),
    "way_up": Step(
        version=2,
        settings=("method.sample",),
        after=("augment",),
        arrays=_DICTIONARY | _learned("even", "odd", "margins", "trust", "scripts"),
    ),
    "model": Step(
        version=3,
        settings=("method.name", "method.words", *(f"method.wolf2009.{key}" for key in _WOLF_DICTIONARY)),
        after=("way_up",),
        arrays=_DICTIONARY | _learned("mean", "nuisance_*", "script_*", "cohort_*"),
    ),
    "describe": Step(
        version=4,
        settings=("method.split_hands",),
        after=("model",),
        arrays={"vector": Array(is_noise=True)}
        | _learned("script", "scales", "root_reliabilities", "length", "few_hands", "typicality")
        | _learned("counts", "distances", "thumbnails"),
    ),
    "leaves": Step(
        version=1,
        after=("describe",),
        arrays={
            "shelfmark": Array(str, ("leaf",)),
            "leaf": Array(str, ("leaf",)),
            "shelf": Array(np.int32, ("leaf",)),
            "letters": Array(np.int64, ("leaf",)),
            "main": Array(np.int32, ("leaf",)),
            "place": Array(np.int32, ("leaf", "place_field")),
        },
    ),
    "measure": Step(
        version=5,
        settings=("method",),
        after=("leaves",),
        arrays={"known_joins": _PAIRS, "known_no_joins": _PAIRS, "known_same_scribe": _PAIRS}
        | _learned("to_evidence", "weights", "stack", "*_svm", "*_mean", "*_directions", "*_damping"),
    ),
    # `search` has its key among its inputs, if it is used.
    "index": Step(
        version=1,
        settings=("compare.top", "compare.index_from"),
        after=("measure",),
        arrays=_learned("basis", "centres", "depths", "pivot_*"),
    ),
    "search": Step(
        version=3,
        settings=("compare.top", "compare.keep_matrix"),
        after=("measure",),
        arrays=_LISTS
        | {"spare_leaves": Array(np.int32, ("query", "spare_rank"))}
        | {"spare_scores": Array(np.float32, ("query", "spare_rank"))}
        | {"matrix": Array(np.float32, ("query", "leaf")), "duplicates": _PAIRS},
    ),
    "learn": Step(
        version=10,
        settings=("compare.without",),
        after=("search", "records"),
        arrays={"crowding": Array(np.float32, ("leaf",)), "duplicates": _PAIRS},
    ),
    "weigh": Step(version=2, after=("learn",), arrays=_LISTS),
    "compare": Step(
        version=11,
        settings=("compare.neighbours",),
        after=("weigh",),
        arrays=_LISTS
        | {
            "scribe_odds": _BY_RANK,
            "weights": Array(np.float32, ("query", "explained_rank", "kind"), SMALL),
            "levels": Array(np.int8, ("query", "explained_rank", "kind"), SMALL),
        },
    ),
    # The edges stage. Then `compare` runs again, with the keys of the fits and the known pairs in its inputs.
    "edges": Step(
        version=3,
        after=("prepare",),
        arrays={
            "points": Array(np.int16, ("point", "point_field"), SMALL // 4),
            "frames": Array(np.float64, ("leaf", "frame_field")),
        },
    ),
    "trials": Step(
        version=2,
        settings=("edges",),
        after=("compare", "edges"),
        arrays={
            "pairs": Array(np.int32, ("pair", "end"), SMALL),
            "join_odds": Array(np.float32, ("pair",), SMALL),
            "is_glance": Array(bool, ("pair",), SMALL),
            "weights": Array(np.float32, ("pair", "best_and_all"), SMALL),
            "seams": Array(np.float32, ("pair",), SMALL),
            "transforms": Array(np.float64, ("pair", "row", "column"), SMALL),
            "starts": Array(np.int64, ("query_boundary",), SMALL),
            "place": Array(np.int32, ("leaf", "place_field")),
            "pixels_per_mm": Array(np.float64, ("leaf",)),
        },
    ),
    "seams": Step(
        version=1,
        after=("trials",),
        arrays=_PLACED | {"weights": Array(np.float32, ("pair", "best_and_all"))},
    ),
    "fits": Step(
        version=2,
        after=("seams",),
        arrays=_PLACED | {"pairs": _PAIRS, "probabilities": Array(np.float32, ("pair",))},
    ),
    "group": Step(
        version=1,
        settings=("group",),
        after=("compare",),
        arrays={
            "starts": Array(np.int64, ("query_boundary",)),
            "members": Array(np.int32, ("member", "member_field"), SMALL),
            "beliefs": Array(np.float32, ("member",), SMALL // 2),
        },
    ),
    "joins": Step(
        version=3,
        after=("compare",),
        arrays={
            "labels": Array(np.int32, ("leaf",)),
            "scribes": Array(np.int32, ("leaf",)),
            "pairs": _PAIRS,
            "scores": Array(np.float32, ("pair",)),
            "scribe_odds": Array(np.float32, ("pair",)),
            "duplicates": Array(np.int32, ("duplicate", "end")),
        },
    ),
    "self_check": Step(version=1, after=("joins",), arrays={}),
    # Made by the driver, and named by its contents.
    "records": Step(
        version=1, arrays={"number_*": Array(np.float32, ("leaf",)), "text_*": Array(str, ("leaf",))}
    ),
    "changes": Step(
        version=1,
        arrays=dict.fromkeys(("change", "join", "earlier_join", "shelfmarks"), Array(str, ("change",)))
        | {
            "starts": Array(np.int64, ("change_boundary",)),
            "earlier_shelfmarks": Array(str, ("member",)),
            "earlier_leaves": Array(np.int32, ("member",)),
        },
    ),
    "manifest": Step(
        version=1,
        arrays={
            name: Array(str if kind is str else DTYPES[kind], ("image",))
            for name, kind in get_type_hints(ImageRecord).items()
        }
        | {"metadata_*": Array(str, ("image",)), "former_names": Array(str, ("former_name",))}
        | {name: Array(str, ("former_join",)) for name in ("former_joins", "former_members")},
    ),
}
# The folders that hold segments. Format 1 kept `augment` under the name `rehearsal`.
STEP_FOLDERS = (*STEPS, "rehearsal")


def step_key(step: str, changed: Mapping[str, object], *inputs: object) -> str:
    """The key of a step's work on `inputs`. `changed` holds the settings that are not at their defaults."""
    declared = STEPS[step]
    own = {key: value for key, value in changed.items() if depends_on(declared, key)}
    return fingerprint(
        step, declared.version, own, [step_key(each, changed) for each in declared.after], inputs
    )


def depends_on(step: Step, setting: str) -> bool:
    """Whether the step declares this setting, or a section that holds it."""
    return any(f"{setting}.".startswith(f"{declared}.") for declared in step.settings)


def declaration(step: str, name: str) -> Array:
    """How a step stores the array of this name. One that it does not declare is a KeyError."""
    for pattern, array in STEPS[step].arrays.items():
        if fnmatchcase(name, pattern):
            return array
    raise KeyError(f"the step {step} declares no array {name}")
