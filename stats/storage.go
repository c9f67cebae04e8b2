package stats

import (
	"context"
	"io"
	"time"
)

// File is a file or folder in storage.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
	// Version changes whenever the content does; it is empty where Modified must serve.
	Version string
	Dir     bool
}

// Storage is read-only access to files by URL or local path. Its errors match
// fs.ErrNotExist and fs.ErrPermission where those are the cause. It must be safe
// for concurrent use.
type Storage interface {
	// Stat describes one file or folder.
	Stat(ctx context.Context, path string) (File, error)
	// ReadDir returns a folder's direct children, sorted by name.
	ReadDir(ctx context.Context, dir string) ([]File, error)
	// Walk calls visit for each file at any depth below dir, with a Path that
	// starts with dir. A folder below dir that cannot be listed is passed to visit
	// with its error, and the walk goes on. After an error is returned, the files
	// that were visited may be any part of the whole.
	Walk(ctx context.Context, dir string, visit func(File, error)) error
	// Open prepares ranged reads, and transfers nothing by itself.
	Open(ctx context.Context, path string) (RangeReader, error)
}

// RangeReader reads parts of one file.
type RangeReader interface {
	io.ReaderAt
	io.Closer
}
