package metastore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"statvet/stats"
)

// tableBatch is a third of the server's own batch size: one table can carry
// megabytes of schema and histograms.
const tableBatch = 100

// Tables describes the named tables of a database, in the order of names, without
// their partitions; Load adds those. Tables that do not exist are left out.
//
// A table that cannot be read comes with its error and only Database and Name
// set, and the sequence goes on.
func (c *Client) Tables(ctx context.Context, db string, names []string) iter.Seq2[*stats.Table, error] {
	return func(yield func(*stats.Table, error) bool) {
		reader := tableReader{client: c, db: db, yield: yield}
		for batch := range slices.Chunk(names, tableBatch) {
			if !reader.read(ctx, batch) {
				return
			}
		}
	}
}

// tableReader is one pass of Tables.
type tableReader struct {
	client *Client
	db     string
	yield  func(*stats.Table, error) bool
	// lost is the failure of the connection, which all remaining tables share.
	lost error
}

// read yields one batch, and reports whether more are wanted.
func (r *tableReader) read(ctx context.Context, names []string) bool {
	var found map[string]*hms.Table
	err := r.lost
	if err == nil {
		found, err = r.client.fetchTables(ctx, r.db, names)
	}
	if connectionFailed(err) {
		r.lost = err
	}
	for _, name := range names {
		more := true
		switch raw := found[strings.ToLower(name)]; {
		case raw != nil:
			more = r.emit(raw)
		case err == nil || errors.Is(err, ErrNotFound) && len(names) == 1:
			// Dropped since it was listed.
		case r.lost == nil && len(names) > 1:
			// One bad table fails its whole batch.
			more = r.read(ctx, []string{name})
		case r.lost != nil:
			more = r.fail(name, r.lost)
		default:
			more = r.fail(name, err)
		}
		if !more {
			return false
		}
	}
	return true
}

func (r *tableReader) emit(raw *hms.Table) bool {
	table, err := describe(raw, r.client.engine)
	if err != nil {
		return r.fail(raw.TableName, err)
	}
	return r.yield(table, nil)
}

func (r *tableReader) fail(name string, err error) bool {
	table := &stats.Table{Database: r.db, Name: name}
	return r.yield(table, fmt.Errorf("read table %s: %w", table.FullName(), err))
}

// fetchTables returns those of the tables that exist, by lower-case name.
func (c *Client) fetchTables(ctx context.Context, db string, names []string) (map[string]*hms.Table, error) {
	request := &hms.GetTablesRequest{
		CatName:  c.catalog,
		DbName:   db,
		TblNames: names,
		// Without this, Hive 3 refuses any batch that holds an insert-only table.
		Capabilities: &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}},
	}
	reply, err := call(ctx, c.pool, func(api *service) (*hms.GetTablesResult_, error) {
		return required(api.GetTableObjectsByNameReq(ctx, request))
	})
	if err != nil {
		return nil, err
	}
	found := make(map[string]*hms.Table, len(reply.Tables))
	for _, table := range reply.Tables {
		found[strings.ToLower(table.TableName)] = table
	}
	return found, nil
}

// required turns a reply without a result, which the bindings let through, into an error.
func required[T any](result *T, err error) (*T, error) {
	if err == nil && result == nil {
		return nil, errors.New("it holds no result")
	}
	return result, err
}
