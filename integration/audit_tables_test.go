//go:build integration

package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"statvet/integration/lab"
)

// tableKind is a kind of table, and the way to make one.
type tableKind struct {
	name    string
	iceberg bool
	// byTrino has Trino run the statements, not Spark.
	byTrino bool
	// create holds statements in which $T stands for the table and $DIR for its folder.
	create []string
	// clutter lists files to add below each folder with data. Each is a copy of a data file.
	clutter []string
	// columns lists, as SQL, those that Spark can analyze, where that is not all of them.
	columns     string
	partitioned bool
	// deletes marks an Iceberg table with delete files.
	deletes bool
}

const (
	sparkPeople = "SELECT id, concat('name-', id % 97, repeat('x', CAST(id % 7 AS INT))) AS name, CAST(id % 3 AS INT) AS p FROM range(0, 3000, 1, 1)"
	trinoPeople = "SELECT custkey AS id, name, CAST(custkey % 3 AS INTEGER) AS p FROM tpch.tiny.customer"

	typedColumns = "(b BOOLEAN, s SMALLINT, f FLOAT, d DOUBLE, money DECIMAL(9,2), wide DECIMAL(30,4), day DATE, " +
		"ts TIMESTAMP, code CHAR(5), label VARCHAR(40), raw BINARY, unset STRING)"
	typedRows = "SELECT id % 2 = 0, CAST(id AS SMALLINT), id / 3, id / 7, id / 4, id * 1e12, date_add(DATE '2020-01-01', CAST(id AS INT)), " +
		"timestamp_seconds(id * 86399), 'ab', IF(id % 5 = 0, NULL, concat('label ', id)), CAST(concat('r', id) AS BINARY), NULL FROM range(0, 500, 1, 1)"
	nestedRows = "SELECT id, array(id, id + 1) AS list, map('k', id) AS pairs, named_struct('a', id, 'b', array('x')) AS record, " +
		"concat('n', id) AS name FROM range(0, 500, 1, 1)"
	oddNameRows = "SELECT id AS `select`, id AS MixedCase, 'v' AS `two words`, id AS `a.b`, id AS `back``tick`, id AS `it's`, " +
		"id AS `größe` FROM range(0, 100, 1, 1)"
	oddValueRows = `SELECT /*+ COALESCE(1) */ id, p FROM range(0, 20, 1, 1) LATERAL VIEW explode(array(` +
		`'it\'s', 'say "hi"', 'a/b', 'k=v', '100%', '%41', '12:30', 'c+d', 'two words', 'back\\slash', '${env:HOME}x', NULL)) AS p`
	mergeOnRead = "'write.delete.mode'='merge-on-read'"
)

func tableKinds() []tableKind {
	hidden := []string{".hidden.parquet", "_skipped.parquet", "_temporary/0/part-0.parquet", ".hive-staging_1/part-0.parquet"}
	clutter := append([]string{"upload.parquet._COPYING_", "no_extension"}, hidden...)
	return slices.Concat([]tableKind{
		{name: "plain", create: []string{"CREATE TABLE $T USING parquet AS " + sparkPeople}},
		{name: "parts", partitioned: true, create: []string{"CREATE TABLE $T USING parquet PARTITIONED BY (p) AS " + sparkPeople}},
		{name: "serde", create: []string{"CREATE TABLE $T STORED AS PARQUET AS " + sparkPeople}},
		{name: "serde_parts", partitioned: true, create: []string{"CREATE TABLE $T STORED AS PARQUET PARTITIONED BY (p) AS " + sparkPeople}},
		{name: "bucketed", create: []string{"CREATE TABLE $T USING parquet CLUSTERED BY (id) INTO 4 BUCKETS AS " + sparkPeople}},
		{name: "empty", create: []string{"CREATE TABLE $T (id BIGINT, name STRING) USING parquet"}},
		{name: "empty_serde", create: []string{"CREATE TABLE $T (id BIGINT, name STRING) STORED AS PARQUET"}},
		{name: "empty_parts", partitioned: true, create: []string{"CREATE TABLE $T (id BIGINT, p INT) USING parquet PARTITIONED BY (p)"}},
		{name: "typed", create: []string{"CREATE TABLE $T " + typedColumns + " USING parquet", "INSERT INTO $T " + typedRows}},
		{name: "typed_serde", create: []string{"CREATE TABLE $T " + typedColumns + " STORED AS PARQUET", "INSERT INTO $T " + typedRows}},
		{name: "nested", columns: "id, name", create: []string{"CREATE TABLE $T USING parquet AS " + nestedRows}},
		{name: "order", create: []string{"CREATE TABLE $T USING parquet AS " + oddNameRows}},
		{name: "odd_values", partitioned: true, create: []string{
			"SET spark.sql.variable.substitute=false", "CREATE TABLE $T STORED AS PARQUET PARTITIONED BY (p) AS " + oddValueRows}},
		{name: "moved_part", partitioned: true, create: []string{
			"CREATE TABLE $T (id BIGINT, p INT) USING parquet PARTITIONED BY (p)",
			"ALTER TABLE $T ADD PARTITION (p=1) PARTITION (p=2) LOCATION '$DIR-elsewhere'",
			"INSERT INTO $T SELECT id, 1 + id % 2 FROM range(0, 100, 1, 1)"}},
		{name: "cluttered", clutter: append([]string{"deeper/part-0.parquet"}, clutter...),
			create: []string{"CREATE TABLE $T USING parquet AS " + sparkPeople}},
		{name: "cluttered_parts", partitioned: true, clutter: append([]string{"deeper/part-0.parquet"}, clutter...),
			create: []string{"CREATE TABLE $T USING parquet PARTITIONED BY (p) AS " + sparkPeople}},
		{name: "cluttered_serde", clutter: hidden, create: []string{"CREATE TABLE $T STORED AS PARQUET AS " + sparkPeople}},
		{name: "trino_plain", byTrino: true, create: []string{"CREATE TABLE $T AS " + trinoPeople}},
		{name: "trino_parts", byTrino: true, partitioned: true, create: []string{"CREATE TABLE $T WITH (partitioned_by = ARRAY['p']) AS " + trinoPeople}},
		{name: "trino_bucketed", byTrino: true, create: []string{"CREATE TABLE $T WITH (bucketed_by = ARRAY['id'], bucket_count = 2) AS " + trinoPeople}},
	}, icebergKinds())
}

func icebergKinds() []tableKind {
	kinds := []tableKind{
		{name: "berg", create: []string{"CREATE TABLE $T USING iceberg AS " + sparkPeople}},
		{name: "berg_parts", partitioned: true, create: []string{"CREATE TABLE $T USING iceberg PARTITIONED BY (p) AS " + sparkPeople}},
		{name: "berg_empty", create: []string{"CREATE TABLE $T (id BIGINT, name STRING) USING iceberg"}},
		{name: "berg_typed", create: []string{"CREATE TABLE $T " + typedColumns + " USING iceberg", "INSERT INTO $T " + typedRows}},
		{name: "berg_nested", create: []string{"CREATE TABLE $T USING iceberg AS " + nestedRows}},
		// Iceberg's procedure fails on a column with a dot or a backtick in its name.
		{name: "berg_names", columns: `'select', 'MixedCase', 'two words', 'it\'s', 'größe'`, create: []string{"CREATE TABLE $T USING iceberg AS " + oddNameRows}},
		{name: "berg_deletes", deletes: true, create: []string{
			"CREATE TABLE $T USING iceberg TBLPROPERTIES (" + mergeOnRead + ") AS " + sparkPeople,
			"DELETE FROM $T WHERE id % 4 = 0", "DELETE FROM $T WHERE id % 6 = 0"}},
		{name: "berg_vectors", deletes: true, partitioned: true, create: []string{
			"CREATE TABLE $T USING iceberg PARTITIONED BY (p) TBLPROPERTIES ('format-version'='3', " + mergeOnRead + ") AS " + sparkPeople,
			"DELETE FROM $T WHERE id % 5 = 0"}},
		{name: "trino_berg", byTrino: true, create: []string{"CREATE TABLE $T AS " + trinoPeople}},
		{name: "trino_berg_deletes", deletes: true, byTrino: true, partitioned: true, create: []string{
			"CREATE TABLE $T WITH (partitioning = ARRAY['p']) AS " + trinoPeople, "DELETE FROM $T WHERE id % 4 = 0"}},
	}
	for i := range kinds {
		kinds[i].iceberg = true
	}
	return kinds
}

// kindsNamed picks from tableKinds.
func kindsNamed(t *testing.T, names ...string) []tableKind {
	t.Helper()
	kinds := slices.DeleteFunc(tableKinds(), func(kind tableKind) bool { return !slices.Contains(names, kind.name) })
	if len(kinds) != len(names) {
		t.Fatalf("only %d of %q are kinds of table", len(kinds), names)
	}
	return kinds
}

// labTables is a database with one table of each of some kinds.
type labTables struct {
	t     *testing.T
	db    string
	spark lab.Spark
	kinds []tableKind
}

func createTables(t *testing.T, spark lab.Spark, kinds []tableKind) labTables {
	t.Helper()
	tables := labTables{t: t, db: lab.Database(t), spark: spark, kinds: kinds}
	for _, kind := range kinds {
		if kind.byTrino {
			tables.inTrino(kind, kind.create...)
		} else {
			tables.inSpark(kind, kind.create...)
		}
		for _, file := range tables.dataFiles(kind) {
			for _, name := range kind.clutter {
				copyDataFile(t, file, filepath.Join(filepath.Dir(file), name))
			}
		}
	}
	return tables
}

// kind returns the kind of the table with the name.
func (l labTables) kind(name string) tableKind {
	return l.kinds[slices.IndexFunc(l.kinds, func(kind tableKind) bool { return kind.name == name })]
}

func (l labTables) sparkName(kind tableKind) string {
	if kind.iceberg {
		return "ice." + l.db + ".`" + kind.name + "`"
	}
	return l.db + ".`" + kind.name + "`"
}

func (l labTables) inSpark(kind tableKind, statements ...string) [][]string {
	l.t.Helper()
	return l.spark.SQL(l.fill(kind, l.sparkName(kind), statements)...)
}

func (l labTables) inTrino(kind tableKind, statements ...string) [][]string {
	l.t.Helper()
	trino := lab.Trino434(l.t)
	if kind.iceberg {
		trino = trino.In("iceberg")
	}
	return trino.SQL(l.fill(kind, l.db+`."`+kind.name+`"`, statements)...)
}

func (l labTables) fill(kind tableKind, table string, statements []string) []string {
	replacer := strings.NewReplacer("$T", table, "$DIR", lab.TableDir(l.t, l.db, kind.name))
	filled := make([]string, len(statements))
	for i, statement := range statements {
		filled[i] = replacer.Replace(statement)
	}
	return filled
}

// dataFiles returns one data file that an engine wrote from each folder of a Hive table.
func (l labTables) dataFiles(kind tableKind) []string {
	l.t.Helper()
	if kind.iceberg {
		return nil
	}
	var files []string
	err := filepath.WalkDir(lab.TableDir(l.t, l.db, kind.name), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Spark names its files part-00000-…, and Trino starts them with a date or a bucket number.
		name := entry.Name()
		if entry.Type().IsRegular() && (strings.HasPrefix(name, "part-00") || name[0] >= '0' && name[0] <= '9') &&
			!slices.ContainsFunc(files, func(file string) bool { return filepath.Dir(file) == filepath.Dir(path) }) {
			files = append(files, path)
		}
		return nil
	})
	if err != nil {
		l.t.Fatal(err)
	}
	return files
}

// grow adds data without new statistics: behind the catalog's back to a Hive
// table, and by a plain append to an Iceberg table.
func (l labTables) grow(kind tableKind) {
	l.t.Helper()
	if kind.iceberg {
		l.inSpark(kind, "INSERT INTO $T SELECT * FROM $T")
	}
	for _, file := range l.dataFiles(kind) {
		// The name keeps its bucket number where both Spark and Trino look for it.
		copyDataFile(l.t, file, file+".copy")
	}
}

func copyDataFile(t *testing.T, from, to string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Link(from, to); err != nil {
		t.Fatal(err)
	}
}

// sparkSettings are settings that Spark and statvet are both given, each as KEY=VALUE.
type sparkSettings []string

const (
	withCBO        = "spark.sql.cbo.enabled=true"
	withHiveReader = "spark.sql.hive.convertMetastoreParquet=false"
)

func (s sparkSettings) apply(spark lab.Spark) lab.Spark {
	for _, setting := range s {
		key, value, _ := strings.Cut(setting, "=")
		spark = spark.With(key, value)
	}
	return spark
}

func (s sparkSettings) flags() []string {
	flags := []string{"--iceberg-catalog", "ice"}
	for _, setting := range s {
		flags = append(flags, "--spark-conf", setting)
	}
	return flags
}
