package lakehouse_test

import (
	"context"
	"database/sql"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"statvet/lakehouse"
)

const typeColumn = ", iceberg_type VARCHAR(5)"

// sqliteCatalog writes a catalog named "main", then runs the statements on it.
func sqliteCatalog(t *testing.T, moreColumns string, entries []entry, statements ...string) string {
	path := filepath.Join(t.TempDir(), "my catalog.db")
	db := must(sql.Open("sqlite", path+"?_pragma=synchronous(off)"))
	must(db.Exec(`CREATE TABLE iceberg_tables (catalog_name VARCHAR(255), table_namespace VARCHAR(255), table_name VARCHAR(255),
		metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000)` + moreColumns + ")"))
	for _, e := range entries {
		must(db.Exec(`INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)
			VALUES ('main', ?, ?, nullif(?, ''))`, strings.Join(e.namespace, "."), e.name, e.metadata))
	}
	for _, statement := range statements {
		must(db.Exec(statement))
	}
	check(t, db.Close())
	return path
}

func TestSeveralCatalogNames(t *testing.T) {
	target := "sqlite://" + sqliteCatalog(t, typeColumn, nil, `INSERT INTO iceberg_tables VALUES
		('prod', 'db', 't', '/p', NULL, 'TABLE'), ('test', 'db', 't', '/t', NULL, NULL), ('test', 'db', 'v', '/v', NULL, 'VIEW')`)
	catalog := open(t, target, nil)
	tables, _ := list(t, catalog, func(db, _ string) bool { return db == "db" })
	equal(t, "all", tables, []string{"db.v=/v", "prod.db.t=/p", "test.db.t=/t"})
	equal(t, "qualified lookup", must(catalog.Table(t.Context(), "test.db", "t")).MetadataLocation, "/t")
	equal(t, "view", must(catalog.Table(t.Context(), "db", "v")).View, true)
	_, err := catalog.Table(t.Context(), "db", "t")
	wantError(t, err, nil, "several catalogs")

	tables, _ = list(t, open(t, target+"?catalog=prod", map[string]string{"catalog": "test"}), nil)
	equal(t, "one", tables, []string{"db.t=/p"})
	_, err = lakehouse.OpenCatalog(t.Context(), target+"?catalog=prd", lakehouse.CatalogOptions{})
	wantError(t, err, nil, `"prd"`, `"prod" "test"`)
}

func TestSQLiteIsLeftAsItWas(t *testing.T) {
	for _, mode := range []string{"delete", "wal"} {
		path := sqliteCatalog(t, "", contractEntries()[3:4], "PRAGMA journal_mode="+mode)
		before := must(os.ReadFile(path))
		t.Chdir(filepath.Dir(path))
		for _, target := range []string{"sqlite:///" + path, "sqlite:///my catalog.db", "jdbc:sqlite:" + path, "jdbc:sqlite:my catalog.db"} {
			tables, _ := list(t, open(t, target, nil), nil)
			equal(t, target, tables, []string{"sales.items=/w/items.json"})
		}
		equal(t, "files in "+mode+" mode", len(must(os.ReadDir("."))), 1)
		equal(t, "content", must(os.ReadFile(path)), before)
	}
}

func TestSQLiteShowsLaterCommits(t *testing.T) {
	path := sqliteCatalog(t, "", contractEntries()[3:4], "PRAGMA journal_mode=wal")
	catalog := open(t, "sqlite://"+path, nil)
	writer := must(sql.Open("sqlite", path))
	defer func() { check(t, writer.Close()) }()
	must(writer.Exec("UPDATE iceberg_tables SET metadata_location = '/w/new.json'"))
	equal(t, "metadata", must(catalog.Table(t.Context(), "sales", "items")).MetadataLocation, "/w/new.json")
}

func TestFilesThatAreNoCatalog(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/empty.db", nil, 0o600))
	check(t, os.WriteFile(dir+"/text.db", []byte(strings.Repeat("text", 100)), 0o600))
	tryOpen := func(name string) error {
		_, err := lakehouse.OpenCatalog(t.Context(), "sqlite://"+dir+name, lakehouse.CatalogOptions{})
		return err
	}
	wantError(t, tryOpen("/absent.db"), fs.ErrNotExist, "absent.db")
	wantError(t, tryOpen("/empty.db"), nil, "no such table: iceberg_tables")
	wantError(t, tryOpen("/text.db"), nil, "not a database")
	wantError(t, tryOpen(""), nil, "not a file")
	equal(t, "files", len(must(os.ReadDir(dir))), 2)
}

func TestSilentServersTimeOut(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { check(t, listener.Close()) }()
	for _, scheme := range []string{"http", "postgres", "mysql"} {
		target := scheme + "://u:hunter2@" + listener.Addr().String() + "/db"
		_, err := lakehouse.OpenCatalog(t.Context(), target, lakehouse.CatalogOptions{Timeout: 50 * time.Millisecond})
		wantError(t, err, context.DeadlineExceeded, "no answer within 50ms")
	}
}
