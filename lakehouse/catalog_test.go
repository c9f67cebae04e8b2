package lakehouse_test

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"statvet/lakehouse"
	"statvet/stats"
)

// entry is a table in a catalog under test.
type entry struct {
	namespace      []string
	name, metadata string
}

func contractEntries() []entry {
	return []entry{
		{[]string{"a b+c"}, "x/y%z?é'", "/w/odd.json"},
		{[]string{"dotted.name"}, "t", "/w/dotted.json"},
		{[]string{"sales"}, "broken", ""},
		{[]string{"sales"}, "items", "/w/items.json"},
		{[]string{"sales"}, "orders", "/w/orders.json"},
		{[]string{"sales", "eu", "north"}, "orders", "/w/north.json"},
	}
}

func open(t *testing.T, target string, properties map[string]string) *lakehouse.Catalog {
	t.Helper()
	catalog, err := lakehouse.OpenCatalog(t.Context(), target, lakehouse.CatalogOptions{Properties: properties})
	check(t, err)
	t.Cleanup(func() { check(t, catalog.Close()) })
	return catalog
}

// list returns "name=metadata" for each table, sorted, and the errors.
func list(t *testing.T, catalog *lakehouse.Catalog, match func(db, name string) bool) (tables []string, errs []error) {
	for table, err := range catalog.Tables(t.Context(), match) {
		if table != nil {
			tables = append(tables, table.FullName()+"="+table.MetadataLocation)
		}
		if err != nil {
			errs = append(errs, err)
		}
	}
	slices.Sort(tables)
	return tables, errs
}

func TestCatalogContract(t *testing.T) {
	for name, start := range map[string]func(*testing.T, []entry) string{
		"REST":      func(t *testing.T, e []entry) string { return (&restServer{entries: e}).start(t) },
		"SQLite V0": func(t *testing.T, e []entry) string { return "sqlite://" + sqliteCatalog(t, "", e) },
		"SQLite V1": func(t *testing.T, e []entry) string { return "sqlite://" + sqliteCatalog(t, typeColumn, e) },
	} {
		t.Run(name, func(t *testing.T) { catalogContract(t, open(t, start(t, contractEntries()), nil)) })
	}
}

func catalogContract(t *testing.T, catalog *lakehouse.Catalog) {
	var want []string
	for _, e := range contractEntries() {
		db := strings.Join(e.namespace, ".")
		want = append(want, db+"."+e.name+"="+e.metadata)
		if e.metadata != "" {
			table := &stats.Table{Database: db, Name: e.name, Format: stats.FormatIceberg, MetadataLocation: e.metadata}
			equal(t, "lookup", must(catalog.Table(t.Context(), db, e.name)), table)
		}
	}
	slices.Sort(want)
	tables, errs := list(t, catalog, nil)
	equal(t, "all tables", tables, want)
	equal(t, "errors", len(errs), 1)
	wantError(t, errs[0], nil, "sales.broken", "no metadata file")

	tables, errs = list(t, catalog, func(db, name string) bool { return db == "sales" && name == "orders" })
	equal(t, "matching tables, and errors", []any{tables, len(errs)}, []any{[]string{"sales.orders=/w/orders.json"}, 0})

	_, err := catalog.Table(t.Context(), "sales", "absent")
	wantError(t, err, fs.ErrNotExist, "sales.absent")
	for range catalog.Tables(t.Context(), nil) {
		break // going on after this would panic
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	errs = nil
	for _, err := range catalog.Tables(ctx, nil) {
		errs = append(errs, err)
	}
	equal(t, "errors after cancelling", len(errs), 1)
	wantError(t, errs[0], context.Canceled)
}

func TestBadTargets(t *testing.T) {
	for target, cause := range map[string]string{
		"ftp://u:hunter2@127.0.0.1:1":                    "must start with",
		"postgres://u:hunter2/x@127.0.0.1:1/db":          "not a valid URL",
		"mysql://u:hunter2#x@127.0.0.1:1/db":             "not a valid URL",
		"http://127.0.0.1:1?token=hunter2%zz":            "not a valid URL",
		"http://127.0.0.1:1?tokn=hunter2":                `unknown parameter "tokn"`,
		"postgres://u:hunter2@127.0.0.1:1/db?sslmode=no": "sslmode",
		"mysql://u:hunter2@127.0.0.1:1/db?tls=none":      "invalid MySQL address",
		"sqlite://": "names no file",
	} {
		_, err := lakehouse.OpenCatalog(t.Context(), target, lakehouse.CatalogOptions{})
		if wantError(t, err, nil, cause); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the secret shows in %q", err)
		}
	}
}

func TestIsCatalog(t *testing.T) {
	for target, want := range map[string]bool{
		"HTTPS://c": true, "jdbc:sqlite:c.db": true, "postgresql+psycopg2://db/c": true, "mysql://db/c": true,
		"thrift://m:9083": false, "/data/http://x": false, "sqlite": false, "s3://b": false,
	} {
		equal(t, target, lakehouse.IsCatalog(target), want)
	}
}
