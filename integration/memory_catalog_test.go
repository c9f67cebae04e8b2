//go:build integration

package integration

import (
	"fmt"
	"testing"

	"statvet/integration/lab"
)

// The rows of these tables are more than their files hold, or less.
func TestMemoryOfCatalogTablesMatchesSpark(t *testing.T) {
	t.Parallel()
	db, spark := lab.Database(t), lab.Spark41(t)
	const rows = " SELECT id, repeat('n', id % 23) AS name, 'region-' || repeat('r', id % 3 * 9) AS p FROM range(0, 6000, 1, 2)"
	spark.SQL("USE "+db,
		"CREATE TABLE parts USING parquet PARTITIONED BY (p) AS"+rows,
		"CREATE TABLE chars (id BIGINT, name CHAR(30), p VARCHAR(40)) USING parquet", "INSERT INTO chars"+rows,
		"CREATE TABLE evolved USING parquet AS"+rows,
		"ALTER TABLE evolved ADD COLUMNS (note STRING, amount DECIMAL(30, 2))",
		"INSERT INTO evolved SELECT *, repeat('x', 50), id FROM ("+rows+") WHERE id < 1000",
		"CREATE TABLE ice."+db+".deleted USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS"+rows,
		"DELETE FROM ice."+db+".deleted WHERE id % 4 = 1")
	for _, c := range []struct{ catalog, table, columns string }{
		{"spark_catalog", "parts", ""}, {"spark_catalog", "parts", "id,p"}, {"spark_catalog", "chars", ""},
		{"spark_catalog", "evolved", ""}, {"ice", "deleted", ""},
	} {
		flags, selected := []string{lab.Metastore(t), "--table", db + "." + c.table, "--join-key", "id", "--spark-conf", "spark.buffer.pageSize=1m"}, "*"
		if c.columns != "" {
			flags, selected = append(flags, "--columns", c.columns), c.columns
		}
		join := fmt.Sprintf("SELECT /*+ BROADCAST(b) */ b.* FROM range(10000) a JOIN (SELECT %s FROM %s.%s.%s) b ON a.id %%s b.id", selected, c.catalog, db, c.table)
		rowBytes, broadcastBytes := spark.BroadcastBytes(fmt.Sprintf(join, "IS DISTINCT FROM")), spark.BroadcastBytes(fmt.Sprintf(join, "="))
		m := lab.Audit(t, flags...).Tables[0].Memory
		if miss(m.RowBytes, rowBytes) > 0.02 || rowBytes < m.RowBytesLow.Value || rowBytes > m.RowBytesHigh.Value || miss(m.BroadcastBytes, broadcastBytes) > 0.15 {
			t.Errorf("%s %s: Spark measures rows of %d and a broadcast of %d; the estimate is %d (%d to %d) and %d",
				c.table, c.columns, rowBytes, broadcastBytes, m.RowBytes.Value, m.RowBytesLow.Value, m.RowBytesHigh.Value, m.BroadcastBytes.Value)
		}
	}
}
