package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"statvet/stats"
)

// Store is an empty folder of some storage, and the means to fill it.
type Store struct {
	stats.Storage
	Root string
	// Put writes files by their paths below Root. A path that ends in a slash is an
	// empty folder, which an object store keeps as a marker.
	Put func(files map[string][]byte)
	// Flat is set for an object store, where "_$folder$" marks a folder too.
	Flat bool
}

// manyFiles is more than a page of S3 or of GCS holds.
const manyFiles = 1010

// Contract checks a store against what an audit relies on.
func Contract(t *testing.T, s Store) {
	t.Run("names", s.testNames)
	t.Run("folders", s.testFolders)
	t.Run("ranges", s.testRanges)
	t.Run("missing", s.testMissing)
	t.Run("pages", s.testPages)
	t.Run("cancelled", s.testCancelled)
	if s.Flat {
		t.Run("markers", s.testMarkers)
	}
}

// put writes files that hold their own paths.
func (s Store) put(paths ...string) {
	files := map[string][]byte{}
	for _, path := range paths {
		if files[path] = []byte(path); strings.HasSuffix(path, "/") || strings.HasSuffix(path, "_$folder$") {
			files[path] = nil
		}
	}
	s.Put(files)
}

func (s Store) at(path string) string { return s.Root + "/" + path }

// walk returns the files below a folder by their paths below Root.
func (s Store) walk(t *testing.T, dir string) map[string]stats.File {
	t.Helper()
	files := map[string]stats.File{}
	err := s.Walk(t.Context(), s.at(dir), func(file stats.File, err error) {
		path, below := strings.CutPrefix(file.Path, s.Root+"/")
		if _, twice := files[path]; err != nil || !below || twice || file.Dir {
			t.Errorf("walking %s: visited %+v, %v", dir, file, err)
		}
		files[path] = file
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (s Store) wantWalk(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(s.walk(t, dir))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("walking %s:\n got %.100q\nwant %.100q", dir, got, want)
	}
}

// wantChildren takes names in order, those of folders with a closing slash.
func (s Store) wantChildren(t *testing.T, dir string, want ...string) {
	t.Helper()
	children, err := s.ReadDir(t.Context(), s.at(dir))
	var got []string
	for _, child := range children {
		name := strings.TrimPrefix(child.Path, s.at(strings.TrimSuffix(dir, "/"))+"/")
		if child.Dir {
			name += "/"
		}
		got = append(got, name)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("listing %s: %v\n got %q\nwant %q", dir, err, got, want)
	}
}

func (s Store) wantFolder(t *testing.T, dir string) {
	t.Helper()
	if file, err := s.Stat(t.Context(), s.at(dir)); err != nil || !file.Dir || file.Path != s.at(dir) {
		t.Errorf("%s is %+v, %v; want a folder", dir, file, err)
	}
}

func (s Store) read(ctx context.Context, path string, offset int64, length int) ([]byte, error) {
	reader, err := s.Open(ctx, s.at(path))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	buffer := make([]byte, length)
	n, err := reader.ReadAt(buffer, offset)
	return buffer[:n], err
}

func (s Store) testNames(t *testing.T) {
	var paths []string
	for _, name := range []string{"a b", "a+b", "a%20b", "a%2Fb", "100%", "k=v&w", "why?", "#1", "it's", "<é日本>", "a;b,c@d", "_x", ".y"} {
		paths = append(paths, "names/"+name+"/"+name)
	}
	s.put(paths...)
	s.wantWalk(t, "names", paths...)
	for path, listed := range s.walk(t, "names") {
		dir, name := path[:strings.LastIndexByte(path, '/')], path[strings.LastIndexByte(path, '/')+1:]
		s.wantWalk(t, dir, path)
		s.wantChildren(t, dir, name)
		file, err := s.Stat(t.Context(), s.at(path))
		if err != nil || file.Dir || file.Size != int64(len(path)) || listed.Size != file.Size || listed.Version != file.Version || listed.Modified.IsZero() {
			t.Errorf("%s is %+v, %v; listed as %+v", path, file, err, listed)
		}
		if data, err := s.read(t.Context(), path, 0, len(path)); string(data) != path {
			t.Errorf("%s holds %q, %v", path, data, err)
		}
	}
}

func (s Store) testFolders(t *testing.T) {
	s.put("db/t/", "db/t/p=1/a", "db/t/p=1-x/a", "db/t/p=10/a", "db/t/p=2/", "db/t/top", "db/t2/a", "db/t.bak/a", "db/t_file")
	s.Put(map[string][]byte{"db/t/p=1/empty": nil})
	for _, dir := range []string{"db/t", "db/t/"} {
		s.wantWalk(t, dir, "db/t/p=1/a", "db/t/p=1/empty", "db/t/p=1-x/a", "db/t/p=10/a", "db/t/top")
		s.wantChildren(t, dir, "p=1/", "p=1-x/", "p=10/", "p=2/", "top")
		s.wantFolder(t, dir)
	}
	s.wantWalk(t, "db/t/p=1", "db/t/p=1/a", "db/t/p=1/empty")
	s.wantChildren(t, "db", "t/", "t.bak/", "t2/", "t_file")
	s.wantFolder(t, "db/t2")
	s.wantFolder(t, "db/t/p=2")
	s.wantWalk(t, "db/t/p=2")
	s.wantChildren(t, "db/t/p=2")
	if err := s.Walk(t.Context(), s.at("db/t_file"), func(stats.File, error) {}); err == nil {
		t.Error("walked a file as a folder")
	}
}

func (s Store) testMarkers(t *testing.T) {
	s.put("emr/t_$folder$", "emr/t/p=1_$folder$", "emr/t/p=1/a", "emr/t/p=2_$folder$")
	s.wantWalk(t, "emr", "emr/t/p=1/a")
	s.wantChildren(t, "emr/t", "p=1/", "p=2/")
	s.wantFolder(t, "emr/t/p=2")
	s.wantWalk(t, "emr/t/p=2")
}

func (s Store) testRanges(t *testing.T) {
	const size = 300_000
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i % 251)
	}
	s.Put(map[string][]byte{"ranges/data": data, "ranges/empty": nil})
	var readers sync.WaitGroup
	for _, r := range [][2]int{{0, 1}, {0, size}, {0, size + 1}, {70_001, 140_000}, {size - 8, 8}, {size - 8, 9}, {size, 1}, {size + 9, 1}} {
		readers.Go(func() {
			got, err := s.read(t.Context(), "ranges/data", int64(r[0]), r[1])
			want := data[min(r[0], size):min(r[0]+r[1], size)]
			if !bytes.Equal(got, want) || errors.Is(err, io.EOF) != (len(want) < r[1]) || err != nil && !errors.Is(err, io.EOF) {
				t.Errorf("%d bytes at %d: got %d, %v", r[1], r[0], len(got), err)
			}
		})
	}
	readers.Wait()
	if got, err := s.read(t.Context(), "ranges/empty", 0, 1); len(got) > 0 || !errors.Is(err, io.EOF) {
		t.Errorf("an empty file holds %q, %v", got, err)
	}
	before := s.walk(t, "ranges")["ranges/data"]
	s.Put(map[string][]byte{"ranges/data": make([]byte, size)})
	if after := s.walk(t, "ranges")["ranges/data"]; after.Version == before.Version && after.Modified.Equal(before.Modified) {
		t.Errorf("new content of the same size is listed as %+v again", after)
	}
}

func (s Store) testMissing(t *testing.T) {
	s.put("missing/table2/a")
	const gone = "missing/table"
	_, statErr := s.Stat(t.Context(), s.at(gone))
	_, listErr := s.ReadDir(t.Context(), s.at(gone))
	_, readErr := s.read(t.Context(), gone, 0, 1)
	walkErr := s.Walk(t.Context(), s.at(gone), func(f stats.File, _ error) { t.Errorf("visited %s", f.Path) })
	for i, err := range []error{statErr, listErr, readErr, walkErr} {
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), gone) {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func (s Store) testPages(t *testing.T) {
	paths, names := make([]string, manyFiles), make([]string, manyFiles)
	for i := range paths {
		names[i] = fmt.Sprintf("%04d +%%", i)
		paths[i] = "pages/" + names[i]
	}
	s.put(paths...)
	s.wantWalk(t, "pages", paths...)
	s.wantChildren(t, "pages", names...)
}

func (s Store) testCancelled(t *testing.T) {
	s.put("cancelled/a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Walk(ctx, s.at("cancelled"), func(stats.File, error) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
