package audit

import (
	"context"
	"errors"
	"io/fs"
	"iter"

	"statvet/internal/storage"
	"statvet/lakehouse"
	"statvet/stats"
)

type icebergCatalog struct{ *lakehouse.Catalog }

func (a *Auditor) openIceberg(ctx context.Context, target string) (catalog, error) {
	opts := lakehouse.CatalogOptions{Properties: a.opts.CatalogProperties, Timeout: a.opts.Timeout}
	if router, ok := a.opts.Storage.(*storage.Router); ok {
		opts.Grant = router.Grant
	}
	c, err := lakehouse.OpenCatalog(ctx, target, opts)
	return icebergCatalog{c}, err
}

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
