package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"statvet/internal/listing"
	"statvet/internal/location"
	"statvet/internal/redact"
	"statvet/lakehouse"
	"statvet/metastore"
	"statvet/stats"
)

var (
	// ErrBadTarget is the cause when a target is not of a form that statvet knows.
	ErrBadTarget = errors.New("bad target")
	// ErrGone is the cause when a table no longer exists.
	ErrGone = errors.New("the table no longer exists")
)

// catalog is a place that lists tables.
type catalog interface {
	// tables yields an error with a table where only that table is affected.
	tables(ctx context.Context, f filter) iter.Seq2[*stats.Table, error]
	// reload describes a table afresh.
	reload(ctx context.Context, table *stats.Table) (*stats.Table, error)
	// load adds what is too costly to fetch while listing.
	load(ctx context.Context, table *stats.Table) error
	Close() error
}

// Source is an open target. It is safe for concurrent use.
type Source struct {
	auditor *Auditor
	catalog catalog
}

// CheckTarget reports whether a target is of a known form, without touching it.
func CheckTarget(target string) error {
	switch scheme, _ := location.Split(target); {
	case strings.TrimSpace(target) == "":
		return fmt.Errorf("%w: it is empty", ErrBadTarget)
	case scheme == "thrift":
		client, err := metastore.Open(target, metastore.Options{})
		if err != nil {
			return fmt.Errorf("%w: %w", ErrBadTarget, err)
		}
		return client.Close()
	case scheme == "", scheme == "file", lakehouse.IsCatalog(target):
		return nil
	}
	return fmt.Errorf("%w %s: give thrift://host:port, an Iceberg REST or SQL catalog's URL, or a local path", ErrBadTarget, redact.URL(target))
}

// Open opens a metastore, an Iceberg catalog or a path.
func (a *Auditor) Open(ctx context.Context, target string) (*Source, error) {
	if err := CheckTarget(target); err != nil {
		return nil, err
	}
	c, err := a.openCatalog(ctx, target)
	if err != nil {
		return nil, err
	}
	return &Source{auditor: a, catalog: c}, nil
}

func (a *Auditor) openCatalog(ctx context.Context, target string) (catalog, error) {
	switch scheme, _ := location.Split(target); {
	case scheme == "thrift":
		client, err := metastore.Open(target, metastore.Options{Timeout: a.opts.Timeout, Engine: a.opts.Engine})
		return hiveCatalog{client}, err
	case lakehouse.IsCatalog(target):
		c, err := lakehouse.OpenCatalog(ctx, target, lakehouse.CatalogOptions{Properties: a.opts.CatalogProperties, Timeout: a.opts.Timeout})
		return icebergCatalog{c}, err
	case scheme == "file":
		// A typed URL is percent-encoded, unless it was copied from a catalog.
		if _, err := a.opts.Storage.Stat(ctx, target); err != nil {
			if decoded, err := url.PathUnescape(target); err == nil {
				target = decoded
			}
		}
	}
	root, err := filepath.Abs(location.Clean(target))
	return folderCatalog{a.opts.Storage, filepath.ToSlash(root)}, err
}

// Tables lists the tables that the auditor's patterns admit. An error comes with
// a table where it concerns only that one, and with nil where it may hide others.
func (s *Source) Tables(ctx context.Context) iter.Seq2[*stats.Table, error] {
	return s.catalog.tables(ctx, s.auditor.opts.Tables)
}

// Reload describes a table afresh from its Database, Name and, if it was found by
// path, Location. The error matches ErrGone if it was dropped.
func (s *Source) Reload(ctx context.Context, table *stats.Table) (*stats.Table, error) {
	return s.catalog.reload(ctx, table)
}

// Find returns the table of a full name, whatever the auditor's patterns. The
// error matches ErrGone if there is none.
func (s *Source) Find(ctx context.Context, name string) (*stats.Table, error) {
	failure := fmt.Errorf("%s: %w", name, ErrGone)
	exact := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
	for table, err := range s.catalog.tables(ctx, filter{exact}) {
		if table != nil {
			return table, err
		}
		failure = err
	}
	return nil, failure
}

// Close releases the source's connections.
func (s *Source) Close() error { return s.catalog.Close() }

type hiveCatalog struct{ *metastore.Client }

func (c hiveCatalog) tables(ctx context.Context, f filter) iter.Seq2[*stats.Table, error] {
	return func(yield func(*stats.Table, error) bool) {
		databases, err := c.Databases(ctx)
		if err != nil {
			yield(nil, err)
		}
		for _, database := range databases {
			if !f.mayAdmit(database) {
				continue
			}
			names, err := c.TableNames(ctx, database)
			if err != nil && !errors.Is(err, metastore.ErrNotFound) && !yield(nil, err) {
				return
			}
			names = slices.DeleteFunc(names, func(name string) bool { return !f.admits(database, name) })
			for table, err := range c.Tables(ctx, database, names) {
				if !yield(table, err) {
					return
				}
			}
		}
	}
}

func (c hiveCatalog) reload(ctx context.Context, table *stats.Table) (*stats.Table, error) {
	for fresh, err := range c.Tables(ctx, table.Database, []string{table.Name}) {
		if !errors.Is(err, metastore.ErrNotFound) {
			return fresh, err
		}
	}
	return nil, ErrGone
}

func (c hiveCatalog) load(ctx context.Context, table *stats.Table) error {
	err := c.Load(ctx, table)
	if errors.Is(err, metastore.ErrNotFound) {
		return ErrGone
	}
	return err
}

type icebergCatalog struct{ *lakehouse.Catalog }

func (c icebergCatalog) tables(ctx context.Context, f filter) iter.Seq2[*stats.Table, error] {
	return c.Tables(ctx, f.admits)
}

func (c icebergCatalog) reload(ctx context.Context, table *stats.Table) (*stats.Table, error) {
	fresh, err := c.Table(ctx, table.Database, table.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrGone
	}
	return fresh, err
}

func (icebergCatalog) load(context.Context, *stats.Table) error { return nil }

type folderCatalog struct {
	storage stats.Storage
	root    string
}

func (c folderCatalog) tables(ctx context.Context, f filter) iter.Seq2[*stats.Table, error] {
	return func(yield func(*stats.Table, error) bool) {
		for table, err := range listing.Discover(ctx, c.storage, c.root) {
			// A folder that cannot be read may be a database that holds admitted tables.
			admitted := table == nil || f.admits(table.Database, table.Name) || err != nil && f.mayAdmit(table.FullName())
			if admitted && !yield(table, err) {
				return
			}
		}
	}
}

func (c folderCatalog) reload(ctx context.Context, table *stats.Table) (*stats.Table, error) {
	root := table.Location
	if _, inside := location.Rel(root, c.root); inside {
		root = c.root // the target is one metadata file
	}
	for fresh, err := range listing.Discover(ctx, c.storage, root) {
		if fresh == nil {
			return nil, err
		}
		if fresh.Location == table.Location {
			fresh.Database, fresh.Name = table.Database, table.Name
			return fresh, err
		}
	}
	return nil, ErrGone
}

func (folderCatalog) load(context.Context, *stats.Table) error { return nil }

func (folderCatalog) Close() error { return nil }
