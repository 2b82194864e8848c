import json
import shutil

import pytest
from typer.testing import CliRunner

import gdask
from gdask.cli.main import app
from gdask.evaluation.benchmark import benchmark_data
from gdask.evaluation.evaluate import evaluate
from gdask.handwriting.settings import MEASURES
from gdask.pipeline.progress import Log
from gdask.pipeline.stages import fit
from gdask.results.reader import RunReader
from gdask.store.location import Location


@pytest.fixture(scope="module")
def benchmarked(store, collection, client, tmp_path_factory):
    """A folder with a copy of the store and the benchmark's report, and the figures that it printed."""
    folder = tmp_path_factory.mktemp("benchmark")
    shutil.copytree(store, folder / "store")
    arguments = [folder / "store", collection / "joins.csv", "--json", "--report", folder / "report"]
    arguments += ["--scheduler", client.scheduler.address]
    outcome = CliRunner().invoke(app, ["benchmark", *map(str, arguments)], catch_exceptions=False)
    return folder, json.loads(outcome.stdout)


def test_every_method_is_reported_and_finds_the_invented_hands(benchmarked):
    folder, figures = benchmarked
    methods = figures["methods"]
    assert {*MEASURES, "all-norms", "all-svm", "wolf2009", "levy", "default"} < set(methods)
    assert all(
        0 <= each[name] <= 1 for each in methods.values() for name in ("auc", "eer", "tpr", "accuracy")
    )
    assert methods["default"]["auc"] > 0.8
    assert methods["hist-l2/l2"]["auc"] > 0.7
    assert (figures["folds"], figures["negatives"]) == (4, 4 * figures["positives"])
    assert f"{methods['wolf2009']['auc']:.3f}" in (folder / "report" / "report.html").read_text()


def test_the_current_results_are_left_alone(benchmarked, store):
    files = [file.relative_to(store) for file in store.rglob("*") if file.is_file()]
    assert [(benchmarked[0] / "store" / file).read_bytes() for file in files] == [
        (store / file).read_bytes() for file in files
    ]


def test_no_model_sees_a_test_leaf_and_a_repeat_computes_nothing(
    benchmarked, collection, client, monkeypatch
):
    copy, seen, fit_one = benchmarked[0] / "store", [], fit._fit

    def watched(job, step, learner, sample, way_up):
        seen.append({leaf.shelfmark for leaf in sample})
        return fit_one(job, step, learner, sample, way_up)

    monkeypatch.setattr(fit, "_fit", watched)
    before = set(copy.rglob("*"))
    with benchmark_data(
        RunReader(Location.of(copy)), str(collection / "joins.csv"), client, None, Log()
    ) as data:
        view = data.views.view(2)
        for config in data.configs.values():
            data.rows(config, view)
    assert len(seen) == 4
    assert all(sample and sample.isdisjoint(mark for mark, _ in view.names) for sample in seen)
    assert set(copy.rglob("*")) == before


def test_the_presets_run_and_a_change_of_measures_describes_nothing_again(
    benchmarked, collection, client, tmp_path
):
    copy = shutil.copytree(benchmarked[0] / "store", tmp_path / "store")

    def run(preset, joins, *changes):
        config = gdask.Config.load(preset).overridden(["method.wolf2009.words=60", *changes])
        results = gdask.run(collection / "catalogue.csv", copy, config, joins, client)
        return results, {
            path for step in ("prepare", "model", "describe") for path in (copy / step).iterdir()
        }

    _, described = run("wolf2009", "", "method.wolf2009.measures=hist-l2/l2")
    assert evaluate(copy, collection / "joins.csv").figures["top1"] > 0.6
    for preset in ("wolf2009", "levy"):
        results, now = run(preset, collection / "joins.csv")
        assert now == described
        assert evaluate(copy, collection / "joins.csv").figures["top1"] > 0.6
    matches, groups = results.table("matches"), results.table("groups")
    members = groups.merge(matches[matches["known"] == ""], on=["query", "query_leaf", "shelfmark", "leaf"])
    assert (members["score"] >= 0).all()
