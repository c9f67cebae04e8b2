//go:build integration

package integration

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"statvet/integration/lab"
	"statvet/internal/storage"
	"statvet/lakehouse"
	"statvet/stats"
)

// icebergCase is a table that an engine writes. In its statements $T stands for the
// table, and $N for its name without the catalog.
type icebergCase struct {
	name       string
	statements []string
	check      func(*testing.T, *stats.Table)
}

func (c icebergCase) sql(catalog, db string) []string {
	replacer := strings.NewReplacer("$T", catalog+"."+db+"."+c.name, "$N", db+"."+c.name)
	statements := make([]string, len(c.statements))
	for i, statement := range c.statements {
		statements[i] = replacer.Replace(statement)
	}
	return statements
}

const (
	icebergRows        = "SELECT id, cast(id % 3 AS int) AS k, md5(cast(id AS string)) AS s FROM range(0, 6007, 1, 2)"
	icebergMergeOnRead = "'write.delete.mode'='merge-on-read', 'write.update.mode'='merge-on-read'"
	icebergSmallGroups = "'write.parquet.row-group-size-bytes'='9000'"
)

func icebergCreate(partitioning, properties string) string {
	return fmt.Sprintf("CREATE TABLE $T USING iceberg %s TBLPROPERTIES (%s) AS %s", partitioning, properties, icebergRows)
}

func icebergSparkCases() []icebergCase {
	repeatedDeletes := []string{"DELETE FROM $T WHERE id % 10 = 0", "UPDATE $T SET s = 'x' WHERE id % 7 = 0", "DELETE FROM $T WHERE id % 4 = 0"}
	hasDeletes := func(t *testing.T, table *stats.Table) {
		if s := table.Snapshot; s.DeleteFiles == 0 || s.DeletedRows.Value == 0 {
			t.Errorf("the engine wrote no deletes: %+v", s)
		}
	}
	roundsDown := func(t *testing.T, table *stats.Table) {
		if s := table.Snapshot; s.SplitRows >= s.DataRows {
			t.Errorf("%d rows in splits, of %d: the case does not exercise split planning", s.SplitRows, s.DataRows)
		}
	}
	return []icebergCase{
		{"empty", []string{"CREATE TABLE $T (id bigint) USING iceberg"}, nil},
		{"v1_gzip", []string{
			icebergCreate("PARTITIONED BY (k)", "'format-version'='1', 'write.metadata.compression-codec'='gzip'"),
			"ALTER TABLE $T DROP PARTITION FIELD k", "DELETE FROM $T WHERE k = 1",
		}, nil},
		{"file_deletes", append([]string{icebergCreate("", icebergMergeOnRead+","+icebergSmallGroups)}, repeatedDeletes...), hasDeletes},
		{"partition_deletes", append([]string{
			icebergCreate("PARTITIONED BY (k)", icebergMergeOnRead+", 'write.delete.granularity'='partition'"), "INSERT INTO $T " + icebergRows,
		}, repeatedDeletes[0], repeatedDeletes[1], "DELETE FROM $T WHERE k = 2"), hasDeletes},
		{"vectors", []string{
			icebergCreate("", icebergMergeOnRead+", 'write.delete.granularity'='partition'"), repeatedDeletes[0],
			"ALTER TABLE $T SET TBLPROPERTIES ('format-version'='3')", "DELETE FROM $T WHERE id < 100",
			"CALL icepath.system.compute_table_stats('$N')", "DELETE FROM $T WHERE id IN (101, 102, 103)",
		}, func(t *testing.T, table *stats.Table) {
			hasDeletes(t, table)
			wantIcebergStatistics(t, table.Snapshot.Statistics[0], stats.Ancestor, 3, "id", "k", "s")
		}},
		{"row_groups", []string{icebergCreate("", icebergSmallGroups+", 'read.split.target-size'='50000', 'read.split.open-file-cost'='100'")}, roundsDown},
		{"avro", []string{
			icebergCreate("", icebergMergeOnRead+", 'write.format.default'='avro', 'read.split.target-size'='3001'"), repeatedDeletes[0],
		}, func(t *testing.T, table *stats.Table) {
			hasDeletes(t, table)
			roundsDown(t, table)
		}},
		{"compacted", []string{
			icebergCreate("", icebergMergeOnRead), repeatedDeletes[0], "CALL icepath.system.compute_table_stats('$N')",
			"CALL icepath.system.rewrite_data_files(table => '$N', options => map('rewrite-all', 'true'))",
			"ALTER TABLE $T RENAME COLUMN s TO Label", "ALTER TABLE $T DROP COLUMN k",
		}, func(t *testing.T, table *stats.Table) {
			wantIcebergStatistics(t, table.Snapshot.Statistics[0], stats.Ancestor, 0, "id", "label")
		}},
		{"partition_types", []string{
			"CREATE TABLE $T USING iceberg PARTITIONED BY (`a b`, `é`, `日付`, hours(ts), f) TBLPROPERTIES (" + icebergMergeOnRead +
				", 'write.delete.granularity'='partition') AS SELECT id, cast(cast(id % 2 AS string) AS binary) AS `a b`, id % 3 = 0 AS `é`, " +
				"date'1960-01-01' AS `日付`, timestamp_seconds(id % 2 * 4000) AS ts, if(id % 2 = 0, float('nan'), 0.1F) AS f FROM range(0, 500, 1, 1)",
			"INSERT INTO $T SELECT * FROM $T", repeatedDeletes[0],
		}, hasDeletes},
		{"evolved", []string{
			icebergCreate("PARTITIONED BY (k)", icebergMergeOnRead), "CALL icepath.system.compute_partition_stats('$N')",
			"ALTER TABLE $T ALTER COLUMN k TYPE bigint", "DELETE FROM $T WHERE k = 1",
			"ALTER TABLE $T ADD COLUMNS (day timestamp, price decimal(20, 2), tags map<string, array<struct<a: float, b: binary>>>)",
			"ALTER TABLE $T ADD PARTITION FIELD days(day)", "ALTER TABLE $T ADD PARTITION FIELD price",
			"INSERT INTO $T SELECT id, id % 2, 's', timestamp_seconds(id % 2 * 86400), nullif(id % 2, 0), NULL FROM range(0, 50, 1, 1)",
			repeatedDeletes[0], "CALL icepath.system.compute_partition_stats('$N')",
		}, func(t *testing.T, table *stats.Table) {
			s := table.Snapshot
			if p := s.PartitionStatistics; p.Lineage != stats.Current || p.Rows != stats.Some(s.DataRows) || p.Conflicts != nil || p.Err != nil {
				t.Errorf("partition statistics %+v, for %d rows", p, s.DataRows)
			}
			if s.Partitions != 4 {
				t.Errorf("%d partitions, want 4", s.Partitions)
			}
		}},
	}
}

func wantIcebergStatistics(t *testing.T, got stats.SnapshotStatistics, lineage stats.Lineage, changedRows int64, columns ...string) {
	t.Helper()
	if got.Lineage != lineage || got.ChangedRows != stats.Some(changedRows) || got.Err != nil ||
		!slices.Equal(slices.Sorted(maps.Keys(got.Columns)), columns) {
		t.Errorf("got %+v; want %s statistics of %v with %d rows changed", got, lineage, columns, changedRows)
	}
	if k, kept := got.Columns["k"]; kept && k.Distinct != stats.Some[int64](3) {
		t.Errorf("k has %v distinct values, want 3", k.Distinct)
	}
}

func readIcebergFolder(t *testing.T, dir string) *stats.Table {
	t.Helper()
	metadata, err := lakehouse.IcebergMetadata(t.Context(), storage.Local{}, dir)
	if err != nil {
		t.Fatal(err)
	}
	table := &stats.Table{MetadataLocation: metadata, ByPath: true}
	inventory, err := lakehouse.ReadIceberg(t.Context(), storage.Local{}, table)
	if err != nil || len(inventory.Problems) > 0 {
		t.Fatalf("reading %s: %v, %+v", dir, err, inventory)
	}
	return table
}

// compareIceberg checks a snapshot against its own summary, count(*) and Spark's plan.
func compareIceberg(t *testing.T, s *stats.Snapshot, name string, count int64) {
	t.Helper()
	if most := s.DataRows - s.DeletedRows.Value; !s.DeletedRows.Known || count > most || count < most-s.EqualityReach {
		t.Errorf("count(*) is %d, but the snapshot is %+v", count, s)
	}
	if sum := s.Summary; sum.Rows.Value != s.DataRows || sum.Files.Value != s.DataFiles || sum.Bytes.Value != s.DataBytes+s.DeleteBytes {
		t.Errorf("the summary disagrees with the manifests: %+v", s)
	}
	planned := s.SplitRows
	if s.Partitioned {
		planned = s.Summary.Rows.Value
	}
	// The lab lowers this setting from its default, which split planning assumes.
	spark := lab.Spark41(t).With("spark.sql.shuffle.partitions", "200")
	if want := spark.Estimate("SELECT * FROM " + name).Rows; want.Int64() != planned {
		t.Errorf("%d planned rows; Spark says %v", planned, want)
	}
	t.Logf("%d live rows of %d, %d planned", count, s.DataRows, planned)
}

func TestIcebergWrittenBySpark(t *testing.T) {
	db := lab.Database(t)
	for _, c := range icebergSparkCases() {
		t.Run(c.name, func(t *testing.T) {
			spark, name := lab.Spark41(t), "icepath."+db+"."+c.name
			spark.SQL(c.sql("icepath", db)...)
			table := readIcebergFolder(t, filepath.Join(lab.Warehouse(t), "icepath", db, c.name))
			compareIceberg(t, table.Snapshot, name, spark.Count(name))
			if c.check != nil {
				c.check(t, table)
			}
		})
	}
}

func TestIcebergWrittenByTrino(t *testing.T) {
	db, trino := lab.Database(t), lab.Trino434(t)
	c := icebergCase{name: "t", statements: []string{
		"CREATE TABLE $T WITH (location = '" + lab.TableDir(t, db, "t") + "', partitioning = ARRAY['k']) AS " +
			"SELECT id, id % 3 AS k, uuid() AS s FROM UNNEST(sequence(1, 3000)) AS ids(id)",
		"DELETE FROM $T WHERE id % 10 = 0", "UPDATE $T SET id = -id WHERE id % 7 = 0", "ANALYZE $T",
	}}
	trino.SQL(c.sql("iceberg", db)...)
	table := readIcebergFolder(t, lab.TableDir(t, db, "t"))
	compareIceberg(t, table.Snapshot, "ice."+db+".t", trino.Count("iceberg."+db+".t"))
	wantIcebergStatistics(t, table.Snapshot.Statistics[0], stats.Current, 0, "id", "k", "s")
}
