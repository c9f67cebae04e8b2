//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"statvet/integration/lab"
)

// joinsRows selects rows with the columns that all tables of the grid share. A
// fifth of k is null, and so is one of the values of day.
func joinsRows(rows int) string {
	return fmt.Sprintf(`SELECT /*+ COALESCE(1) */ id, CAST(IF(id %% 5 = 0, NULL, id %% 1000) AS INT) k, concat('name-', id * 7919 %% 100003) name,
		CAST(id %% 977 AS DECIMAL(10, 2)) amount, id / 3 ratio, CAST(nullif(id %% 3, 0) AS INT) day FROM range(%d)`, rows)
}

// joinsTable is a table of the grid.
type joinsTable struct {
	name string
	rows int
	// clauses stand between the name and AS SELECT, and analyze after COMPUTE STATISTICS.
	clauses, analyze string
}

func (t joinsTable) iceberg() bool  { return strings.Contains(t.clauses, "iceberg") }
func (t joinsTable) bucketed() bool { return strings.Contains(t.clauses, "BUCKETS") }

func (t joinsTable) inSQL(db string) string {
	if t.iceberg() {
		return "ice." + db + "." + t.name
	}
	return db + "." + t.name
}

func joinsTables() []joinsTable {
	const parquet, columns, rowsOnly = "USING parquet", "FOR ALL COLUMNS", " "
	bucketed := func(by string, count int) string {
		return fmt.Sprintf("%s CLUSTERED BY (%s) INTO %d BUCKETS", parquet, by, count)
	}
	return []joinsTable{
		{"small", 150, parquet, columns},
		{"medium", 4_000, parquet, rowsOnly},
		{"large", 60_000, parquet, columns},
		{"unanalyzed", 9_000, parquet, ""},
		{"stale", 100, parquet, columns},
		{"empty", 0, parquet, rowsOnly},
		{"padded", 700, parquet, columns},
		{"days", 6_000, parquet + " PARTITIONED BY (day)", columns},
		{"days_unanalyzed", 900, parquet + " PARTITIONED BY (day)", ""},
		{"serde_days", 2_000, "STORED AS PARQUET PARTITIONED BY (day)", ""},
		{"serde_analyzed", 800, "STORED AS PARQUET PARTITIONED BY (day)", columns},
		{"by_id_4", 3_000, bucketed("id", 4), ""},
		{"by_id_8", 12_000, bucketed("id", 8), rowsOnly},
		{"by_id_6", 500, bucketed("id", 6), ""},
		{"by_k_4", 2_500, bucketed("k", 4), ""},
		{"by_id_k_4", 5_000, bucketed("id, k", 4), ""},
		{"by_k_id_8", 1_500, bucketed("k, id", 8), ""},
		{"serde_by_id_4", 1_000, "STORED AS PARQUET CLUSTERED BY (id) INTO 4 BUCKETS", ""},
		{"ice_plain", 1_200, "USING iceberg", ""},
		{"ice_changed", 2_000, "USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')", ""},
		{"ice_days", 20_000, "USING iceberg PARTITIONED BY (day)", ""},
		{"ice_hashed", 300, "USING iceberg PARTITIONED BY (bucket(2, k))", ""},
	}
}

// joinsWarehouse has Spark write the tables into a new database, and returns its name.
func joinsWarehouse(t *testing.T) string {
	t.Helper()
	db := lab.Database(t)
	var statements []string
	for _, table := range joinsTables() {
		name := table.inSQL(db)
		if table.name == "padded" {
			statements = append(statements,
				"CREATE TABLE "+name+" (id BIGINT, k INT, name CHAR(12), amount DECIMAL(12, 2), ratio DOUBLE, day INT) USING parquet",
				"INSERT INTO "+name+" "+joinsRows(table.rows))
		} else {
			statements = append(statements, fmt.Sprintf("CREATE TABLE %s %s AS %s", name, table.clauses, joinsRows(table.rows)))
		}
		if table.analyze != "" {
			statements = append(statements, "ANALYZE TABLE "+name+" COMPUTE STATISTICS "+table.analyze)
		}
	}
	lab.Spark41(t).SQL(append(statements,
		"ANALYZE TABLE "+db+".serde_analyzed PARTITION (day) COMPUTE STATISTICS",
		"DELETE FROM ice."+db+".ice_changed WHERE id % 2 = 0",
		"INSERT INTO ice."+db+".ice_changed "+joinsRows(1_000)+" WHERE id % 5 = 0", // a file in which k is always null
		"CALL ice.system.compute_table_stats('"+db+".ice_days')")...)

	// Another writer adds files, and tells the catalog nothing.
	files, err := filepath.Glob(filepath.Join(lab.TableDir(t, db, "large"), "*.parquet"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no files to copy: %v", err)
	}
	for _, file := range files {
		if err := os.Link(file, filepath.Join(lab.TableDir(t, db, "stale"), filepath.Base(file))); err != nil {
			t.Fatal(err)
		}
	}
	return db
}
