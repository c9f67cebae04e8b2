//go:build integration && matrix

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"statvet/stats"
)

func hudiRows(first, end int) string {
	return fmt.Sprintf("SELECT id, id v, string(id) s, int(id %% 2) p FROM range(%d, %d, 1, 1)", first, end)
}

func hudiCreate(c connectorTable, clauses, properties string) {
	c.Helper()
	c.run("CREATE TABLE $T (id bigint, v bigint, s string, p int) USING hudi " + clauses +
		" TBLPROPERTIES (primaryKey = 'id', preCombineField = 'v'" + properties + ")")
}

// hudiInterrupt makes the last write look as if its writer had died before the commit.
func hudiInterrupt(c connectorTable, action string) {
	c.Helper()
	old, _ := filepath.Glob(filepath.Join(c.dir, ".hoodie", "[0-9]*."+action))
	current, _ := filepath.Glob(filepath.Join(c.dir, ".hoodie", "timeline", "[0-9]*."+action))
	if err := os.Remove(slices.Max(append(old, current...))); err != nil {
		c.Fatal(err)
	}
}

func hudiCopyOnWrite(c connectorTable) {
	hudiCreate(c, "PARTITIONED BY (p)", "")
	c.quiet("empty")
	c.run("INSERT INTO $T "+hudiRows(0, 1000), "UPDATE $T SET s = 'x' WHERE id % 10 = 0", "DELETE FROM $T WHERE id % 3 = 0")
	c.quiet("changed")
	c.run("SET hoodie.datasource.write.operation = insert_overwrite", "INSERT OVERWRITE $T "+hudiRows(0, 100)+" WHERE id % 2 = 1")
	c.quiet("a partition overwritten")
	c.run("CALL run_clustering(table => '$T')")
	c.quiet("clustered")

	c.heal(c.audit, sparkSettings{withCBO}, stats.TableStatsMissing)
	c.quiet("analyzed")
	c.run("INSERT INTO $T " + hudiRows(1000, 3000))
	c.agree("grown since ANALYZE")
	c.heal(c.audit, nil, stats.StatsStale)
	c.quiet("analyzed again")
}

// hudiArchived has Hudi find its files by listing, as statvet does.
func hudiArchived(c connectorTable) {
	for key, value := range map[string]string{
		"hoodie.metadata.enable": "false", "hoodie.keep.min.commits": "2", "hoodie.keep.max.commits": "3",
		"hoodie.cleaner.commits.retained": "1", "hoodie.commits.archival.batch": "1", "hoodie.parquet.small.file.limit": "0",
	} {
		c.spark = c.spark.With(key, value)
	}
	hudiCreate(c, "", "")
	for i := range 4 {
		c.run("INSERT INTO $T " + hudiRows(100*i, 100*i+100))
	}
	c.run("DELETE FROM $T WHERE id BETWEEN 150 AND 249")
	old, _ := filepath.Glob(filepath.Join(c.dir, ".hoodie/archived/.commits_*"))
	if current, _ := filepath.Glob(filepath.Join(c.dir, ".hoodie/timeline/history/*.parquet")); len(old)+len(current) == 0 {
		c.Error("nothing was archived")
	}
	c.quiet("archived")

	c.run("SET hoodie.clean.automatic = false", "DELETE FROM $T WHERE id < 50")
	hudiInterrupt(c, "commit")
	c.quiet("a write interrupted")
	c.run("DELETE FROM $T WHERE id >= 390")
	c.quiet("rolled back")
}

func hudiMergeOnRead(c connectorTable) {
	hidden := func(state string) {
		c.Helper()
		count := c.spark.Count(c.name)
		for i, card := range c.agreeOnSize(state) {
			if card.Status != stats.Partial || card.Faulted || card.Actual.Rows.Known || card.Actual.RowsLow.Value > count || i == 0 && len(card.Findings) > 0 {
				c.Errorf("%s: %+v, where count(*) is %d: %s", state, card.Actual, count, verdict(card))
			}
		}
	}
	hudiCreate(c, "PARTITIONED BY (p)", ", type = 'mor'")
	c.run("INSERT INTO $T " + hudiRows(0, 1000))
	c.quiet("base files only")
	c.run("UPDATE $T SET s = 'x' WHERE id % 10 = 0", "DELETE FROM $T WHERE id % 6 = 0")
	hidden("changed")

	view := c
	view.name += "_ro"
	card := view.audit(nil)
	if count, size := c.spark.Count(view.name), c.spark.SizeInBytes("SELECT * FROM "+view.name); card.Actual.Rows != stats.Some(count) || card.Planner.Bytes != stats.Some(size) {
		c.Errorf("the read-optimized view: %s rows and %s bytes; Spark says %d and %d", orNull(card.Actual.Rows), orNull(card.Planner.Bytes), count, size)
	}

	c.run("SET hoodie.compact.inline.max.delta.commits = 1", "CALL run_compaction(op => 'schedule', table => '$T')")
	c.run("DELETE FROM $T WHERE id % 6 = 2")
	hidden("a compaction pending")
	c.run("CALL run_compaction(op => 'run', table => '$T')")
	hidden("compacted up to the last delete")
	c.run("SET hoodie.compact.inline.max.delta.commits = 1", "CALL run_compaction(op => 'schedule', table => '$T')",
		"CALL run_compaction(op => 'run', table => '$T')")
	c.quiet("compacted")
}

func TestHudiTablesAgreeWithSpark(t *testing.T) {
	for _, service := range []string{"hudi0", "hudi1"} {
		for _, scenario := range []struct {
			name string
			run  func(connectorTable)
		}{{"cow", hudiCopyOnWrite}, {"archived", hudiArchived}, {"mor", hudiMergeOnRead}} {
			t.Run(service+"/"+scenario.name, func(t *testing.T) { scenario.run(newConnectorTable(t, service)) })
		}
	}
}
