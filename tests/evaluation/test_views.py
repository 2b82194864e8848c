from collections import defaultdict

import pytest

from gdask.errors import InputError
from gdask.evaluation.views import choose_views


def views_of(sizes, loners=0):
    joins = [[(f"J {join}.{leaf}", "") for leaf in range(size)] for join, size in enumerate(sizes)]
    return choose_views(joins, [(f"L {number}", "") for number in range(loners)], 150)


@pytest.mark.parametrize(
    ("sizes", "loners", "folds"),
    [
        ([4] * 70, 0, (3, 10)),
        ([64, 40, *[2, 3, 8] * 20], 30, (3, 10)),
        ([3] * 24, 20, (0, 10)),
        ([2] * 7, 0, (0, 3)),
    ],
)
def test_no_join_is_in_two_sets_and_each_fold_has_four_negatives_a_positive(sizes, loners, folds):
    views, homes = views_of(sizes, loners), defaultdict(set)
    for number, names in enumerate([views.dictionary, *views.first, *views.second]):
        for shelfmark, _ in names:
            homes[shelfmark.partition(".")[0]].add(number)
    assert len(homes) == len(sizes) + loners
    assert all(len(sets) == 1 for sets in homes.values())
    assert views.dictionary
    assert (len(views.view(1).folds), len(views.view(2).folds)) == folds
    for view in (views.view(1), views.view(2)):
        for leaves, _, (first, second, joined, _) in view.folds:
            books = [view.names[leaf][0].partition(".")[0] for leaf in leaves]
            assert joined.tolist() == [books[a] == books[b] for a, b in zip(first, second, strict=True)]
            assert len(joined) == 5 * joined.sum()


def test_a_large_collection_gets_the_papers_sizes():
    views = views_of([4] * 3000, 20_000)
    assert len(views.dictionary) == 150
    assert [fold.pairs.joined.sum() for fold in views.view(1).folds] == [300] * 3
    assert [fold.pairs.joined.sum() for fold in views.view(2).folds] == [196] * 10
    assert len(views.all_leaves()) < 5500


def test_a_fold_that_has_lost_its_leaves_is_left_out():
    views = views_of([2] * 9)
    assert (
        len(views.among(set(views.all_leaves()) - set(views.second[0][1:])).view(2).folds)
        == len(views.second) - 1
    )


def test_too_few_joins_are_refused():
    with pytest.raises(InputError, match=r"at least 7 known joins .* has 6 joins"):
        views_of([5] * 6, 100)
