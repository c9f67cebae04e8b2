//go:build integration

package integration

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"statvet/integration/lab"
)

var (
	joinsSeed  = flag.Uint64("joins.seed", 1, "the seed of the grid of joins")
	joinsCount = flag.Int("joins.count", 200, "the number of joins in the grid")
	joinsDB    = flag.String("joins.database", "", "take the grid's tables from this database of an earlier run")
)

func TestJoins(t *testing.T) {
	db := *joinsDB
	if db == "" {
		db = joinsWarehouse(t)
	}
	t.Run("grid", func(t *testing.T) { joinsGrid(t, db) })
	t.Run("adaptive", func(t *testing.T) { joinsAdaptive(t, db) })
	if *joinsDB == "" { // it analyzes tables
		t.Run("advice", func(t *testing.T) { joinsAdvice(t, db) })
	}
}

// joinsCompare puts the cases to both Sparks and to statvet, side by side.
func joinsCompare(t *testing.T, db string, cases []joinsCase, run bool, check func(spark string, c joinsCase, got joinsPrediction, want joinsPlan)) {
	names, sparks := []string{"4.1", "3.5"}, []lab.Spark{lab.Spark41(t), lab.Spark35(t)}
	plans, errs := make([][]joinsPlan, len(sparks)), make([]error, len(sparks))
	var asked sync.WaitGroup
	for i, spark := range sparks {
		asked.Go(func() { plans[i], errs[i] = joinsAsk(spark, db, cases, run) })
	}
	predictions := make([]joinsPrediction, len(cases))
	for i, c := range cases {
		predictions[i] = c.predict(t, db)
	}
	asked.Wait()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		for j, c := range cases {
			check(name, c, predictions[j], plans[i][j])
		}
	}
}

// joinsGrid wants the strategy, the build side, the shuffles and both sizes to be Spark's.
func joinsGrid(t *testing.T, db string) {
	random := rand.New(rand.NewPCG(*joinsSeed, 0))
	cases := make([]joinsCase, *joinsCount)
	for i := range cases {
		cases[i] = joinsDraw(random)
	}
	seen := map[string]int{}
	joinsCompare(t, db, cases, false, func(spark string, c joinsCase, got joinsPrediction, want joinsPlan) {
		if !reflect.DeepEqual(got.joinsPlan, want) {
			t.Errorf("%s\n%v\nstatvet:   %v\nSpark %s: %v", c.query(db), c.conf, got.joinsPlan, spark, want)
		}
		if spark == "4.1" {
			seen[want.Strategy]++
			if want.Strategy == "SortMergeJoin" || want.Strategy == "ShuffledHashJoin" {
				seen[fmt.Sprint(len(want.Shuffles), " shuffles")]++
			}
		}
	})
	if t.Log(seen); len(seen) < 8 {
		t.Error("the grid lacks one of the five strategies, or a shuffled join with 0, 1 or 2 shuffles")
	}
}

// joinsOf writes a case from the names of its tables, with settings as KEY=VALUE after "spark.sql.".
func joinsOf(left, kind, right, on string, settings ...string) joinsCase {
	c := joinsCase{kind: kind, on: []string{on}, conf: map[string]string{"spark.sql.shuffle.partitions": "4"}}
	for _, table := range joinsTables() {
		if table.name == left {
			c.left = table
		}
		if table.name == right {
			c.right = table
		}
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.conf["spark.sql."+key] = value
	}
	return c
}

// joinsAdaptive runs joins, and wants each to end as foreseen. In each, only one
// side can be built, since otherwise the shuffle that finishes first decides.
func joinsAdaptive(t *testing.T, db string) {
	const off, measured = "autoBroadcastJoinThreshold=-1", "adaptive.autoBroadcastJoinThreshold="
	merged := joinsOf("large", "inner", "small", "id=id", off, measured+"1m")
	merged.hints = []string{"MERGE(right)"}
	cases := []joinsCase{
		joinsOf("large", "inner", "days_unanalyzed", "id=id", "autoBroadcastJoinThreshold=100k"),
		joinsOf("large", "left", "medium", "id=id", off, measured+"300k"),
		joinsOf("large", "left", "medium", "id=id", off, measured+"260k"),
		joinsOf("large", "semi", "medium", "k=k", off, measured+"55k"), // fits only without its null keys
		joinsOf("large", "full", "small", "id=id", off, measured+"1m"),
		joinsOf("small", "inner", "stale", "id=id", "autoBroadcastJoinThreshold=4500"),
		joinsOf("by_id_8", "semi", "days", "id=day", off, measured+"1m", "shuffle.partitions=8", "adaptive.nonEmptyPartitionRatioForBroadcastJoin=0.5"),
		joinsOf("large", "semi", "medium", "id=id", off, "adaptive.maxShuffledHashJoinLocalMapThreshold=64m"),
		joinsOf("large", "inner", "empty", "id=id", off),
		merged,
	}
	joinsCompare(t, db, cases, true, func(spark string, c joinsCase, got joinsPrediction, want joinsPlan) {
		if got.Adaptive.Strategy != want.Strategy || got.Adaptive.Build != want.Build {
			t.Errorf("%s\n%v\nstatvet:   %v\nSpark %s: %v", c.query(db), c.conf, got.Adaptive, spark, want)
		}
		if spark == "4.1" {
			t.Logf("%s became %q", got.Strategy, want.Strategy)
		}
	})
}

// joinsAdvice takes each piece of advice on its own, the statistics last, and wants
// Spark to end on the plan that the advice aims at.
func joinsAdvice(t *testing.T, db string) {
	spark := lab.Spark41(t)
	for _, test := range []struct {
		c              joinsCase
		remedies, want string
	}{
		{joinsOf("large", "left", "medium", "id=id", "autoBroadcastJoinThreshold=20k"), "aqe hint threshold", "BroadcastHashJoin"},
		{joinsOf("large", "left", "days_unanalyzed", "id=id"), "statistics aqe hint", "BroadcastHashJoin"},
		{joinsOf("large", "left", "stale", "id=id", "autoBroadcastJoinThreshold=100k"), "statistics aqe hint", "SortMergeJoin"},
	} {
		prediction := test.c.predict(t, db)
		var remedies, statements []string
		var variants []joinsCase
		for _, advice := range prediction.Advice {
			if advice.Stance == "avoid" {
				continue
			}
			remedies = append(remedies, advice.Remedy)
			if advice.Remedy == "statistics" {
				statements = advice.SQL
			} else {
				variants = append(variants, test.c.following(advice.SQL))
			}
		}
		if got := strings.Join(remedies, " "); got != test.remedies || prediction.Strategy == test.want {
			t.Errorf("%s: %s with the remedies %q, want %q", test.c.query(db), prediction.Strategy, got, test.remedies)
		}
		ends, err := joinsAsk(spark, db, variants, true)
		if err != nil {
			t.Fatal(err)
		}
		for i, end := range ends {
			if end.Strategy != test.want {
				t.Errorf("%s under %v ends as %s, want %s", variants[i].query(db), variants[i].conf, end.Strategy, test.want)
			}
		}
		spark.SQL(statements...)
		plans, err := joinsAsk(spark, db, []joinsCase{test.c}, false)
		if err != nil {
			t.Fatal(err)
		}
		if plans[0].Bytes = [2]int64{}; !reflect.DeepEqual(plans[0], prediction.Fresh) {
			t.Errorf("%s after %q: Spark plans %v; statvet foresaw %v", test.c.query(db), statements, plans[0], prediction.Fresh)
		}
	}
}

// following returns the case with advised settings, or an advised hint on its right side.
func (c joinsCase) following(advised []string) joinsCase {
	c.conf = maps.Clone(c.conf)
	for _, sql := range advised {
		if setting, isSetting := strings.CutPrefix(sql, "SET "); isSetting {
			key, value, _ := strings.Cut(setting, "=")
			c.conf[key] = value
		} else {
			c.hints = []string{strings.ReplaceAll(strings.Trim(sql, "/*+ "), c.right.name, "right")}
		}
	}
	return c
}
