package plan_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"statvet/internal/joins"
	"statvet/internal/plan"
)

// recorded is a plan as Spark printed it in each mode, with the join nodes that its own objects held.
type recorded struct {
	Name  string
	Joins []joins.Strategy
	Text  map[string]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func recordings(version string) (all []recorded) {
	file := must(os.Open("testdata/" + version + ".json.gz"))
	defer file.Close()
	must(0, json.NewDecoder(must(gzip.NewReader(file))).Decode(&all))
	return all
}

func recording(name, mode string) string {
	all := recordings("spark41")
	return all[slices.IndexFunc(all, func(r recorded) bool { return r.Name == name })].Text[mode]
}

// gist describes every join of every plan in a text.
func gist(text string) (lines []string, err error) {
	plans, err := plan.Read(strings.NewReader(text))
	for _, p := range plans {
		found, _ := p.Joins()
		for _, j := range found {
			lines = append(lines, fmt.Sprint(j.Strategy, " ", j.Type, " ", j.Build, " ", j.On(), " ", j.Left.Bytes, j.Right.Bytes, p.Tables()))
		}
	}
	return lines, err
}

func TestEveryModeHasSparksJoins(t *testing.T) {
	for _, version := range []string{"spark35", "spark41"} {
		for _, r := range recordings(version) {
			for mode, text := range r.Text {
				plans := must(plan.Parse(text))
				found, _ := plans[0].Joins()
				var got []joins.Strategy
				for _, j := range found {
					if got = append(got, j.Strategy); !j.Whole() {
						t.Errorf("%s, %s, %s: the join on %s lacks a side", version, r.Name, mode, j.On())
					}
				}
				if slices.Sort(got); len(plans) != 1 || !slices.Equal(got, slices.Sorted(slices.Values(r.Joins))) {
					t.Errorf("%s, %s, %s: got %v, Spark has %v", version, r.Name, mode, got, r.Joins)
				}
			}
		}
	}
}

func TestSidesNameTheirTablesKeysAndSizes(t *testing.T) {
	found, _ := must(plan.Parse(recording("broadcast planned", "cost")))[0].Joins()
	j := found[0]
	if j.Build != joins.Right || j.Left.Table().Table != "shop.orders" || j.Right.Table().Table != "shop.customers" ||
		j.Left.Keys[0].Column != "customer_id" || j.Right.Broadcast == nil || !j.Right.Bytes.Known || j.Right.Bytes.Value >= j.Left.Bytes.Value {
		t.Errorf("got %+v", j)
	}
	found, _ = must(plan.Parse(recording("adaptive ran", "formatted")))[0].Joins()
	if j := found[0]; j.Strategy != joins.BroadcastHash || j.Initial == nil || j.Initial.Strategy != joins.SortMerge {
		t.Errorf("got %+v", j)
	}
}

func eachLine(text string, format func(i int, line string) string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = format(i, line)
	}
	return strings.Join(lines, "\n")
}

func TestAPastedPlanReadsAsACleanOne(t *testing.T) {
	const border = "+----------+\n"
	pastes := map[string]func(string) string{
		"Windows line ends": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"a title and a prompt": func(s string) string {
			return "Slow query\n\nspark-sql (default)> EXPLAIN ...;\n" + s + "Time taken: 0.2 seconds, Fetched 1 row(s)\n"
		},
		"an indent":       func(s string) string { return eachLine(s, func(_ int, l string) string { return "    " + l + "  " }) },
		"no-break spaces": func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
		"beeline":         func(s string) string { return border + "|   plan   |\n" + border + "| " + s + " |\n" + border },
		"a logger": func(s string) string {
			return eachLine(s, func(i int, l string) string { return fmt.Sprintf("12:00:%02d INFO %s", i%60, l) })
		},
		"a Python row": func(s string) string { return "[Row(plan=" + fmt.Sprintf("%q", s) + ")]" },
		"a notebook file": func(s string) string {
			return `"text": [` + "\n" + eachLine(s, func(_ int, l string) string { return "  " + string(must(json.Marshal(l+"\n"))) + "," }) + "\n]"
		},
		"PowerShell's UTF-16": func(s string) string {
			var encoded []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				encoded = append(encoded, byte(unit), byte(unit>>8))
			}
			return string(encoded)
		},
	}
	for _, name := range []string{"subquery planned", "adaptive ran"} {
		for _, mode := range []string{"simple", "extended", "cost", "formatted"} {
			text := recording(name, mode)
			want := must(gist(text))
			for carrier, paste := range pastes {
				if got, err := gist(paste(text)); err != nil || !slices.Equal(got, want) {
					t.Errorf("%s, %s, with %s: %v\n got %q\nwant %q", name, mode, carrier, err, got, want)
				}
			}
		}
	}
}

func TestATextWithoutAPlanNamesTheCause(t *testing.T) {
	logical, _, _ := strings.Cut(recording("merge planned", "extended"), "== Physical Plan ==")
	for text, want := range map[string]string{
		" \n": "empty", "SELECT 1": "EXPLAIN COST", logical: "only a logical plan", "|== Physical Plan ...|": "truncate=False",
		"Error occurred during query planning: \nno such table": "could not plan",
	} {
		if _, err := plan.Parse(text); !errors.Is(err, plan.ErrNoPlan) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestAPlanWithTooManyJoinsIsRefused(t *testing.T) {
	text := "== Physical Plan ==\nUnion\n" + strings.Repeat(":- CartesianProduct\n", 1001)
	if _, err := plan.Parse(text); err == nil || !strings.Contains(err.Error(), "1001 joins, and the limit is 1000") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, r := range recordings("spark41") {
		f.Add(r.Text["cost"])
		f.Add(r.Text["formatted"])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := gist(text); err != nil && !errors.Is(err, plan.ErrNoPlan) {
			t.Errorf("got %v", err)
		}
	})
}
