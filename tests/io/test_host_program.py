"""gdask leaves the program that it runs in as it was. Each test is such a program."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(program):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_reading_images_and_tables_neither_changes_nor_obeys_the_hosts_limits():
    run("""
        import csv, io, logging, warnings
        import chardet, cv2, fsspec, imagecodecs, numpy, pandas, pydantic, tifffile
        from PIL import Image

        files = []
        kinds = ["JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF"]
        for mode, kind in [("1", "TIFF"), *(("RGB", kind) for kind in kinds)]:
            Image.new(mode, (64, 48)).save(file := io.BytesIO(), kind)
            files.append(file.getvalue())
        Image.MAX_IMAGE_PIXELS = 100
        csv.field_size_limit(100)

        def state():
            level = logging.getLogger("tifffile").level
            return Image.MAX_IMAGE_PIXELS, csv.field_size_limit(), level, [*warnings.filters]

        class Watched(io.BytesIO):
            # Sees what another thread would, in the middle of decoding.
            def read(self, *size):
                seen.append(state())
                return super().read(*size)

        before, seen = state(), []
        import gdask.catalogue.photographs, gdask.io.table_writer
        from gdask.images.decode import decode
        from gdask.io.table_reader import read_tables

        for data in files:
            assert decode(Watched(data)).pixels.shape == (48, 64, 3)
        (table,) = read_tables(b"a,b\\n1," + b"x" * 200_000, "long.csv", lambda keys: "a" in keys)
        assert len(table.rows[0][1]) == 200_000
        assert seen and all(each == before for each in [*seen, state()])
    """)


@pytest.mark.parametrize("has_bokeh", [True, False])
def test_a_local_cluster_restores_the_environment_and_links_only_to_a_real_dashboard(has_bokeh):
    if has_bokeh:
        pytest.importorskip("bokeh")
    notes = run(f"""
        import logging, os, sys
        if not {has_bokeh}:
            sys.modules["bokeh"] = None
        from gdask.pipeline.execution.cluster import Cluster

        os.environ.pop("OMP_NUM_THREADS", None)
        before = dict(os.environ)
        with Cluster(None, 1, print) as cluster:
            level = cluster.connect().submit(lambda: logging.getLogger("tifffile").level).result()
        assert (level, logging.getLogger("tifffile").level) == (logging.CRITICAL, logging.NOTSET)
        assert dict(os.environ) == before, set(os.environ.items()) ^ set(before.items())
    """)
    assert notes.startswith("Dashboard: http://127.0.0.1:") if has_bokeh else notes == ""
