//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"statvet/integration/lab"
)

// joinsCase is one join, which can be put to Spark and to statvet.
type joinsCase struct {
	left, right joinsTable
	kind        string
	// on holds comparisons, columns names such as left.id, and hints such as MERGE(left).
	on, columns, hints []string
	conf               map[string]string
}

const joinsThreshold = "spark.sql.autoBroadcastJoinThreshold"

func joinsPick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// joinsDraw draws a join. Every fourth is between bucketed tables too large to
// broadcast, a pairing that chance alone would seldom reach.
func joinsDraw(random *rand.Rand) joinsCase {
	tables, buckets := joinsTables(), random.IntN(4) == 0
	conditions := []string{"id=id", "id=id", "k=k", "id=id,k=k", "k=k,id=id", "id=k", "k=id"}
	threshold := fmt.Sprint(int64(math.Exp2(9 + 12*random.Float64())))
	if buckets {
		tables = slices.DeleteFunc(tables, func(t joinsTable) bool { return !t.bucketed() })
		threshold = joinsPick(random, "-1", "2000")
	} else {
		conditions = append(conditions, "day=day", "day=day", "day=day,k=k", "name=name", "amount=amount", "ratio=ratio",
			"k=k,amount<amount", "k<=>k", "id<id", "k>=day", "day<>k")
		threshold = joinsPick(random, threshold, threshold, threshold, threshold, "-1", "10m")
	}
	c := joinsCase{
		left: joinsPick(random, tables...), right: joinsPick(random, tables...),
		kind: joinsPick(random, "inner", "inner", "inner", "left", "right", "full", "semi", "anti", "cross"),
		on:   strings.Split(joinsPick(random, conditions...), ","),
		conf: map[string]string{joinsThreshold: threshold, "spark.sql.shuffle.partitions": joinsPick(random, "3", "200")},
	}
	if _, by, _ := strings.Cut(c.left.clauses, "("); buckets && random.IntN(3) > 0 {
		c.on = nil
		by, _, _ = strings.Cut(by, ")")
		for key := range strings.SplitSeq(by, ", ") {
			c.on = append(c.on, key+"="+key)
		}
	}
	if c.kind == "cross" && random.IntN(4) > 0 {
		c.on = nil
	}
	if random.IntN(2) == 0 {
		c.columns = []string{joinsPick(random, "left.*", "left.id", "left.name", "left.amount")}
		if c.kind != "semi" && c.kind != "anti" && random.IntN(3) > 0 {
			c.columns = append(c.columns, joinsPick(random, "right.*", "right.name", "right.day"))
		}
	}
	for _, side := range []string{"left", "right"} {
		if random.IntN(5) == 0 {
			c.hints = append(c.hints, joinsPick(random, "BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL")+"("+side+")")
		}
	}
	for _, setting := range []struct {
		key, value string
		percent    int
	}{
		{"cbo.enabled", "true", 40}, {"cbo.planStats.enabled", "true", 10}, {"join.preferSortMergeJoin", "false", 40},
		{"adaptive.enabled", "false", 30}, {"hive.convertMetastoreParquet", "false", 30},
		{"bucketing.coalesceBucketsInJoin.enabled", "true", 40}, {"requireAllClusterKeysForCoPartition", "false", 30},
		{"sources.bucketing.enabled", "false", 5}, {"constraintPropagation.enabled", "false", 5},
	} {
		if random.IntN(100) < setting.percent {
			c.conf["spark.sql."+setting.key] = setting.value
		}
	}
	return c
}

var joinsOperator = regexp.MustCompile(`[<=>]+`)

func (c joinsCase) query(db string) string {
	aliases := strings.NewReplacer("left", "l", "right", "r")
	query := "SELECT "
	if len(c.hints) > 0 {
		query += "/*+ " + aliases.Replace(strings.Join(c.hints, ", ")) + " */ "
	}
	if query += aliases.Replace(strings.Join(c.columns, ", ")); len(c.columns) == 0 {
		query += "*"
	}
	query += fmt.Sprintf(" FROM %s l %s JOIN %s r", c.left.inSQL(db), c.kind, c.right.inSQL(db))
	for i, comparison := range c.on {
		query += []string{" ON l.", " AND l."}[min(i, 1)] + joinsOperator.ReplaceAllString(comparison, " $0 r.")
	}
	return query
}

func (c joinsCase) args(t *testing.T, db string) []string {
	args := []string{"join", db + "." + c.left.name, db + "." + c.right.name, "--target", lab.Metastore(t), "--format", "json",
		"--type", c.kind, "--on", strings.Join(c.on, ","), "--columns", strings.Join(c.columns, ","), "--iceberg-catalog", "ice"}
	for _, hint := range c.hints {
		args = append(args, "--hint", hint)
	}
	for _, key := range slices.Sorted(maps.Keys(c.conf)) {
		args = append(args, "--spark-conf", key+"="+c.conf[key])
	}
	return args
}

// joinsPlan is a planned join, from either source.
type joinsPlan struct {
	Strategy string
	Build    string `json:"build_side"`
	Shuffles []string
	Bytes    [2]int64
}

// joinsPrediction is what the tests read of `statvet join --format json`.
type joinsPrediction struct {
	joinsPlan
	Fresh, Adaptive joinsPlan
	Left, Right     struct {
		PlannerBytes int64 `json:"planner_bytes"`
	}
	Advice []struct {
		Remedy, Stance string
		SQL            []string
	}
}

func (c joinsCase) predict(t *testing.T, db string) joinsPrediction {
	t.Helper()
	result := lab.Run(t, c.args(t, db)...)
	var output struct{ Joins []joinsPrediction }
	if err := json.Unmarshal([]byte(result.Stdout), &output); err != nil || result.ExitCode != 0 || len(output.Joins) != 1 {
		t.Errorf("%q: exit code %d: %v\n%s", c.args(t, db), result.ExitCode, err, result.Stderr)
		return joinsPrediction{}
	}
	p := output.Joins[0]
	p.Bytes = [2]int64{p.Left.PlannerBytes, p.Right.PlannerBytes}
	return p
}

// joinsAsk has Spark plan the cases in one request or, with run, execute them.
func joinsAsk(spark lab.Spark, db string, cases []joinsCase, run bool) (plans []joinsPlan, err error) {
	var statements []string
	for _, c := range cases {
		statement, err := json.Marshal(map[string]any{"query": c.query(db), "conf": c.conf, "run": run})
		if err != nil {
			return nil, err
		}
		statements = append(statements, string(statement))
	}
	err = spark.Ask("join", statements, &plans)
	return plans, err
}
