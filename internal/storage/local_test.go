//go:build unix

package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"statvet/stats"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree makes a folder of files that each hold their own name.
func tree(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		must(t, os.WriteFile(path, []byte(name), 0o600))
	}
	return dir
}

// walked returns the files below dir by relative path, and the errors likewise.
func walked(t *testing.T, dir string) (files []string, failures map[string]error) {
	t.Helper()
	failures = map[string]error{}
	must(t, Local{}.Walk(t.Context(), dir, func(f stats.File, err error) {
		rel, ok := strings.CutPrefix(f.Path, dir+"/")
		switch {
		case !ok:
			t.Errorf("%s is not below %s", f.Path, dir)
		case err != nil:
			failures[rel] = err
		default:
			files = append(files, rel)
		}
	}))
	return files, failures
}

func TestEverySpellingOfAFolder(t *testing.T) {
	names := []string{"_SUCCESS", "a", "k=x%2Fy z/part"}
	path := tree(t, names...)
	for _, dir := range []string{path, "file:" + path, "file://" + path, "FILE://localhost" + path} {
		if files, failures := walked(t, dir); !slices.Equal(files, names) || len(failures) > 0 {
			t.Errorf("%s: walked %q, %v", dir, files, failures)
		}
		children, err := Local{}.ReadDir(t.Context(), dir+"/")
		if err != nil || len(children) != 3 || children[0].Size != 8 || children[1].Path != dir+"/a" || !children[2].Dir {
			t.Errorf("%s: listed %+v, %v", dir, children, err)
		}
		file, err := Local{}.Stat(t.Context(), dir+"/"+names[2])
		if err != nil || file.Dir || file.Size != int64(len(names[2])) || file.Modified.IsZero() {
			t.Errorf("%s: described %+v, %v", dir, file, err)
		}
	}
}

func TestRangedRead(t *testing.T) {
	reader, err := Local{}.Open(t.Context(), "file:"+tree(t, "abcdef")+"/abcdef")
	must(t, err)
	defer reader.Close()
	buffer := make([]byte, 4)
	if n, err := reader.ReadAt(buffer, 3); string(buffer[:n]) != "def" || !errors.Is(err, io.EOF) {
		t.Errorf("read %q, %v", buffer[:n], err)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for path, cause := range map[string]error{t.TempDir() + "/gone": fs.ErrNotExist, "ftp://host/t": errors.ErrUnsupported} {
		_, statErr := Local{}.Stat(t.Context(), path)
		_, listErr := Local{}.ReadDir(t.Context(), path)
		_, openErr := Local{}.Open(t.Context(), path)
		walkErr := Local{}.Walk(t.Context(), path, nil)
		for _, err := range []error{statErr, listErr, openErr, walkErr} {
			if !errors.Is(err, cause) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: got %v, want %v", path, err, cause)
			}
		}
	}
}

func TestLinksAndPipes(t *testing.T) {
	dir, elsewhere := tree(t, "sub/a"), tree(t, "b")
	must(t, os.Symlink(elsewhere, dir+"/linked"))
	must(t, os.Symlink(dir, dir+"/sub/loop"))
	must(t, os.Symlink(dir+"/nothing", dir+"/dangling"))
	must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	files, failures := walked(t, dir)
	if !slices.Equal(files, []string{"linked/b", "sub/a"}) {
		t.Errorf("walked %q", files)
	}
	if len(failures) != 2 || failures["sub/loop"] == nil || !errors.Is(failures["dangling"], fs.ErrNotExist) {
		t.Errorf("failures: %v", failures)
	}
	pipe, err := Local{}.Open(t.Context(), dir+"/pipe")
	must(t, err)
	defer pipe.Close()
	if _, err := pipe.ReadAt(make([]byte, 1), 0); err == nil {
		t.Error("read a range of a pipe")
	}
}

func TestDeniedFolderDoesNotStopTheWalk(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read any folder")
	}
	dir := tree(t, "a/1", "b/2")
	must(t, os.Chmod(dir+"/a", 0))
	t.Cleanup(func() { must(t, os.Chmod(dir+"/a", 0o750)) })
	if files, failures := walked(t, dir); !slices.Equal(files, []string{"b/2"}) || !errors.Is(failures["a"], fs.ErrPermission) {
		t.Errorf("walked %q, %v", files, failures)
	}
}

func TestFilesDeletedDuringTheWalkAreLeftOut(t *testing.T) {
	dir := tree(t, "a", "b", "c/1", "d")
	var seen []string
	must(t, Local{}.Walk(t.Context(), dir, func(f stats.File, err error) {
		must(t, errors.Join(err, os.RemoveAll(dir+"/b"), os.RemoveAll(dir+"/c")))
		seen = append(seen, filepath.Base(f.Path))
	}))
	if !slices.Equal(seen, []string{"a", "d"}) {
		t.Errorf("walked %q", seen)
	}
}

func TestCancellationEndsTheWalk(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	visits := 0
	err := Local{}.Walk(ctx, tree(t, "a", "b"), func(stats.File, error) { visits++; cancel() })
	if !errors.Is(err, context.Canceled) || visits != 1 {
		t.Errorf("%v after %d visits", err, visits)
	}
}
