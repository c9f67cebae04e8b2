package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantOnly checks a file's content, and that nothing was left beside it.
func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("the file holds %.40q, %v", got, err)
	}
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

func TestWriteFileReplacesAndKeepsTheMode(t *testing.T) {
	path := oldFile(t)
	if err := WriteFile(path, JSON, sample(), Options{}); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, render(t, JSON, sample(), Options{}))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := oldFile(t)
	if err := WriteFile(path, "xml", sample(), Options{}); err == nil {
		t.Error("no error")
	}
	wantOnly(t, path, "old")
}

func TestWriteFileFollowsALink(t *testing.T) {
	path, link := oldFile(t), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Skip(err)
	}
	if err := WriteFile(link, CSV, sample(), Options{}); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, render(t, CSV, sample(), Options{}))
}

func TestCheckPath(t *testing.T) {
	path := oldFile(t)
	if err := CheckPath(path); err != nil {
		t.Error(err)
	}
	wantOnly(t, path, "old")
	dir := filepath.Dir(path)
	for _, bad := range []string{dir, filepath.Join(dir, "absent", "x.csv"), filepath.Join(path, "x.csv")} {
		if err := CheckPath(bad); err == nil || !strings.Contains(err.Error(), bad) || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
