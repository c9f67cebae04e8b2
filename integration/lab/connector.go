//go:build integration

package lab

import "testing"

// Connector returns the Spark of a service whose own catalog is Delta's or Hudi's:
// delta3, delta4, hudi0 or hudi1. It has no Iceberg catalogs.
func Connector(t testing.TB, service string) Spark {
	t.Helper()
	return Spark{t: t, service: service, url: Setting(t, service, "STATVET_LAB_CONNECTOR")}
}
