//go:build integration

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"statvet/stats"
)

// binaryDir is where this test process keeps its build of statvet.
func binaryDir() string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("statvet-integration-%d", os.Getpid()))
}

var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binaryDir()+"/", "statvet/cmd/statvet")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building statvet: %w\n%s", err, out)
	}
	return nil
})

// Main runs a package's tests and removes the binary that they built.
func Main(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(binaryDir())
}

// Binary returns the path of statvet: STATVET_BINARY, or else one built on first use.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("STATVET_BINARY"); path != "" {
		return path
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binaryDir(), "statvet")
}

// Result is the outcome of one run of statvet.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs statvet, whatever its exit code.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// Audit runs `statvet audit --format json` with more arguments. Tables that could
// not be audited show in the report and do not fail the test.
func Audit(t testing.TB, args ...string) stats.Report {
	t.Helper()
	result := Run(t, append([]string{"audit", "--format", "json"}, args...)...)
	var report stats.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("statvet audit %q: exit code %d: %v\n%s", args, result.ExitCode, err, result.Stderr)
	}
	return report
}

// AuditDatabase audits one database of the lab's metastore.
func AuditDatabase(t testing.TB, database string, args ...string) stats.Report {
	t.Helper()
	return Audit(t, append([]string{Metastore(t), "--table", database + ".*"}, args...)...)
}

// Card returns the scorecard of the table "db.table".
func Card(t testing.TB, report stats.Report, name string) *stats.Scorecard {
	t.Helper()
	for i := range report.Tables {
		if report.Tables[i].Name == name {
			return &report.Tables[i]
		}
	}
	t.Fatalf("%s is not among the report's %d tables; errors: %v", name, len(report.Tables), report.Errors)
	return nil
}
