//go:build integration && matrix

package integration

import (
	"fmt"
	"path/filepath"
	"testing"

	"statvet/integration/lab"
	"statvet/stats"
)

const deltaColumns = `(id bigint, text string, f float, wide decimal(30,7), at timestamp, local timestamp_ntz, day date,
	code char(4), nested struct<n: bigint, s: string>, list array<bigint>, p string)`

// deltaRows has values that statistics must cut or escape.
func deltaRows(first, end int) string {
	return fmt.Sprintf(`SELECT id, CASE WHEN id %% 7 > 0 THEN concat(repeat('é😀x', 40), id) END text,
		CASE WHEN id = 5 THEN float('NaN') ELSE float(id / 3) END f, cast(id * 1234567.891 AS decimal(30,7)) wide,
		timestamp_micros(1700000000000000 + id * 1001) at, cast(timestamp_micros(id * 999 - 5000) AS timestamp_ntz) local,
		date_from_unix_date(int(id)) day, 'ab' code, named_struct('n', nullif(id %% 5, 0), 's', string(id)) nested, array(id) list,
		CASE id %% 4 WHEN 0 THEN 'a b+c' WHEN 1 THEN '50%%/x=y:z' WHEN 2 THEN 'plain' END p FROM range(%d, %d, 1, 1)`, first, end)
}

// deltaChanges creates the table, and updates and deletes a few of its rows.
func deltaChanges(c connectorTable, clauses string) {
	c.Helper()
	c.run("CREATE TABLE $T "+deltaColumns+" USING delta "+clauses,
		"INSERT INTO $T "+deltaRows(0, 1000), "INSERT INTO $T "+deltaRows(1000, 2000),
		"UPDATE $T SET id = id + 10000 WHERE id % 100 = 0", "DELETE FROM $T WHERE id % 50 = 1 OR id = 1999")
}

func deltaClassic(c connectorTable) {
	// Footers have no bounds for timestamps of Spark's default type.
	c.spark = c.spark.With("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
	deltaChanges(c, "PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '3')")
	c.quiet("changed")
	c.run("OPTIMIZE $T")
	c.quiet("compacted")
	deltaWantFiles(c.T, c.dir, "_delta_log/*3.checkpoint.parquet")

	clone := c
	clone.name, clone.dir, clone.byPath = c.name+"2", c.dir+"2", "delta.`"+c.dir+"2`"
	clone.run("CREATE TABLE $T SHALLOW CLONE "+c.name, "DELETE FROM $T WHERE p = 'a b+c'")
	clone.quiet("a clone, whose paths are absolute")
}

func deltaMultipart(c connectorTable) {
	c.spark = c.spark.With("spark.databricks.delta.checkpoint.partSize", "4").
		With("spark.sql.parquet.fieldId.read.enabled", "true").With("spark.sql.parquet.fieldId.write.enabled", "true")
	deltaChanges(c, `PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '3', 'delta.columnMapping.mode' = 'id',
		'delta.checkpoint.writeStatsAsJson' = 'false', 'delta.checkpoint.writeStatsAsStruct' = 'true')`)
	c.run("ALTER TABLE $T RENAME COLUMN p TO q")
	c.quiet("changed")
	deltaWantFiles(c.T, c.dir, "_delta_log/*.checkpoint.0000000002.*.parquet")
}

func deltaVectors(topLevel string) func(connectorTable) {
	return func(c connectorTable) {
		c.spark = c.spark.With("spark.databricks.delta.checkpointV2.topLevelFileFormat", topLevel)
		deltaChanges(c, "TBLPROPERTIES ('delta.checkpointInterval' = '2', 'delta.enableDeletionVectors' = 'true', 'delta.checkpointPolicy' = 'v2')")
		c.quiet("a few rows deleted")
		for _, pattern := range []string{"_delta_log/*.checkpoint.*-*." + topLevel, "_delta_log/_sidecars/*.parquet", "deletion_vector_*.bin"} {
			deltaWantFiles(c.T, c.dir, pattern)
		}
		c.run("DELETE FROM $T WHERE id % 3 = 0")
		c.agree("a third deleted")
		if topLevel == "json" {
			c.heal(c.audit, nil, stats.StatsStale)
		} else {
			c.heal(c.auditPath, nil, stats.StatsStale)
		}
		c.quiet("purged")
	}
}

// deltaRenamed swaps the names of columns in files that have no field ids.
func deltaRenamed(c connectorTable) {
	c.run("CREATE TABLE $T (a bigint, b bigint, c bigint) USING delta")
	c.quiet("empty")
	c.run("INSERT INTO $T SELECT id, nullif(id % 2, 0) - 5, id FROM range(100)",
		"ALTER TABLE $T SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
		"ALTER TABLE $T RENAME COLUMN a TO x", "ALTER TABLE $T RENAME COLUMN b TO a", "ALTER TABLE $T RENAME COLUMN x TO b",
		"ALTER TABLE $T DROP COLUMN c", "ALTER TABLE $T ADD COLUMN c bigint", "INSERT INTO $T VALUES (1, 2, 3)")
	c.quiet("renamed")
	for _, column := range c.audit(nil).Columns {
		if nulls := c.spark.Count(c.name + " WHERE " + column.Name + " IS NULL"); column.Nulls != stats.Some(nulls) {
			c.Errorf("%s has %s nulls; Spark counts %d", column.Name, orNull(column.Nulls), nulls)
		}
	}
}

// deltaOutgrown has the size that the metastore measured when the table was created.
func deltaOutgrown(c connectorTable) {
	db := c.name[:len(c.name)-len(".t")] + "_odd"
	dir := filepath.Join(lab.Warehouse(c), db+" 50%", db+".db")
	c.name, c.dir, c.byPath = db+".t", dir+"/t", "delta.`"+dir+"/t`"
	c.run("CREATE DATABASE "+db+" LOCATION '"+dir+"'", "CREATE TABLE $T USING delta AS SELECT id FROM range(100)")
	c.quiet("created")
	c.run("INSERT INTO $T SELECT id FROM range(100000)")
	c.agree("grown")
	if _, err := c.spark.Try("ANALYZE TABLE " + c.name + " COMPUTE STATISTICS"); err == nil {
		c.Error("Spark now accepts ANALYZE on a Delta table")
	}
	c.heal(c.audit, sparkSettings{"spark.sql.autoBroadcastJoinThreshold=100k"}, stats.UnsafeBroadcast)
	c.quiet("measured again")
}

// deltaConverted keeps what ANALYZE stored while it was a Parquet table.
func deltaConverted(c connectorTable) {
	c.run("CREATE TABLE $T USING parquet AS SELECT id, string(id) s FROM range(1000)", "ANALYZE TABLE $T COMPUTE STATISTICS FOR ALL COLUMNS",
		"CONVERT TO DELTA $T NO STATISTICS")
	c.quiet("converted")
	c.run("INSERT INTO $T SELECT id, string(id) FROM range(10000)")
	if card := c.agree("grown"); !card.Has(stats.StatsStale) || !card.Has(stats.TableStatsMissing) || len(card.Actions) > 0 {
		c.Errorf("grown: %s", verdict(card))
	}
}

func deltaReadsDeltaRS(c connectorTable) {
	warehouse, counts := deltaRSTables(c.T)
	report := lab.Audit(c, warehouse)
	for name := range counts {
		card, from := lab.Card(c, report, name), "delta.`"+filepath.Join(warehouse, name)+"`"
		if want := c.spark.SizeInBytes("SELECT * FROM " + from); card.Planner.Bytes != stats.Some(want) {
			c.Errorf("%s: planner.bytes is %s; sizeInBytes is %d", name, orNull(card.Planner.Bytes), want)
		}
	}
}

func TestDeltaTablesAgreeWithSpark(t *testing.T) {
	for _, service := range []string{"delta3", "delta4"} {
		for _, scenario := range []struct {
			name string
			run  func(connectorTable)
		}{
			{"classic", deltaClassic}, {"multipart", deltaMultipart}, {"v2json", deltaVectors("json")}, {"v2parquet", deltaVectors("parquet")},
			{"renamed", deltaRenamed}, {"outgrown", deltaOutgrown}, {"converted", deltaConverted}, {"deltars", deltaReadsDeltaRS},
		} {
			t.Run(service+"/"+scenario.name, func(t *testing.T) { scenario.run(newConnectorTable(t, service)) })
		}
	}
}
