"""Cut each manuscript of `pages` into 24 parts, run it alone, and count the pairs that are joined.

python -m benchmarks.one_manuscript DATA WORK
"""

import argparse
from pathlib import Path

import pandas as pd

import gdask
from gdask.pipeline.execution.cluster import Cluster
from tests.page_parts import cut_pages, manuscripts_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--workers", type=int)
    arguments, rows = parser.parse_args(), {}
    with Cluster(None, arguments.workers, print) as cluster:
        for name, pages in manuscripts_of(arguments.data / "pages").items():
            parts = cut_pages(pages, arguments.work / name / "parts")
            matches = gdask.run(parts, parts.with_name("store"), client=cluster.connect()).table("matches")
            rows[name] = {
                "written parts": matches["query"].nunique(),
                "proposed": (matches["probability"] >= 0.5).mean(),
            }
    table = pd.DataFrame(rows).T
    print(table.round(2).to_string(), f"\nmean {table['proposed'].mean():.2f}")


if __name__ == "__main__":
    main()
