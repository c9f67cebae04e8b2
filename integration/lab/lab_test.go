//go:build integration

package lab

import "testing"

func TestEnginesShareTables(t *testing.T) {
	db := Database(t)
	Spark41(t).SQL("CREATE TABLE "+db+".plain USING parquet AS SELECT id FROM range(7)",
		"CREATE TABLE ice."+db+".berg USING iceberg AS SELECT id FROM range(9)")
	if old, trino := Spark35(t).Count(db+".plain"), Trino434(t).Count(db+".plain"); old != 7 || trino != 7 {
		t.Errorf("Hive table: Spark 3.5 counts %d rows and Trino %d, want 7", old, trino)
	}
	if old, trino := Spark35(t).Count("ice."+db+".berg"), Trino434(t).In("iceberg").Count(db+".berg"); old != 9 || trino != 9 {
		t.Errorf("Iceberg table: Spark 3.5 counts %d rows and Trino %d, want 9", old, trino)
	}
}

func TestSettingsLastForOneCall(t *testing.T) {
	const key = "spark.sql.cbo.enabled"
	spark := Spark41(t)
	if got := spark.With(key, "true").SQL("SET " + key)[0][1]; got != "true" {
		t.Errorf("during the call, %s is %s", key, got)
	}
	if got := spark.SQL("SET " + key)[0][1]; got != "false" {
		t.Errorf("after the call, %s is %s", key, got)
	}
}

func TestMeasurements(t *testing.T) {
	for _, spark := range []Spark{Spark41(t), Spark35(t)} {
		if got := spark.SizeInBytes("SELECT * FROM range(100)"); got != 800 {
			t.Errorf("%s: sizeInBytes of 100 longs is %d, want 800", spark.service, got)
		}
		// One page of 1 MiB, and a dense index of 100 words.
		const join = "SELECT /*+ BROADCAST(b) */ * FROM range(1000) a JOIN range(100) b USING (id)"
		if got, want := spark.BroadcastBytes(join), int64(1<<20+100*8); got != want {
			t.Errorf("%s: the broadcast takes %d bytes, want %d", spark.service, got, want)
		}
	}
}
