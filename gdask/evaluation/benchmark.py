"""Runs the benchmark of Wolf et al.: their measures, their stacks and gdask's default, on the same pairs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gdask.arrays import Arrays
from gdask.config import Config
from gdask.errors import InputError
from gdask.evaluation.folds import FoldScores, figures, method_folds, paper_folds, reliability_of, roc_of
from gdask.evaluation.metrics import ONE_IN
from gdask.evaluation.report import Report
from gdask.evaluation.truth import read_joins
from gdask.evaluation.views import FOLDS_2, View, Views, choose_views, units_of
from gdask.handwriting.methods import method_for
from gdask.handwriting.settings import ENCODINGS, MEASURES, SIMILARITIES
from gdask.pipeline.held_out import PreparedLeaves, held_out
from gdask.pipeline.progress import Listener
from gdask.results.reader import RunReader
from gdask.store.location import Location
from gdask.wording import counted

if TYPE_CHECKING:
    from distributed import Client

NORMS = SIMILARITIES[:3]
# The combinations of the paper's Table 2.
COMBINATIONS = {
    "histogram-norms": (ENCODINGS[:2], NORMS),
    "distance-norms": (ENCODINGS[2:], NORMS),
    "all-norms": (ENCODINGS, NORMS),
    "all-svm": (ENCODINGS, ("svm",)),
    "all-oss": (ENCODINGS, ("oss",)),
    "all-hist-l2": (("hist-l2",), SIMILARITIES),
    "wolf2009": (ENCODINGS, SIMILARITIES),
}
TITLES = {
    "auc": "AUC",
    "eer": "EER",
    "tpr": "TPR at 0.1% FPR",
    "tpr_all_negatives": "TPR, all negatives",
    "accuracy": "accuracy",
}
PLOTTED = ("default", "wolf2009", "all-norms", "hist-l2/svm", "hist-l2/oss", "hist-l2/l2")

Figures = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class BenchmarkData:
    """The benchmark's views and prepared leaves: those in which both methods find writing."""

    views: Views
    configs: dict[str, Config]  # of "default" and "wolf2009"
    prepared: dict[str, PreparedLeaves]
    notes: list[str]

    def rows(self, config: Config, view: View) -> Arrays:
        """Describe a view's leaves by one method.

        No model is fitted on a leaf of View 2, and the paper's dictionary on none of View 1 either.
        """
        name, outside = config.method.name, self.views.outside_second()
        fitted_on = outside if name == "default" else self.views.dictionary
        return self.prepared[name].rows(config, view.names, fitted_on, outside)


@contextmanager
def benchmark_data(
    reader: RunReader, joins: str, client: "Client | str | None", workers: int | None, listener: Listener
) -> Iterator[BenchmarkData]:
    """Choose the views for the file `joins`, and prepare their leaves for both methods."""
    known, leaves = read_joins(reader, joins)
    configs = {
        name: _config_for(name, Config.model_validate(reader.run.config)) for name in ("default", "wolf2009")
    }
    units, loners = units_of(known, leaves)
    views = choose_views(units, loners, configs["wolf2009"].method.wolf2009.dictionary_leaves)
    notes, names = list(known.notes), views.all_leaves()
    if several := sum(len(leaves.of(shelfmark)) > 1 for shelfmark, _ in views.joins):
        notes.append(
            f"Of {counted(several, 'joined shelfmark')} with several leaves, the stated or first is used."
        )
    with held_out(reader.location, reader.run, names, client, workers, listener) as work:
        prepared = {name: work.prepared(config) for name, config in configs.items()}
        views = views.among(set.intersection(*(set(each.leaves) for each in prepared.values())))
        if lost := len(names) - len(views.all_leaves()):
            notes.append(
                f"Left out {lost:,} of {len(names):,} leaves: unreadable now, or blank to one method."
            )
        if not views.dictionary or not views.view(2).folds:
            raise InputError(f"{reader.run.source}: too few leaves are left for the benchmark. {notes[-1]}")
        yield BenchmarkData(views, configs, prepared, notes)


def benchmark(
    store: str | Path,
    joins: str | Path,
    client: "Client | str | None",
    workers: int | None,
    listener: Listener,
) -> Report:
    """Cross-validate every method on a store's collection and the file `joins`."""
    reader = RunReader(Location.of(store))
    with benchmark_data(reader, str(joins), client, workers, listener) as data:
        default, paper = data.configs["default"], data.configs["wolf2009"]
        first, second = data.views.view(1), data.views.view(2)
        default_rows, paper_rows = data.rows(default, second), data.rows(paper, second)
        tuning_rows = data.rows(paper, first) if first.folds else None
    listener.note(f"Training and testing {len(stacks()) + 1} methods in {len(second.folds)} folds.")
    settings = paper.method.wolf2009
    tested: dict[str, list[FoldScores]] = paper_folds(paper_rows, second.folds, settings, stacks())
    tested["default"] = method_folds(method_for(default.method), default_rows, second.folds)
    tuned = paper_folds(tuning_rows, first.folds, settings, stacks()) if tuning_rows else {}

    methods, tuning = ({name: figures(folds) for name, folds in view.items()} for view in (tested, tuned))
    sizes = _sizes(second)
    tables = {f"View 2: {_described(sizes)}": _by_method(methods)}
    tables |= {
        f"View 2, single measures: {title}": _by_measure(methods, name) for name, title in TITLES.items()
    }
    if tuning:
        tables[f"View 1, for tuning: {_described(_sizes(first))}"] = _by_method(tuning)
    return Report(
        title=f"Benchmark of run {reader.run.id}'s collection on {Path(joins).name}",
        figures={"run": reader.run.id, "dictionary_leaves": len(data.views.dictionary), **sizes}
        | {"methods": methods, "view1": _sizes(first) | {"methods": tuning}},
        tables=tables,
        notes=[*data.notes, *_cautions(data.views, sizes)],
        rocs={name: roc_of(tested[name]) for name in PLOTTED},
        reliabilities={name: reliability_of(tested[name]) for name in PLOTTED[:2]},
    )


def stacks() -> dict[str, tuple[str, ...]]:
    """The measures that each of the papers' methods combines, by the method's name."""
    combined = {
        name: tuple(f"{encoding}/{kind}" for encoding in encodings for kind in kinds)
        for name, (encodings, kinds) in COMBINATIONS.items()
    }
    return (
        {name: (name,) for name in MEASURES}
        | combined
        | {"levy": Config.load("levy").method.wolf2009.measures}
    )


def _config_for(name: str, own: Config) -> Config:
    """The store's settings for its own method. For the other, its preset's binarization and alignment."""
    if own.method.name == name:
        return own
    preset = Config.load(name).prepare
    return own.overridden(
        [
            f"method.name={name}",
            f"prepare.binarization={preset.binarization}",
            f"prepare.alignment={preset.alignment}",
        ]
    )


def _sizes(view: View) -> dict[str, Any]:
    return {
        "folds": len(view.folds),
        "leaves": len(view.names),
        "joins": sum(len(set(fold.joins.tolist()) - {-1}) for fold in view.folds),
        "positives": sum(int(fold.pairs.joined.sum()) for fold in view.folds),
        "negatives": sum(int((~fold.pairs.joined).sum()) for fold in view.folds),
        "all_negatives": sum(int(fold.negatives().sum()) for fold in view.folds),
    }


def _described(sizes: Mapping[str, int]) -> str:
    return (
        "{folds} folds, {joins:,} joins, {positives:,} positive and {negatives:,} negative pairs "
        "(all negatives: {all_negatives:,})"
    ).format_map(sizes)


def _cautions(views: Views, sizes: Mapping[str, int]) -> Iterator[str]:
    yield (
        f"The dictionary is fitted on {len(views.dictionary):,} leaves that are set aside, and the default's "
        f"model on the {len(views.outside_second()):,} outside View 2."
    )
    yield (
        f"An FPR of 0.1% lets {sizes['negatives'] // ONE_IN} of the drawn negative pairs pass, and "
        f"{sizes['all_negatives'] // ONE_IN} of all within the folds. The fewer, the rougher the TPR."
    )
    if not views.first:
        yield f"The joins are too few for View 1, and View 2 has {sizes['folds']} of its {FOLDS_2} folds."


def _cell(method: Mapping[str, float], name: str) -> str:
    return f"{method[name]:.3f}" + (f" ± {method['accuracy_se']:.3f}" if name == "accuracy" else "")


def _by_method(methods: Figures) -> pd.DataFrame:
    names = [name for name in methods if name not in MEASURES]
    columns = {title: [_cell(methods[name], figure) for name in names] for figure, title in TITLES.items()}
    return pd.DataFrame({"method": names, **columns})


def _by_measure(methods: Figures, figure: str) -> pd.DataFrame:
    columns = {
        kind: [_cell(methods[f"{each}/{kind}"], figure) for each in ENCODINGS] for kind in SIMILARITIES
    }
    return pd.DataFrame({"encoding": ENCODINGS, **columns})
