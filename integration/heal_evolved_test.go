//go:build integration

package integration

import (
	"testing"

	"statvet/integration/lab"
	"statvet/stats"
)

func TestHealIcebergWhoseSchemaChangedAfterItsLastWrite(t *testing.T) {
	t.Parallel()
	db, spark := lab.Database(t), lab.Spark41(t).With("spark.sql.cbo.enabled", "true")
	table := "ice." + db + ".t"
	spark.SQL("CREATE TABLE "+table+" USING iceberg AS SELECT id, id AS old, id AS gone FROM range(100)",
		"CALL ice.system.compute_table_stats(table => '"+db+".t')",
		"ALTER TABLE "+table+" DROP COLUMN gone", "ALTER TABLE "+table+" RENAME COLUMN old TO renamed", "ALTER TABLE "+table+" ADD COLUMN added int")
	audit := func() *stats.Scorecard {
		return lab.Card(t, lab.AuditDatabase(t, db, "--spark-conf", "spark.sql.cbo.enabled=true", "--iceberg-catalog", "ice"), db+".t")
	}
	join := "SELECT count(*) FROM " + table + " a JOIN " + table + " b ON a.id = b.renamed"
	before := audit()
	if _, err := spark.Try(join); err == nil || !before.Has(stats.StatsCorrupt) {
		t.Errorf("Spark's error is %v, and the verdict %s", err, verdict(before))
	}
	for _, action := range before.Actions {
		spark.SQL(action.SQL)
	}
	if spark.SQL(join); !healthy(audit()) {
		t.Errorf("not healed: %s", verdict(audit()))
	}
}

func TestIntervalColumnsHaveSparksWidths(t *testing.T) {
	t.Parallel()
	db, spark := lab.Database(t), lab.Spark41(t).With("spark.sql.cbo.enabled", "true")
	spark.SQL("CREATE TABLE "+db+".t USING parquet AS SELECT id, make_ym_interval(1, 2) AS months, make_dt_interval(1) AS micros FROM range(100)",
		"ANALYZE TABLE "+db+".t COMPUTE STATISTICS FOR COLUMNS id")
	card := lab.Card(t, lab.AuditDatabase(t, db, "--spark-conf", "spark.sql.cbo.enabled=true"), db+".t")
	if want := spark.SizeInBytes("SELECT * FROM " + db + ".t"); card.Planner.Bytes.Value != want || !healthy(card) {
		t.Errorf("planner.bytes is %v, and Spark says %d; %s", card.Planner.Bytes, want, verdict(card))
	}
}
