"""Write tables that are awkward to size: one folder each under the given one."""

import sys
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

# Each query runs over range(rows) as i. h and g are two hashes of i.
TABLES: dict[str, tuple[int, str]] = {
    "numbered": (300_000, "i AS id, 'user' || i AS name, 'x' || (i // 7) AS team"),
    "drift": (200_000, "i * 3 AS id, repeat('d', 1 + i // 900) AS note, md5(g::TEXT)[:1 + h % 20] AS tag"),
    "spikes": (200_000, "h % 150000 AS id, IF(h % 9000 = 0, repeat(md5(i::TEXT), 9000), 'none') AS body"),
    "skewed": (150_000, "md5(i::TEXT) AS id, IF(h % 4 = 0, repeat('long ', 60), 'v' || g % 9000) AS label"),
    "repeats": (140_000, "'k' || h % 40000 AS id, IF(g % 5 = 0, NULL, repeat('é', h % 9)) AS word"),
    "nested": (
        60_000,
        """i AS id,
        IF(g % 7 = 0, NULL, [{'n': x::SMALLINT, 's': IF(x = 2, NULL, repeat('s', (h + x) % 19))}
            FOR x IN range(h % 5)]) AS items,
        [[y::INT FOR y IN range((g + x) % 6)] FOR x IN range(h % 4)] AS grid,
        MAP {'a': [h::DECIMAL(38, 12), 1], 'b' || g % 50: NULL} AS prices,
        IF(h % 3 = 0, NULL, {'d': g::DECIMAL(30, 2), 'flags': [x % 2 = 0 FOR x IN range(g % 90)]}) AS detail""",
    ),
}
# One table of more than 100 times a budget of 512 KiB, compressed.
LARGE = (
    700_000,
    "i AS id, sha256(i::TEXT) || sha256(h::TEXT)[:g % 40] AS body, repeat('c', h % (3 + i // 20000)) AS kind",
)

PYARROW_OPTIONS: dict[str, dict[str, Any]] = {
    "pyarrow": {"row_group_size": 50_000},
    "v2": {"data_page_version": "2.0", "compression": "zstd", "use_dictionary": False},
}


def query(rows: int, columns: str) -> str:
    """Return the statement that makes a table."""
    hashes = "(hash(i) % 1000000007)::BIGINT AS h, (hash(i, 1) % 1000000007)::BIGINT AS g"
    return f"SELECT {columns} FROM (SELECT i, {hashes} FROM range({rows}) AS t(i))"


def folder(root: Path, name: str) -> Path:
    """Create a table's folder and return the path of its file."""
    (root / name).mkdir()
    return root / name / "part-0.parquet"


def main(root: Path) -> None:
    """Write each table with DuckDB and, in two ways, with pyarrow."""
    for name, (rows, columns) in TABLES.items():
        first = folder(root, f"{name}_duckdb")
        duckdb.sql(query(rows, columns)).write_parquet(str(first))
        table = pq.read_table(first)
        for writer, options in PYARROW_OPTIONS.items():
            pq.write_table(table, folder(root, f"{name}_{writer}"), **options)
    duckdb.sql(query(*LARGE)).write_parquet(str(folder(root, "large_duckdb")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
