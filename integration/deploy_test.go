//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"statvet/integration/lab"
)

// deployRun fails the test unless the command succeeds, and returns all that it prints.
func deployRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func deployQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(siteRead(t, "../deploy/grafana/statvet.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("%d panels: %v", len(dashboard.Panels), err)
	}
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets[0].Expr)
	}
	return queries
}

func TestDeployPassesPromtool(t *testing.T) {
	t.Parallel()
	promtool, dir := lab.Tool(t, "prometheus", "promtool"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../deploy/prometheus")); err != nil {
		t.Fatal(err)
	}
	siteWrite(t, filepath.Join(dir, "statvet-token"), siteToken)
	panels := "groups:\n- name: grafana\n  rules:\n"
	for i, query := range deployQueries(t) {
		panels += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, query)
	}
	siteWrite(t, filepath.Join(dir, "panels.yml"), panels)
	for _, line := range []string{"check config prometheus.yml", "test rules rules_test.yml", "check rules panels.yml"} {
		cmd := exec.Command(promtool, strings.Fields(line)...)
		cmd.Dir = dir
		deployRun(t, cmd)
	}
}

func TestDeployNamesOnlyMetricsThatExist(t *testing.T) {
	t.Parallel()
	metrics := startSite(t).get("/metrics")
	lint := exec.Command(lab.Tool(t, "prometheus", "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	deployRun(t, lint)

	uses := strings.Join(deployQueries(t), "\n") + siteRead(t, "../deploy/prometheus/rules.yml")
	for _, use := range regexp.MustCompile(`(statvet_\w+)(\{[^}]*\})?`).FindAllStringSubmatch(uses, -1) {
		series := strings.Join(regexp.MustCompile(`(?m)^`+use[1]+`[ {].*`).FindAllString(metrics, -1), "\n")
		if series == "" {
			t.Errorf("the daemon has no %s", use[1])
		}
		for _, matcher := range regexp.MustCompile(`(\w+)=~?"([^"]*)"`).FindAllStringSubmatch(use[2], -1) {
			for value := range strings.SplitSeq(strings.ReplaceAll(matcher[2], "$source", "prod"), "|") {
				if !strings.Contains(series, fmt.Sprintf("%s=%q", matcher[1], value)) {
					t.Errorf("%s has no series with %s=%q", use[1], matcher[1], value)
				}
			}
		}
	}
}

func TestDeployConfigurationsLoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	siteWrite(t, filepath.Join(dir, "token"), siteToken)
	for _, c := range []struct{ file, variable string }{
		{"systemd/statvet.yaml", "STATVET_TOKEN=" + siteToken},
		{"kubernetes/base/statvet.yaml", "STATVET_STATE=/var/lib/statvet/statvet.db"},
		{"kubernetes/base/statvet.yaml", "STATVET_STATE=postgres://statvet@db/statvet"},
	} {
		text := strings.ReplaceAll(siteRead(t, "../deploy/"+c.file), "/run/secrets/statvet", dir)
		for _, variant := range []string{text, strings.ReplaceAll(text, "# executor:", "executor:")} {
			siteWrite(t, filepath.Join(dir, "statvet.yaml"), variant)
			check := exec.Command(lab.Binary(t), "config", "check", "--offline", "--config", filepath.Join(dir, "statvet.yaml"))
			check.Env = []string{c.variable}
			deployRun(t, check)
		}
	}
}

func TestDeployUnitPassesSystemd(t *testing.T) {
	t.Parallel()
	unit := filepath.Join(t.TempDir(), "statvet.service")
	siteWrite(t, unit, strings.ReplaceAll(siteRead(t, "../deploy/systemd/statvet.service"), "/usr/local/bin/statvet", lab.Binary(t)))
	if complaints := deployRun(t, exec.Command("systemd-analyze", "verify", unit)); strings.Contains(complaints, "statvet.service") {
		t.Error(complaints)
	}
	// The threshold is in tenths: an exposure of 2.0, on a scale to 10.
	deployRun(t, exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=20", unit))
}
