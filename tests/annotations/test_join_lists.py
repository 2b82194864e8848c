"""Which tables of known joins are read again by a later run."""

import tempfile
from pathlib import Path

import pytest

from gdask.annotations.join_lists import read_again, read_lists


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="There is no /dev/shm.")
def test_a_file_under_dev_is_read_again_and_a_descriptor_is_not():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        table = Path(folder, "joins.csv")
        table.write_text("join\nA 1 + A 2\n")
        with table.open() as opened:
            by_name = read_lists([str(table)], "utf-8")
            by_descriptor = read_lists([f"/dev/fd/{opened.fileno()}"], "utf-8")
            table.write_text("join\nA 1 + A 3\n")
            assert read_again(by_name, "utf-8")[0].relations == read_lists([str(table)], "utf-8").relations
            assert read_again(by_descriptor, "utf-8") == (None, [])
