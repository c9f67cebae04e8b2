//go:build integration

package integration

import (
	"strconv"
	"testing"

	"statvet/integration/lab"
	"statvet/stats"
)

// healInTrino heals, and checks that Trino then counts and believes the rows that statvet reports.
func (l labTables) healInTrino(state string) (before stats.Report) {
	l.t.Helper()
	flags := []string{"--engine", "trino", "--iceberg-catalog", "iceberg"}
	before, after := l.heal(state, flags, func(sql string) error {
		_, err := lab.Trino434(l.t).Try(sql)
		return err
	})
	for _, kind := range l.kinds {
		rows := l.card(after, kind).Actual.Rows
		if count := l.inTrino(kind, "SELECT count(*) FROM $T")[0][0]; orNull(rows) != count {
			l.t.Errorf("%s, %s: actual.rows is %s; Trino's count(*) is %s", kind.name, state, orNull(rows), count)
		}
		// The last row of SHOW STATS holds the table's row count, in its fifth column.
		shown := l.inTrino(kind, "SHOW STATS FOR $T")
		text := shown[len(shown)-1][4]
		if believed, err := strconv.ParseFloat(text, 64); rows.Value > 0 && (err != nil || believed != float64(rows.Value)) {
			l.t.Errorf("%s, %s, healed: Trino believes in %s rows; there are %d", kind.name, state, text, rows.Value)
		}
	}
	return before
}

func TestTrinoStatementsHeal(t *testing.T) {
	t.Parallel()
	tables := createTables(t, lab.Spark41(t), kindsNamed(t,
		"plain", "parts", "serde_parts", "empty_serde", "typed_serde", "nested", "order", "cluttered", "trino_plain", "trino_parts",
		"berg", "berg_nested", "berg_names", "berg_deletes", "trino_berg", "trino_berg_deletes"))

	report := tables.healInTrino("as written")
	for _, name := range []string{"trino_plain", "trino_parts", "trino_berg"} { // Trino analyzes as it writes.
		if card := tables.card(report, tables.kind(name)); !healthy(card) {
			t.Errorf("%s, as Trino wrote it: %s", name, verdict(card))
		}
	}

	for _, kind := range tables.kinds {
		tables.grow(kind)
	}
	tables.addFolder(tables.kind("trino_parts"), "p=7")
	report = tables.healInTrino("grown")
	tables.expectStale(report)
	tables.expectFinding(report, "berg", stats.StatsStale)
	tables.expectFinding(report, "trino_parts", stats.PartitionUnregistered)
}

func TestTrinoAcceptsOddPartitionValues(t *testing.T) {
	t.Parallel()
	tables := createTables(t, lab.Spark41(t), kindsNamed(t, "odd_values"))
	tables.healInTrino("as written")
	tables.growOddPartitions(tables.healInTrino)
	tables.addFolder(tables.kind("odd_values"), "p=new%27s")
	tables.expectFinding(tables.healInTrino("with a new folder"), "odd_values", stats.PartitionUnregistered)
}
