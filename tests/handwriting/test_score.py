import tracemalloc

import numpy as np
import pytest

from gdask.arrays import stack, take
from gdask.handwriting import score, score_weights
from gdask.handwriting.cohort import select_cohort
from gdask.handwriting.projection import Projected, fit_projection, split
from gdask.handwriting.score_weights import refit_weights
from gdask.handwriting.vlad import unit
from gdask.matching.calibration import Calibration

WIDTH = 4096
AS_IT_IS = Calibration(1, 0)


def halves_of(hands, noise, rng):
    return hands[:, None] + noise * unit(rng.normal(size=(len(hands), 2, WIDTH)))


def rows_of(halves):
    triples = np.concatenate([halves.mean(axis=1, keepdims=True), halves], axis=1)
    rows = stack([score.summarise(Projected(each, np.zeros((3, 2))), 10**9) for each in triples])
    return rows | {"typicality": np.full(len(halves), score.USUAL_TYPICALITY, np.float32)}


@pytest.mark.parametrize("noise", [0.3, 1, 2])
def test_likeness_is_that_of_the_hands_held_back_as_the_writing_gets_less(noise):
    rng = np.random.default_rng(0)
    hands = unit(unit(rng.normal(size=WIDTH)) + unit(rng.normal(size=(20, WIDTH))))  # each pair's cosine is ½
    rows = rows_of(halves_of(hands, noise, rng))
    likeness = score.score(rows, rows, np.float32([1, 0, 0, 0]))[np.triu_indices(20, 1)]
    reliability = 1 / (1 + noise**2 / 2)
    assert likeness.mean() == pytest.approx(
        0.5 * reliability / (reliability + score.RELIABILITY_OFFSET), abs=0.02
    )


def test_damping_hides_a_nuisance_and_the_scripts_restore_the_whole():
    rng = np.random.default_rng(1)
    axes = np.eye(300, dtype=np.float32)
    encodings = rng.normal(size=(100, 300)).astype(np.float32) + rng.normal(0, 30, (100, 1)) * axes[1]
    nuisances = rng.normal(size=(400, 300)) + rng.normal(0, 100, (400, 1)) * axes[0]
    model = fit_projection(encodings, nuisances)
    nuisance, script, hand = np.linalg.norm(split(axes[:3] + model["mean"], model).hands, axis=1)
    assert max(nuisance, script) < hand / 4
    whole = np.hstack(split(encodings, model))
    undamped = split(encodings, model | {"script_damping": 0 * model["script_damping"]}).hands
    assert whole @ whole.T == pytest.approx(undamped @ undamped.T, abs=0.05)


@pytest.mark.parametrize(("leaves", "least", "most"), [(1000, 0.35, 0.6), (20, 0.98, 1)])
def test_what_goes_with_a_nuisance_is_taken_out_unless_the_leaves_are_few(leaves, least, most):
    rng = np.random.default_rng(4)
    blur, side_effect = np.eye(300, dtype=np.float32)[:2]
    encodings = rng.normal(size=(leaves, 300)) + rng.normal(0, 2, (leaves, 1)) * (blur + side_effect)
    nuisances = np.zeros((400, 300)) + rng.normal(0, 10, (400, 1)) * blur
    model = fit_projection(encodings, nuisances)
    older = {name: values for name, values in model.items() if name != "nuisance_effects"}
    left, before = (
        split(model["mean"] + blur + side_effect, each | {"script_damping": 0 * each["script_damping"]}).hands
        for each in (model, older)
    )
    assert least < left @ side_effect / (before @ side_effect) < most


def test_a_giant_join_is_thinned_and_strangers_are_not():
    rng = np.random.default_rng(2)
    hands = 0.7 * unit(rng.normal(size=(41, WIDTH)))[[0] * 60 + list(range(1, 41))]
    kept = select_cohort(*halves_of(hands, 0.7, rng).transpose(1, 0, 2))
    assert kept[:60].sum() == 2
    assert kept[60:].all()


def test_strangers_that_share_only_a_rare_script_are_told_by_their_distance():
    rng = np.random.default_rng(3)
    script, (one, other) = 1.2 * unit(rng.normal(size=WIDTH)), 0.6 * unit(rng.normal(size=(2, WIDTH)))
    rows = rows_of(halves_of(script + np.stack([one, one, other]), 0.5, rng))
    (_, same, strangers), (_, same_before, strangers_before) = (
        score.score(rows, rows, weights)[0] for weights in (score.WEIGHTS, score.WEIGHTS[:4])
    )
    assert same == pytest.approx(same_before, abs=0.1)
    reliability, cosine = (1.2**2 + 0.6**2) / (1.2**2 + 0.6**2 + 0.5**2 / 2), 1.2**2 / (1.2**2 + 0.6**2)
    lost = score.WEIGHTS[4] * cosine * reliability * score.MOST_BEYOND_FAR
    assert strangers == pytest.approx(strangers_before + lost, abs=1)
    assert strangers < 0 < same


def test_however_far_two_hands_are_the_more_alike_score_higher():
    rng = np.random.default_rng(3)
    hand, *others = unit(rng.normal(size=(6, WIDTH)))
    cosines = np.array([0.8, 0.6, 0.4, 0.2, 0])[:, None]
    hands = np.vstack([hand, cosines * hand + np.sqrt(1 - cosines**2) * others])
    rows = rows_of(halves_of(2 * hands, 0.5, rng))
    assert (np.diff(score.score(rows, rows, score.WEIGHTS)[0]) < 0).all()


def test_far_hands_that_are_not_alike_lose_nothing_by_their_distance():
    rng = np.random.default_rng(3)
    hand = unit(rng.normal(size=WIDTH))
    rows = rows_of(halves_of(np.stack([hand, -hand]), 0.5, rng))
    assert score.score(rows, rows, np.float32([0, 0, 0, 0, 1, 0]))[0, 1] == 0


def test_a_leafs_own_join_makes_it_only_so_typical():
    rng = np.random.default_rng(5)
    hands = unit(rng.normal(size=(41, WIDTH)))[[0] * 5 + list(range(1, 41))]
    rows = rows_of(halves_of(hands, 0.5, rng))
    member, loner = (score.typicality({name: each[at] for name, each in rows.items()}, rows) for at in (0, 9))
    assert member == pytest.approx(score.MOST_TYPICALITY)
    assert loner < 0.1


def test_known_joins_that_look_less_alike_than_expected_get_more_probability():
    rng = np.random.default_rng(4)
    joins = np.repeat(np.arange(60), 3)
    hands = unit(unit(rng.normal(size=(60, WIDTH)))[joins] + 2.5 * unit(rng.normal(size=(180, WIDTH))))
    rows = rows_of(0.4 * halves_of(hands, 1, rng))  # as long as real hands' vectors
    weights = refit_weights(rows, np.where(joins < 30, joins, -1), np.arange(180))
    unseen = (joins[:, None] == joins)[90:, 90:] & ~np.eye(90, dtype=bool)
    before, after = (score.score(rows, rows, each)[90:, 90:] for each in (score.WEIGHTS, weights))
    assert after[unseen].mean() > before[unseen].mean() + 0.5
    assert np.median(after[~unseen]) < 0
    assert refit_weights(rows, np.full(180, -1), np.arange(180)).tolist() == score.WEIGHTS.tolist()


def test_known_joins_do_not_raise_the_best_strangers():
    rows, joins = joined_rows(300, np.random.default_rng(8))
    rows["typicality"] += 0.4  # so that the default score is too low for the joins
    weights = refit_weights(rows, joins, np.arange(300))
    before, after = (
        np.sort(score.score(rows, rows, each)[joins[:, None] != joins])[-150:].mean()
        for each in (score.WEIGHTS, weights)
    )
    assert weights[0] > score.WEIGHTS[0] + 1
    assert after == pytest.approx(before, abs=0.05)


def joined_rows(count, rng):
    """Short rows in joins of three, and each row's join."""
    joins = np.arange(count) // 3
    hands = unit(rng.normal(size=(count, 256)))[joins] + 1.5 * unit(rng.normal(size=(count, 256)))
    return {
        "vector": np.rint(300 * unit(hands)).astype(np.int8),
        "script": np.zeros((count, 2), np.float32),
        "scales": np.full((count, 2), 1 / 300, np.float32),
        "root_reliabilities": rng.uniform(0.7, 1, (count, 2)).astype(np.float32),
        "typicality": rng.uniform(0, 0.3, count).astype(np.float32),
    }, joins


def test_refitting_in_blocks_ranks_pairs_as_one_sort_of_the_whole_matrix_does():
    rows, joins = joined_rows(600, np.random.default_rng(6))
    anchors, shelfmarks = np.arange(600), np.arange(600) // 2
    positives, others = score_weights._rank_pairs(rows, rows, anchors, joins, shelfmarks)
    apart, joined = shelfmarks[:, None] != shelfmarks, joins[:, None] == joins
    order = np.argsort(-score.score(rows, rows, score.WEIGHTS).ravel(), kind="stable")
    assert np.array_equal(positives, np.flatnonzero(apart & joined))
    assert np.array_equal(others, order[(apart & ~joined).ravel()[order]])
    terms = score_weights._terms(rows, rows, others[::97])
    whole = score.score(rows, rows, score.WEIGHTS).ravel()
    assert terms @ score.WEIGHTS == pytest.approx(whole[others[::97]], abs=1e-4)


def test_refitting_holds_one_number_for_each_pair():
    rows, joins = joined_rows(6000, np.random.default_rng(7))
    score.score(*[take(rows, slice(64))] * 2, score.WEIGHTS)  # Compiling is not to be counted.
    tracemalloc.start()
    try:
        refit_weights(rows, joins, np.arange(6000))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * score_weights.MAX_ANCHORS * 6000 + 20e6
