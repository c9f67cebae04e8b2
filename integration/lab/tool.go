//go:build integration

package lab

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tool returns the path of a command in one of the sets that tool.sh installs on first use.
func Tool(t testing.TB, set, command string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "lab/tool.sh", set)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	dir, err := cmd.Output()
	if err != nil {
		t.Fatalf("installing %s: %v\n%s", set, err, &stderr)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), command)
}
