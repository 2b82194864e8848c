"""Show that tests/test_accuracy.py fails when any main step of the default method is switched off.

python -m benchmarks.guard WORK [STEP ...] [--seed N]

WORK keeps the collection and its prepared photographs for the next time. Delete it after changing the
drawing, or changing preparation without raising its version. The exit status is 1 if the whole method fails
the test, or if a run without a step passes it.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import dask
import numpy as np
import pandas as pd
from distributed import Client

import gdask
from gdask.handwriting.score import USUAL_TYPICALITY
from gdask.handwriting.way_up import Orientation
from gdask.pipeline.execution.cluster import LOCAL_SETTINGS
from tests.accuracy import accuracy, below_floors
from tests.hard_collection import draw_hard_collection
from tests.test_accuracy import FLOORS


@dataclass(frozen=True)
class Ablation:
    """How to switch a step off: by a setting where there is one, or else by a patch."""

    patch: AbstractContextManager = field(default_factory=nullcontext)
    settings: tuple[str, ...] = ()


WHOLE = "none"
AS_IT_LIES = Orientation(upside_down=False, script=0, doubtful=False)
ABLATIONS = {
    WHOLE: Ablation(),
    "soft-ink": Ablation(settings=("prepare.binarization=wolf2009",)),
    "way-up": Ablation(patch("gdask.handwriting.description.orient", lambda *_: AS_IT_LIES)),
    "nuisances": Ablation(patch("gdask.handwriting.projection.NUISANCE_DIRECTIONS", 0)),
    "script-damping": Ablation(patch("gdask.handwriting.projection.SCRIPT_DIRECTIONS", 0)),
    "reliability": Ablation(patch("gdask.handwriting.score.reliability", lambda *_: 1.0)),
    "typicality": Ablation(
        patch("gdask.handwriting.score.typicality", lambda *_: np.float32(USUAL_TYPICALITY))
    ),
    "neighbours": Ablation(settings=("compare.neighbours=false",)),
}


def measure(folder: Path, ablation: Ablation, client: Client) -> dict[str, float]:
    """The figures of a run on a new store that starts with the prepared photographs of earlier runs."""
    with tempfile.TemporaryDirectory() as store, ablation.patch:
        copy_prepared(folder / "prepared", Path(store))
        config = gdask.Config().overridden(ablation.settings)
        results = gdask.run(folder / "catalogue.csv", store, config, client=client)
        copy_prepared(Path(store), folder / "prepared")
        return accuracy(results, folder / "truth.csv")


def copy_prepared(source: Path, target: Path) -> None:
    """Copy a store's first step alone. The keys of later steps know nothing of a patch."""
    if source.exists():
        shutil.copytree(source / "prepare", target / "prepare", dirs_exist_ok=True)
        shutil.copy(source / "zarr.json", target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("steps", nargs="*", help=f"by default all: {', '.join(ABLATIONS)}")
    parser.add_argument("--seed", type=int, default=0, help="the floors are those of the test's own, 0")
    arguments = parser.parse_args()
    ablations = {step: ABLATIONS[step] for step in arguments.steps} or ABLATIONS
    folder = arguments.work / f"seed-{arguments.seed}"
    if not (folder / "catalogue.csv").exists():
        draw_hard_collection(folder, arguments.seed)

    # The worker is a thread of this process, so that it sees the patches.
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with (
        dask.config.set(LOCAL_SETTINGS),
        Client(processes=False, n_workers=1, threads_per_worker=1, **local) as client,
    ):
        figures = {step: measure(folder, ablation, client) for step, ablation in ablations.items()}
    failed = {step: ", ".join(below_floors(each, FLOORS)) for step, each in figures.items()}
    table = pd.DataFrame({"(floors)": FLOORS} | figures).T.assign(fails=pd.Series(failed))
    print(table.rename_axis(columns="switched off").to_string(na_rep=""))
    sys.exit(any(bool(names) == (step == WHOLE) for step, names in failed.items()))


if __name__ == "__main__":
    main()
