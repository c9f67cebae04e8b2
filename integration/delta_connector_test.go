//go:build integration && matrix

package integration

import (
	"strings"
	"testing"

	"statvet/integration/lab"
	"statvet/stats"
)

// connectorTable is a Delta or Hudi table in the metastore, with the Spark that
// writes and judges it. Its tests run one at a time, and so do their Sparks.
type connectorTable struct {
	*testing.T
	spark     lab.Spark
	name, dir string
	// byPath names the table in a query that bypasses the metastore.
	byPath string
}

// hudiView reads a Hudi table by its path, for which SQL has no other form.
const hudiView = "global_temp.by_path"

func newConnectorTable(t *testing.T, service string) connectorTable {
	t.Helper()
	db := lab.Database(t)
	c := connectorTable{T: t, spark: lab.Connector(t, service), name: db + ".t", dir: lab.TableDir(t, db, "t")}
	c.byPath = "delta.`" + c.dir + "`"
	if strings.HasPrefix(service, "hudi") {
		c.byPath = hudiView
	}
	return c
}

// run runs statements in which $T is the table's name.
func (c connectorTable) run(statements ...string) {
	c.Helper()
	for i := range statements {
		statements[i] = strings.ReplaceAll(statements[i], "$T", c.name)
	}
	c.spark.SQL(statements...)
}

func (c connectorTable) audit(settings sparkSettings) *stats.Scorecard {
	c.Helper()
	return lab.Card(c, lab.Audit(c, append([]string{lab.Metastore(c), "--table", c.name}, settings.flags()...)...), c.name)
}

func (c connectorTable) auditPath(settings sparkSettings) *stats.Scorecard {
	c.Helper()
	return lab.Card(c, lab.Audit(c, append([]string{c.dir}, settings.flags()...)...), c.name)
}

// agreeOnSize compares planner.bytes with sizeInBytes, through the metastore and by
// path, with the cost-based optimizer off and on. It returns the four scorecards.
func (c connectorTable) agreeOnSize(state string) (cards []*stats.Scorecard) {
	c.Helper()
	if c.byPath == hudiView {
		c.run("CREATE OR REPLACE GLOBAL TEMPORARY VIEW by_path USING hudi OPTIONS (path '" + c.dir + "')")
	}
	for _, settings := range []sparkSettings{{}, {withCBO}} {
		for _, side := range []struct {
			card *stats.Scorecard
			from string
		}{{c.audit(settings), c.name}, {c.auditPath(settings), c.byPath}} {
			if want := settings.apply(c.spark).SizeInBytes("SELECT * FROM " + side.from); side.card.Planner.Bytes != stats.Some(want) {
				c.Errorf("%s, %s, %v: planner.bytes is %s (%s); sizeInBytes is %d; %s",
					state, side.from, settings, orNull(side.card.Planner.Bytes), side.card.Planner.Basis, want, side.card.Reason)
			}
			cards = append(cards, side.card)
		}
	}
	return cards
}

// agree also compares actual.rows with count(*). It returns the scorecard from the metastore.
func (c connectorTable) agree(state string) *stats.Scorecard {
	c.Helper()
	// With a filter, Delta counts the rows and not the figures in its log.
	count, cards := c.spark.Count(c.name+" WHERE rand() < 2"), c.agreeOnSize(state)
	for _, card := range cards {
		if card.Status != stats.Audited || card.Actual.Rows != stats.Some(count) {
			c.Errorf("%s: actual.rows is %s; count(*) is %d; %s %s", state, orNull(card.Actual.Rows), count, card.Status, card.Reason)
		}
	}
	return cards[0]
}

func (c connectorTable) quiet(state string) {
	c.Helper()
	for _, card := range []*stats.Scorecard{c.agree(state), c.auditPath(nil)} {
		if !healthy(card) {
			c.Errorf("%s: %s", state, verdict(card))
		}
	}
}

// heal expects a finding, runs the actions, and expects the next audit to be healthy.
func (c connectorTable) heal(audit func(sparkSettings) *stats.Scorecard, settings sparkSettings, code stats.Code) {
	c.Helper()
	card := audit(settings)
	if !card.Has(code) || len(card.Actions) == 0 {
		c.Fatalf("want %s and an action: %s", code, verdict(card))
	}
	for _, action := range card.Actions {
		c.spark.SQL(action.SQL)
	}
	if after := audit(settings); !healthy(after) {
		c.Errorf("after %+v: %s", card.Actions, verdict(after))
	}
}
