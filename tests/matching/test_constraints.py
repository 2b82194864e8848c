"""What follows from known pairs and duplicates."""

import numpy as np

from gdask.matching.constraints import DUPLICATE, JOIN, NO_JOIN, NO_PAIRS, Constraints
from gdask.matching.duplicates import with_originals, without_copies
from gdask.matching.ranking import NONE, Ranking
from gdask.pipeline.stages.train_on_joins import LINKS, joined_pairs


def test_a_long_join_is_known_whole_from_a_few_links_a_member():
    links = joined_pairs([[leaf] for leaf in range(2000)], None)
    known = Constraints(2001, links, NO_PAIRS, NO_PAIRS)
    assert len(links) <= 2000 * LINKS
    assert known.of(np.array([0, 1999, 0]), np.array([1999, 3, 2000])).tolist() == [JOIN, JOIN, 0]
    assert known.partners(1000).tolist() == [*range(1000), *range(1001, 2000)]


def test_what_is_known_of_one_copy_is_known_of_all():
    duplicates = with_originals(np.array([[0, 1], [2, 1]]), np.array([50, 70, 70, 90, 90, 90]))
    assert duplicates.tolist() == [[0, 1], [2, 1]]
    known = Constraints(6, np.array([[0, 3]]), np.array([[4, 2]]), duplicates)
    expected = np.zeros((6, 6), int)
    expected[:3, :3], expected[:3, 3], expected[:3, 4] = JOIN | DUPLICATE, JOIN, NO_JOIN
    expected = np.triu(expected, 1) + np.triu(expected, 1).T
    assert known.of(*np.divmod(np.arange(36), 6)).reshape(6, 6).tolist() == expected.tolist()
    assert known.partners(3).tolist() == [1] and known.partners(2).tolist() == [3]


def test_a_list_names_each_set_of_copies_once_with_its_best_score():
    # 1 and 2 are copies of 0, 4 of 3, and 7 of 6, which shares its shelfmark with 5.
    original, shelf = np.array([0, 0, 0, 3, 3, 5, 6, 6]), np.array([0, 1, 2, 3, 4, 5, 5, 6])
    scores = np.tile(np.arange(5, 0, -1, dtype=np.float32), (3, 1))
    lists = Ranking(np.array([[2, 1, 4, 5, 3], [7, 2, 0, 3, 4], [7, 5, 4, 3, 1]]), scores)
    found = without_copies(lists, np.array([0, 5, NONE]), original, shelf)
    assert found.leaves[:, :4].tolist() == [[2, 3, 5, NONE], [0, 3, NONE, NONE], [6, 3, 0, NONE]]
    assert found.scores[found.leaves != NONE].tolist() == [5, 3, 2, 4, 2, 5, 3, 1]
