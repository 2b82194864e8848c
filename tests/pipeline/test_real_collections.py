import pytest

import gdask
from tests.truth import pairs_of, proposed_joins, read


def known_joins(name, catalogue):
    if name == "genizah":
        return [["Halper 332.1", "Halper 332.2"], ["Halper 389", "Halper 414"]]
    shelfmarks = read(catalogue)["shelfmark"]
    return shelfmarks.groupby(shelfmarks.str.partition(" ")[0]).unique()


@pytest.mark.parametrize("name", ["genizah", "pages"])
def test_the_known_joins_rank_first_and_are_the_only_proposals(shared, client, tmp_path, name):
    catalogue = shared / name / "catalogue.csv"
    results, pairs = gdask.run(catalogue, tmp_path, client=client), pairs_of(known_joins(name, catalogue))
    firsts = results.table("matches", top=1)
    assert set(results.table("images")["status"]) == {"ok"}
    assert set(zip(firsts["query"], firsts["shelfmark"], strict=True)) >= pairs
    assert pairs_of(proposed_joins(results)) == pairs
