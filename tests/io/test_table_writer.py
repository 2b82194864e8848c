import csv
import io
import weakref

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gdask.errors import InputError
from gdask.io import table_writer
from gdask.io.table_reader import read_tables
from gdask.io.table_writer import write_table

TEXTS = ["כתב יד 7", "12.10", "007", 'a, "b"; c\nd', "https://example.org/a", "<r>a & b</r>", "_x0041_"]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "{=1+1}", "'=1"]
every_format = pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])


def table(texts):
    rank = np.arange(len(texts))
    return pd.DataFrame({"shelfmark": texts, "rank": rank, "score": np.float32(rank / 10 - 0.1)})


def written(path, *batches):
    write_table(iter(batches), str(path), sum(map(len, batches)), "run-42")
    return path


def read_back(path):
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    engine = {"engine": "calamine"} if path.suffix == ".xlsx" else {}
    return (pd.read_excel if engine else pd.read_csv)(path, dtype={"shelfmark": "str"}, **engine)


@every_format
def test_batches_of_any_size_come_back_as_one_table(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(table_writer, "BLOCK_ROWS", 3)
    whole = table(TEXTS)
    batches = (pd.DataFrame(columns=whole.columns), whole[:1].astype({"shelfmark": "category"}), whole[1:])
    found = read_back(written(tmp_path / f"t{suffix}", *batches))
    pd.testing.assert_frame_equal(found, whole, check_dtype=False)


@every_format
def test_an_empty_table_keeps_its_header(tmp_path, suffix):
    found = read_back(written(tmp_path / f"t{suffix}", table([])))
    assert (list(found), len(found)) == (["shelfmark", "rank", "score"], 0)


@every_format
def test_missing_values_are_empty_cells(tmp_path, suffix):
    gaps = pd.DataFrame({"rank": [1, 2], "shelfmark": [None, "A"], "angle": [np.nan, 2.5]})
    found = read_back(written(tmp_path / f"t{suffix}", gaps))
    assert found.isna().to_numpy().tolist() == [[False, True, True], [False, False, False]]


def test_excel_is_told_that_the_csv_is_unicode(tmp_path):
    data = written(tmp_path / "t.CSV", table(["שלום"])).read_bytes()
    assert data == "\ufeffshelfmark,rank,score\nשלום,0,-0.1\n".encode()


def test_standard_output_gets_plain_csv(capfd):
    written("-", table(["שלום"]))
    assert capfd.readouterr().out == "shelfmark,rank,score\nשלום,0,-0.1\n"


def test_formulas_stay_text_in_a_workbook(tmp_path):
    path = written(tmp_path / "t.xlsx", table(FORMULAS).rename(columns={"shelfmark": "=A2"}))
    cells = openpyxl.load_workbook(path).active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=A2", *FORMULAS]]


def test_formulas_stay_text_in_csv(tmp_path):
    with written(tmp_path / "t.csv", table(FORMULAS)).open(encoding="utf-8-sig") as file:
        assert [row[0][0] for row in csv.reader(file)] == list("s''''{'")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_gdask_reads_its_own_text_back_unchanged(tmp_path, suffix):
    data = written(tmp_path / f"t{suffix}", table(TEXTS + FORMULAS)).read_bytes()
    assert read_tables(data, "t", lambda keys: "rank" in keys)[0].cells(0) == TEXTS + FORMULAS


def test_the_run_is_named_in_the_metadata(tmp_path):
    assert pq.read_schema(written(tmp_path / "t.parquet", table(TEXTS))).metadata[b"gdask_run"] == b"run-42"
    book = openpyxl.load_workbook(written(tmp_path / "t.xlsx", table(TEXTS)))
    assert book.custom_doc_props["gdask_run"].value == "run-42"


@every_format
def test_batches_are_let_go_as_they_are_written(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(table_writer, "BLOCK_ROWS", 50)
    given, alive, held = [], [], []

    def batches():
        for _ in range(40):
            batch = table([f"T-S {n}" for n in range(50)])
            given.append(weakref.ref(batch))
            alive.append(sum(each() is not None for each in given))
            held.append(pa.total_allocated_bytes())
            yield batch

    write_table(batches(), str(tmp_path / f"t{suffix}"), 2000, "run")
    assert max(alive) <= 3
    assert max(held[20:]) <= max(held[:20])


def test_a_table_too_long_for_a_sheet_is_refused_before_it_is_read(tmp_path):
    batches = iter([table(TEXTS)])
    with pytest.raises(InputError, match=r"1,048,576 rows.*--top.*Parquet"):
        write_table(batches, str(tmp_path / "t.xlsx"), 2**20, "run")
    assert len(list(batches)) == 1


def test_a_failed_export_leaves_the_old_file_and_nothing_else(tmp_path):
    path = written(tmp_path / "t.xlsx", table(TEXTS))
    before = path.read_bytes()
    with pytest.raises(InputError, match="32,767 characters"):
        written(path, table(["x" * 40_000]))
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("name", "message"),
    [("t.xls", "must end in .csv"), ("gone/t.csv", "folder does not exist"), ("d.csv", "this is a folder")],
)
def test_a_wrong_destination_is_explained(tmp_path, name, message):
    (tmp_path / "d.csv").mkdir()
    with pytest.raises(InputError, match=message):
        written(tmp_path / name, table(TEXTS))


def test_a_table_can_be_written_to_a_bucket(s3_server, bucket):
    data = s3_server.files().cat_file(written(f"{bucket}/t.parquet", table(TEXTS)))
    assert pd.read_parquet(io.BytesIO(data))["shelfmark"].tolist() == TEXTS


def test_long_texts_are_written_in_blocks_of_few_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writer, "BLOCK_BYTES", 100_000)
    whole = table([f"{n} {'x' * 40_000}" for n in range(30)])
    file = pq.ParquetFile(written(tmp_path / "t.parquet", whole[:20], whole[20:]))
    assert max(file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)) <= 3
    assert file.read()["shelfmark"].to_pylist() == whole["shelfmark"].tolist()
