import json
import shutil
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import gdask
from gdask.cli.main import app
from gdask.errors import InputError
from gdask.evaluation import accumulators, metrics
from gdask.evaluation.evaluate import evaluate
from gdask.matching import top_k


def muddled(collection, file):
    """Half of the true joins, and the other shelfmarks in threes, so that no figure is 0 or 1."""
    joins = [line.split(" + ") for line in pd.read_csv(collection / "joins.csv")["join"]][::2]
    rest = sorted(set(pd.read_csv(collection / "catalogue.csv")["shelfmark"]).difference(*joins))
    joins += [rest[start : start + 3] for start in range(0, len(rest), 3)]
    pd.DataFrame({"join": [" + ".join(join) for join in joins]}).to_csv(file, index=False)
    return joins


def by_brute_force(results, joins, counts):
    """From the exported tables, over the pairs of shelfmarks for which `counts` holds."""
    marks = results.table("images")["shelfmark"].unique()
    partners = {a: {b for join in joins if a in join for b in join if b != a and counts(a, b)} for a in marks}
    matches = results.table("matches").sort_values("score", ascending=False, kind="stable")
    firsts, precisions, scores = [], [], {}
    for query in filter(partners.get, marks):
        listed = [b for b in matches[matches["query"] == query]["shelfmark"].unique() if counts(query, b)]
        hits = [rank for rank, b in enumerate(listed, 1) if b in partners[query]]
        firsts.append(min(hits, default=np.inf))
        precisions.append(sum(n / rank for n, rank in enumerate(hits, 1)) / len(partners[query]))
    for row in matches.itertuples():
        scores.setdefault(frozenset((row.query, row.shelfmark)), row.score)
    true, false = [], []
    for a, b in combinations(marks, 2):
        if counts(a, b):
            (true if b in partners[a] else false).append(scores.get(frozenset((a, b)), -np.inf))
    proposed = set()
    for (query, _), rows in results.table("groups").groupby(["query", "query_leaf"]):
        own = rows[rows["group"] == rows["group"][rows["shelfmark"] == query].min()]["shelfmark"]
        proposed |= {(query, b) for b in own if b != query and counts(query, b)}
    right = sum(b in partners[a] for a, b in proposed)
    return {
        "pairs": len(true),
        "top1": np.mean(np.equal(firsts, 1)),
        "top5": np.mean(np.less_equal(firsts, 5)),
        "mrr": np.mean(np.reciprocal(firsts, dtype=float)),
        "map": np.mean(precisions),
        "tpr": np.mean(np.greater(true, sorted(false)[-1 - len(false) // metrics.ONE_IN])),
        "group_precision": right / max(len(proposed), 1),
        "group_recall": right / (2 * len(true)),
        "group_f1": 2 * right / (len(proposed) + 2 * len(true)),
    }


@pytest.mark.parametrize("one_in", [1000, 10, 3])
def test_streamed_figures_are_those_of_the_exported_tables(store, collection, tmp_path, monkeypatch, one_in):
    monkeypatch.setattr(metrics, "ONE_IN", one_in)
    monkeypatch.setattr(accumulators, "BUCKET_PAIRS", 5)
    monkeypatch.setattr(top_k, "COLUMNS", 4)
    joins = muddled(collection, tmp_path / "joins.csv")
    found, results = evaluate(store, tmp_path / "joins.csv").figures, gdask.open(store)
    assert 0 < found["map"] < 1
    for figures, counts in (
        (found, lambda a, b: True),
        (found["within_libraries"], lambda a, b: a[:3] == b[:3]),
        (found["across_libraries"], lambda a, b: a[:3] != b[:3]),
    ):
        expected = by_brute_force(results, joins, counts)
        assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_the_figures_agree_with_the_reference_scorer(shared, demo_store, demo_collection, tmp_path):
    joins = muddled(demo_collection, tmp_path / "joins.csv")
    truth = [(mark, number) for number, join in enumerate(joins) for mark in join]
    pd.DataFrame(truth, columns=["shelfmark", "manuscript"]).to_csv(tmp_path / "truth.csv")
    for table in ("matches", "groups"):
        gdask.open(demo_store).export(table, tmp_path / f"{table}.csv")
    command = [sys.executable, shared.parent / "tools" / "score.py", "truth.csv", "matches.csv", "groups.csv"]
    expected = json.loads(subprocess.check_output(command, cwd=tmp_path))
    expected.pop("loners_grouped", None)
    found = evaluate(demo_store, tmp_path / "joins.csv").figures
    assert {name: round(found[name], 3) for name in expected} == expected


def test_joins_that_trained_the_run_are_called_out(store, collection, client, tmp_path):
    header, first, *others = (collection / "joins.csv").read_text().splitlines()
    (tmp_path / "given.csv").write_text(f"{header}\n{first}\n")
    (tmp_path / "others.csv").write_text("\n".join([header, *others]))
    copy = shutil.copytree(store, tmp_path / "store")
    gdask.run(collection / "catalogue.csv", copy, joins=tmp_path / "given.csv", client=client)
    report, given = evaluate(copy, tmp_path / "others.csv"), first.split(" + ")
    assert not report.warning
    joins = [line.split(" + ") for line in others]
    expected = by_brute_force(gdask.open(copy), joins, lambda a, b: a not in given or b not in given)
    assert {name: report.figures[name] for name in expected} == pytest.approx(expected)

    outcome = CliRunner().invoke(app, ["evaluate", str(copy), str(collection / "joins.csv"), "--json"])
    assert "USED IN TRAINING" in outcome.stderr
    assert json.loads(outcome.stdout)["pairs_used_in_training"] == len(list(combinations(given, 2)))


def test_a_report_holds_the_figures_and_plots_and_keeps_text_as_text(store, collection, tmp_path):
    joins = tmp_path / "joins.csv"
    joins.write_text((collection / "joins.csv").read_text() + "<b>1 + <b>2\n")
    outcome = CliRunner().invoke(app, ["evaluate", str(store), str(joins), "--report", str(tmp_path / "out")])
    page, figures = ((tmp_path / "out" / name).read_text() for name in ("report.html", "figures.json"))
    mean_precision = f"{json.loads(figures)['map']:.3f}"
    assert mean_precision in page
    assert mean_precision in outcome.stdout
    assert "&lt;b&gt;1" in page
    assert "<b>" not in page
    for name in ("roc.png", "reliability.png"):
        with Image.open(tmp_path / "out" / name) as plot:
            coloured = np.ptp(np.asarray(plot.convert("RGB")), axis=2) > 50
        assert coloured.any(axis=0).sum() > plot.width / 2


def test_bad_input_is_named(store, collection, tmp_path):
    (tmp_path / "strangers.csv").write_text("join\nXYZ 1 + XYZ 2\n")
    with pytest.raises(InputError, match=r"strangers.csv: no join .* XYZ 1"):
        evaluate(store, tmp_path / "strangers.csv")
    arguments = [str(store), str(collection / "joins.csv"), "--report", str(tmp_path / "strangers.csv")]
    with pytest.raises(InputError, match="the report cannot be written"):
        CliRunner().invoke(app, ["evaluate", *arguments], catch_exceptions=False)
