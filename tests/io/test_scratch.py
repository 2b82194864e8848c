import os
import subprocess
import sys

import pandas as pd

from gdask.io import kernel_cache
from gdask.io.table_writer import write_table

WRITER = """
import sys
from pathlib import Path
from gdask.io.scratch import scratch_folder
with scratch_folder(".gdask-export-", Path(sys.argv[1])) as folder:
    (folder / "table").write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def test_the_next_export_removes_a_killed_ones_folder_and_not_a_living_ones(tmp_path):
    def folders_after_an_export():
        write_table([pd.DataFrame({"a": [1]})], str(tmp_path / "a.csv"), 1, "")
        return len(list(tmp_path.glob(".gdask-export-*")))

    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert folders_after_an_export() == 1
        writer.kill()
    assert folders_after_an_export() == 0


def test_kernels_get_a_private_cache_only_where_numba_has_no_place(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", environment := {"HOME": str(tmp_path)})
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.delitem(sys.modules, "numba.core.config", raising=False)
    kernel_cache.ensure_kernel_cache()
    assert "NUMBA_CACHE_DIR" not in environment

    # Tests may run as root, for whom only a read-only mount is not writable.
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
    kernel_cache.ensure_kernel_cache()
    (folder,) = tmp_path.iterdir()
    assert (environment["NUMBA_CACHE_DIR"], folder.stat().st_mode & 0o777) == (str(folder), 0o700)
    folder.chmod(0o777)
    kernel_cache.ensure_kernel_cache()
    assert environment["NUMBA_CACHE_DIR"] != str(folder)
