"""The settings of the connection that all queries share."""

import os

import pyarrow as pa
import pyarrow.parquet as pq

from blackspot.store import engine, sql


def test_a_table_that_is_made_again_is_not_read_by_its_old_footer(dataset):
    selection = dataset([{"light": "daylight"}])
    path, draft = (selection.version.folder / name for name in ("_again.parquet", "_draft.parquet"))
    assert engine.one_value(selection, "SELECT current_setting('parquet_metadata_cache')") is True
    for rows, age_s in ((10, 3600), (5000, 0), (7, 0), (300, 0)):
        pq.write_table(pa.table({"n": range(rows)}), draft)
        os.utime(draft, (draft.stat().st_mtime - age_s,) * 2)
        draft.replace(path)
        for _ in range(2):
            found = engine.few_rows(selection, f"SELECT count(*), sum(n) FROM {sql.parquet(path)}")
            assert found == [(rows, rows * (rows - 1) // 2)]
