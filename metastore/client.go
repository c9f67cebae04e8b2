// Package metastore reads tables, partitions and their statistics from a Hive
// Metastore over Thrift. It only reads, and only by methods that every version
// from Hive 2.3 to 4.x has.
//
// Errors match ErrNotFound, fs.ErrPermission or the context's error where one of
// those is the cause.
package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"statvet/stats"
)

const (
	defaultPort = "9083"
	// A healthy metastore answers any of our batches in seconds.
	defaultTimeout = 30 * time.Second
	// Each busy connection holds one of the ten database connections that a
	// metastore has by default.
	defaultConnections = 4
)

// Options configures a Client. The zero value is ready for use.
type Options struct {
	// Timeout bounds each call, connecting included. A call that runs out of
	// time is not tried again. The default is 30 seconds.
	Timeout time.Duration
	// Connections is the most that are open at once. The default is 4.
	Connections int
	// Engine is the engine whose view of the tables is wanted. The default is Spark.
	Engine stats.Engine
}

// Client reads one metastore. It is safe for concurrent use.
type Client struct {
	pool   *pool
	engine stats.Engine
	// partitionLimit is the server's cap on partitions per request, once it has
	// named one, and partitionBatch before.
	partitionLimit atomic.Int64
}

// Open returns a client for thrift://host[:port]. It connects on first use.
func Open(uri string, opts Options) (*Client, error) {
	address, err := parseAddress(uri)
	if err != nil {
		return nil, fmt.Errorf("invalid metastore URI, want thrift://host[:port]: %w", err)
	}
	if opts.Timeout < 0 || opts.Connections < 0 {
		return nil, fmt.Errorf("metastore timeout (%s) and connections (%d) cannot be negative", opts.Timeout, opts.Connections)
	}
	c := &Client{
		pool:   newPool(address, cmp.Or(opts.Timeout, defaultTimeout), cmp.Or(opts.Connections, defaultConnections)),
		engine: cmp.Or(opts.Engine, stats.Spark),
	}
	c.partitionLimit.Store(partitionBatch)
	return c, nil
}

// parseAddress returns host:port. Its errors never quote the URI, which may hold a password.
func parseAddress(uri string) (string, error) {
	if strings.Contains(uri, ",") {
		return "", errors.New("it lists several metastores")
	}
	u, err := url.Parse(strings.TrimSpace(uri))
	switch {
	case err != nil:
		return "", errors.New("its host or port is malformed")
	case u.Scheme != "thrift":
		return "", errors.New("its scheme is not thrift")
	case u.Hostname() == "":
		return "", errors.New("it names no host")
	case u.User != nil:
		return "", errors.New("it cannot hold a user or password")
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return "", errors.New("nothing may follow the port")
	}
	port := cmp.Or(u.Port(), defaultPort)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", fmt.Errorf("port %s is out of range", port)
	}
	return net.JoinHostPort(u.Hostname(), port), nil
}

// Close closes the connections. Calls under way finish, and later ones fail.
func (c *Client) Close() error { return c.pool.close() }

// Databases returns the names of all databases, sorted.
func (c *Client) Databases(ctx context.Context) ([]string, error) {
	names, err := call(ctx, c.pool, func(api *service) ([]string, error) { return api.GetAllDatabases(ctx) })
	if err != nil {
		return nil, fmt.Errorf("list databases: %w", err)
	}
	slices.Sort(names)
	return names, nil
}

// TableNames returns the names of a database's tables and views, sorted.
func (c *Client) TableNames(ctx context.Context, db string) ([]string, error) {
	names, err := call(ctx, c.pool, func(api *service) ([]string, error) { return api.GetAllTables(ctx, db) })
	if err == nil && len(names) == 0 {
		// The server lists a missing database as an empty one.
		_, err = call(ctx, c.pool, func(api *service) (*hms.Database, error) { return api.GetDatabase(ctx, db) })
	}
	if err != nil {
		return nil, fmt.Errorf("list tables of %s: %w", db, err)
	}
	slices.Sort(names)
	return names, nil
}

// Load completes a table that Tables returned. It adds the catalog's partitions,
// sorted by name, and the metastore's column statistics unless the engine is
// Spark, which never reads them. After an error the table is as it was.
func (c *Client) Load(ctx context.Context, table *stats.Table) error {
	loaded := *table
	var partitionNames []string
	var err error
	if table.CatalogPartitions {
		if partitionNames, err = c.partitionNames(ctx, table); err != nil {
			return fmt.Errorf("list partitions of %s: %w", table.FullName(), err)
		}
		if loaded.Partitions, err = c.partitions(ctx, table, partitionNames); err != nil {
			return fmt.Errorf("read partitions of %s: %w", table.FullName(), err)
		}
	}
	if err := c.loadColumnClaims(ctx, &loaded, partitionNames); err != nil {
		return fmt.Errorf("read column statistics of %s: %w", table.FullName(), err)
	}
	*table = loaded
	return nil
}
