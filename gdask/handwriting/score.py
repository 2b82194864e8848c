"""The default score: the log-likelihood ratio of a join against strangers.

It is a weighted sum of five terms. Two are likenesses, cosines corrected for how little writing the leaves
hold: of the hands, with the script directions damped, and of the whole encodings. The third is typicality, a
leaf's mean whole likeness to its nearest strangers, which counts against it.

Those three depend on what is ordinary in the collection. The other two read the distance between the hands,
which does not. Two leaves of a rare script are alike in being rare, but no nearer than other strangers, so
their likeness counts for less; the more writing they hold, the surer that is. And where the collection holds
few hands, nothing is ordinary, and nearness is all that there is to go by.
"""

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.cohort import SAME_HAND
from gdask.handwriting.int8_matmul import dot_int8, matmul_int8
from gdask.handwriting.projection import Projected, split
from gdask.handwriting.vlad import Residuals
from gdask.kernels import inner, kernel

Floats = tuple[np.float32, ...]

# At this length, products of int8 vectors stay below 2²⁴, so float32 sums them exactly in any order.
LENGTH = 2900
MIN_RELIABILITY = 0.05
# Keeps the correction for two scraps from blowing their noise up.
RELIABILITY_OFFSET = np.float32(0.1)
NEAREST_SHARE, MIN_NEAREST = 0.05, 3
# Among few leaves, the nearest are partners as often as strangers. So typicality is drawn toward the usual
# one, as if this many of the cohort said nothing.
USUAL_TYPICALITY, UNTELLING = 0.3, 32
# Strangers are seldom more alike than this, so any more comes of the leaf's own join.
MOST_TYPICALITY = 0.55
# The weights of the hands' likeness, the whole likeness, typicality, 1, the likeness times the distance
# beyond FAR, and the distance below NEAR. docs/accuracy.md says which collections chose them.
WEIGHTS = np.array([15.5, 13, -23.5, 1.9, -75, 4], np.float32)
WHOLE_LIKENESS, BELOW_NEAR = np.eye(len(WEIGHTS), dtype=np.float32)[[1, 5]]
# Squared distances, without the share that sampling noise adds.
FAR, NEAR = np.float32(0.25), np.float32(0.33)
# Any more would discount more than the whole likeness, and put a far partner below leaves that are unlike.
MOST_BEYOND_FAR = np.float32(0.3)
# `Residuals.size` of a usual leaf of torn-latin.
USUAL_SIZE = 0.18
# With a cohort of n, the hands' likeness is scaled by 1 − COHORT_NOISE / √n, but by no less than the minimum.
COHORT_NOISE, MIN_HAND_WEIGHT = 2.2, 0.1
# Up to this size of cohort the likenesses are chance, and the distance alone is weighed.
SMALL_COHORT = 8
DISTANCE_WEIGHTS = np.array([0, 0, 0, 1.5, 0, 14], np.float32)


def default_weights(rows: Arrays) -> np.ndarray:
    """Return the weights for a collection, from any of its rows."""
    is_small = np.any(rows.get("few_hands", 0) > COHORT_NOISE / (SMALL_COHORT + 0.5) ** 0.5)
    return DISTANCE_WEIGHTS if is_small else WEIGHTS


def row_of(residuals: Residuals, model: Arrays) -> Arrays:
    """Turn the residuals of a leaf's two halves into its row."""
    row = summarise(split(residuals.encodings(), model), len(model["cohort_vector"]))
    # A dictionary fitted on few hands leaves small residuals, and unit length would blow their distances up.
    row["length"] *= (residuals.size() / USUAL_SIZE) ** (row["few_hands"] / (1 - MIN_HAND_WEIGHT))
    cohort = {name: model[f"cohort_{name}"] for name in row if f"cohort_{name}" in model}
    (trust,) = model.get("cohort_trust", [1])  # Older models believe it wholly.
    drawn = trust * typicality(row, cohort) + (1 - trust) * USUAL_TYPICALITY
    return row | {"typicality": np.array(drawn, np.float32)}


def summarise(projected: Projected, cohort_size: int) -> Arrays:
    """Quantise a leaf's projection into its row, but for typicality.

    `projected` has three rows: the leaf and its two halves. `scales` and `root_reliabilities` each hold one
    number for the hand and one for the whole.
    """
    scale = LENGTH / max(float(np.linalg.norm(projected.hands[0])), 1e-6)
    vector = np.clip(np.rint(projected.hands[0] * scale), -127, 127)
    script = projected.scripts[0] * scale
    squares = np.maximum(np.cumsum([vector @ vector, script @ script]), 1)
    # Among few leaves, the mean and the kinds of script are mostly chance.
    hand_weight = max(1 - COHORT_NOISE / cohort_size**0.5, MIN_HAND_WEIGHT)
    halves = (projected.hands[1:], np.hstack([projected.hands[1:], projected.scripts[1:]]))
    return {
        "vector": vector.astype(np.int8),
        "script": script.astype(np.float32),
        "scales": np.sqrt(np.array([hand_weight, 1]) / squares).astype(np.float32),
        "length": np.array(squares[1] ** 0.5 / scale, np.float32),
        "few_hands": np.array(1 - hand_weight, np.float32),
        "root_reliabilities": np.sqrt([reliability(*pair) for pair in halves]).astype(np.float32),
    }


def reliability(first_half: np.ndarray, second_half: np.ndarray) -> float:
    """Return the split-half reliability: the share of a vector's energy that is not sampling noise."""
    mean = (first_half + second_half) / 2
    return float(np.clip(first_half @ second_half / max(float(mean @ mean), 1e-12), MIN_RELIABILITY, 1))


def typicality(row: Arrays, cohort: Arrays) -> np.ndarray:
    """Return a leaf's mean whole likeness to its nearest leaves of the cohort.

    The very nearest is passed over, since it may be the leaf itself.
    """
    own = {name: values[None] for name, values in row.items()} | {"typicality": np.zeros(1, np.float32)}
    others = cohort | {"typicality": np.zeros(len(cohort["vector"]), np.float32)}
    likenesses = np.sort(score(own, others, WHOLE_LIKENESS)[0])[::-1][1:]
    nearest = likenesses[: max(MIN_NEAREST, int(NEAREST_SHARE * len(likenesses)))]
    return np.array(np.clip(nearest.mean(), 0, MOST_TYPICALITY) if len(nearest) else 0, np.float32)


def cohort_trust(size: int) -> np.ndarray:
    """Return how far typicality is believed with a cohort of this size, as a model's array of one number."""
    return np.array([max(1 - UNTELLING / size, 0)], np.float32)


def are_near(first: Arrays, second: Arrays) -> np.ndarray:
    """Return whether each row of `first` is as near to each of `second` as two leaves of one hand are."""
    return score(first, second, BELOW_NEAR) >= first["few_hands"][:, None] * (NEAR - SAME_HAND)


def score(first: Arrays, second: Arrays, weights: np.ndarray) -> np.ndarray:
    """Score every row of `first` with every row of `second`, as a float32 matrix."""
    scores = matmul_int8(first["vector"], second["vector"])
    # Summed in float32, a pair's last bits would depend on which others are scored with it.
    scripts = first["script"].astype(float) @ second["script"].astype(float).T
    _combine_terms(scores, scripts, _row_factors(first), _row_factors(second), _padded(weights))
    return scores


def score_pairs(first: Arrays, second: Arrays, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Score some pairs as `score` does. Each is a row of `first` and one of `second`, which should rise."""
    vectors, scripts = ((first[name], second[name]) for name in ("vector", "script"))
    return _score_pairs(
        pairs, *vectors, *scripts, _row_factors(first), _row_factors(second), _padded(weights)
    )


def _padded(weights: np.ndarray) -> Floats:
    """Format 1 stored no weights for the distance, nor the lengths that it needs."""
    return (*weights.astype(np.float32), *[np.float32(0)] * (len(WEIGHTS) - len(weights)))


def _row_factors(rows: Arrays) -> np.ndarray:
    length, few_hands = (
        rows.get(name, np.zeros_like(rows["typicality"])) for name in ("length", "few_hands")
    )
    energy = (length * rows["root_reliabilities"][:, 1]) ** 2
    factors = rows["scales"].T, rows["root_reliabilities"].T, rows["typicality"], length, energy, few_hands
    return np.vstack(factors).copy(order="C")


@kernel(error_model="numpy")
def _combine_terms(
    hands: np.ndarray, scripts: np.ndarray, ours: np.ndarray, theirs: np.ndarray, weights: Floats
) -> None:
    """Turn the products in `hands` into scores, in place and in one pass."""
    for row in range(len(hands)):
        line, script, own, few_hands = hands[row], scripts[row], _factors(ours, row), ours[7, row]
        for at in range(len(line)):
            line[at] = _combined(line[at], script[at], own, _factors(theirs, at), few_hands, weights)


@kernel(error_model="numpy")
def _score_pairs(
    pairs: np.ndarray,
    our_vectors: np.ndarray,
    their_vectors: np.ndarray,
    our_scripts: np.ndarray,
    their_scripts: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    weights: Floats,
) -> np.ndarray:
    scores = np.empty(len(pairs), np.float32)
    for pair in range(len(pairs)):
        row, at, script = pairs[pair, 0], pairs[pair, 1], 0.0
        for index in range(our_scripts.shape[1]):
            script += np.float64(our_scripts[row, index]) * their_scripts[at, index]
        hand = np.float32(dot_int8(our_vectors[row], their_vectors[at]))
        scores[pair] = _combined(
            hand, script, _factors(ours, row), _factors(theirs, at), ours[7, row], weights
        )
    return scores


@inner(forceinline=True)
def _factors(of: np.ndarray, at: int) -> Floats:
    return of[0, at], of[1, at], of[2, at], of[3, at], of[4, at], of[5, at], of[6, at]


@inner(error_model="numpy", forceinline=True)
def _combined(
    product: np.float32, script: float, ours: Floats, theirs: Floats, few_hands: np.float32, weights: Floats
) -> np.float32:
    """A pair's score, from the products of its vectors and of its scripts."""
    of_hand, of_whole, of_typicality, constant, of_far, of_near = weights
    scale, whole_scale, root, whole_root, typical, length, energy = ours
    reliable = root * theirs[2]
    hand_cosine = product * (scale * theirs[0])
    hand = hand_cosine / (reliable + RELIABILITY_OFFSET)
    cosine = (product + np.float32(script)) * (whole_scale * theirs[1])
    whole = cosine / (whole_root * theirs[3] + RELIABILITY_OFFSET)
    distance = energy + theirs[6] - np.float32(2) * cosine * (length * theirs[5])
    beyond_far = min(reliable * max(distance - FAR, np.float32(0)), MOST_BEYOND_FAR)
    return (
        of_hand * hand
        + of_whole * whole
        + of_typicality / np.float32(2) * (typical + theirs[4])
        + of_far * max(hand_cosine, np.float32(0)) * beyond_far
        + of_near * few_hands * (NEAR - distance)
        + constant
    )
