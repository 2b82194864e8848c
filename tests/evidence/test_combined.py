"""A further kind of evidence, added as a contributor would add one."""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest

import gdask
from gdask.arrays import take
from gdask.evidence import combined
from gdask.results.reader import RunReader
from gdask.store.location import Location

WEIGHT = 0.5


@dataclass(frozen=True)
class LineCount:
    name: str = "lines"
    version: int = 1

    def describe(self, writings, model):
        return {"count": np.array(round(writings[0].lines))}

    def train(self, training):
        assert list(training.rows) == ["count"]
        return {"weight": np.array([WEIGHT], np.float32)}

    def weigh(self, first, second, learned):
        return (first["count"][:, None] == second["count"]) * learned["weight"][0]

    def observe(self, first, second, learned):
        return f"{first['count'][0]} and {second['count'][0]} lines"


@pytest.fixture
def with_line_count(monkeypatch):
    evidence = combined.Evidence
    monkeypatch.setattr(combined, "Evidence", lambda hand: evidence(hand, (LineCount(),)))


@pytest.fixture
def threads():
    """Workers in this process, which can unpickle a test's class."""
    from distributed import Client

    with Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        yield client


def test_its_weight_is_added_for_stored_leaves_and_for_a_photograph_with_no_change_to_any_stage(
    demo_collection, demo_store, threads, tmp_path, request
):
    store, source = shutil.copytree(demo_store, tmp_path / "store"), demo_collection / "catalogue.csv"
    config = gdask.Config(compare={"neighbours": False})
    photograph = sorted((demo_collection / "images").glob("*_r.jpg"))[0]

    def scores():
        results = gdask.run(source, store, config, client=threads)
        tables = results.table("matches"), results.query(images=[photograph]).matches
        return [table.set_index(["query", "shelfmark"])["score"].sort_index() for table in tables]

    by_hand = scores()
    request.getfixturevalue("with_line_count")
    stored, new = (both - alone for both, alone in zip(scores(), by_hand, strict=True))

    reader = RunReader(Location.of(store))
    rows = reader.leaves.rows(np.arange(len(reader.leaves)))
    counts = dict(zip(reader.leaves.shelfmark, rows["lines.count"], strict=True))
    expected = [WEIGHT * (counts[a] == counts[b]) for a, b in stored.index]
    assert 0 < np.count_nonzero(expected) < len(expected)
    assert stored.to_numpy() == pytest.approx(expected, abs=1e-3)
    assert set(new.round(2)) == {0, WEIGHT}

    evidence, measure = (
        combined.evidence_for(config.method),
        reader.segment(reader.run.paths.measure).read_all(),
    )
    hand, lines = evidence.observations(take(rows, [0]), take(rows, [0]), measure)
    assert hand.observed == "The hands are very alike"
    assert lines == ("lines", "{0} and {0} lines".format(rows["lines.count"][0]), WEIGHT)
    assert hand.weight + lines.weight == pytest.approx(evidence.scores(rows, rows, measure)[0, 0], abs=1e-4)
