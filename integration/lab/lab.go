//go:build integration

// Package lab connects tests to the real engines that integration/lab.sh runs.
// Its functions fail the test when the engine they need is not up.
package lab

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Setting returns a value that a running service exports, such as STATVET_LAB_TRINO.
func Setting(t testing.TB, service, name string) string {
	t.Helper()
	dir := os.Getenv("STATVET_LAB")
	if dir == "" {
		dir = filepath.Join(os.Getenv("HOME"), ".cache", "statvet-lab")
	}
	exports, err := os.ReadFile(filepath.Join(dir, "run", service, "env"))
	if err != nil {
		t.Fatalf("%s: %v", notUp(service), err)
	}
	for line := range strings.Lines(string(exports)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSuffix(value, "\n")
		}
	}
	t.Fatalf("the lab's %s exports no %s", service, name)
	return ""
}

func notUp(service string) string {
	return "the lab's " + service + " does not answer; start it with `integration/lab.sh up`"
}

// Metastore returns the metastore's thrift:// URI.
func Metastore(t testing.TB) string {
	t.Helper()
	return Setting(t, "metastore", "STATVET_LAB_METASTORE")
}

// Warehouse returns the folder that holds the metastore's tables, each in
// DATABASE.db/TABLE, and those of the catalog icepath, in icepath/DATABASE/TABLE.
func Warehouse(t testing.TB) string {
	t.Helper()
	return Setting(t, "metastore", "STATVET_LAB_WAREHOUSE")
}

// TableDir returns the folder of a table that was created without a location.
func TableDir(t testing.TB, database, table string) string {
	t.Helper()
	return filepath.Join(Warehouse(t), database+".db", table)
}

// HiveServer2 returns host:port of Spark 4.1's Thrift server, whose auth mode is NONE.
func HiveServer2(t testing.TB) string {
	t.Helper()
	return Setting(t, "spark41", "STATVET_LAB_HIVESERVER2")
}

// Python returns an interpreter that has pyspark, pyarrow and duckdb.
func Python(t testing.TB) string {
	t.Helper()
	return Setting(t, "metastore", "STATVET_LAB_PYTHON")
}

// RunPython runs a script with that interpreter and returns what it prints.
func RunPython(t testing.TB, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Python(t), append([]string{script}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return string(out)
}

// Database creates a database that no other test uses and returns its name. It
// stays for inspection until the lab is started anew.
func Database(t testing.TB) string {
	t.Helper()
	name := "t_" + strings.ToLower(rand.Text()[:10])
	Spark41(t).SQL("CREATE DATABASE " + name)
	t.Logf("database %s", name)
	return name
}
