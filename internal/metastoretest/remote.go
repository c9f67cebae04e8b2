package metastoretest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// Remote writes to a real metastore the records that the stand-in would serve, so
// that one test can run against both.
type Remote struct {
	transport thrift.TTransport
	api       *hms.ThriftHiveMetastoreClient
}

// Dial connects to a test's own metastore at thrift://host:port.
func Dial(uri string) (*Remote, error) {
	conf := &thrift.TConfiguration{ConnectTimeout: time.Minute, SocketTimeout: time.Minute}
	transport := thrift.NewTBufferedTransport(thrift.NewTSocketConf(strings.TrimPrefix(uri, "thrift://"), conf), 1<<16)
	if err := transport.Open(); err != nil {
		return nil, fmt.Errorf("connect to %s: %w", uri, err)
	}
	protocol := thrift.NewTBinaryProtocolConf(transport, conf)
	return &Remote{transport, hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))}, nil
}

// Close closes the connection.
func (r *Remote) Close() error { return r.transport.Close() }

// Create adds a table, with its partitions and column statistics, to a database that exists.
func (r *Remote) Create(ctx context.Context, table Table) error {
	if err := r.api.CreateTable(ctx, table.record()); err != nil {
		return fmt.Errorf("create table %s: %w", table.Name, err)
	}
	if objects := table.statsRecords(table.ColumnStats); len(objects) > 0 {
		if _, err := r.api.UpdateTableColumnStatistics(ctx, table.statsUpdate(nil, objects)); err != nil {
			return fmt.Errorf("store column statistics of %s: %w", table.Name, err)
		}
	}
	for _, p := range table.Partitions {
		name := table.partitionName(&p)
		_, err := r.api.AddPartition(ctx, table.partitionRecord(&p))
		if objects := table.statsRecords(p.ColumnStats); err == nil && len(objects) > 0 {
			_, err = r.api.UpdatePartitionColumnStatistics(ctx, table.statsUpdate(&name, objects))
		}
		if err != nil {
			return fmt.Errorf("add partition %s to %s: %w", name, table.Name, err)
		}
	}
	return nil
}

// Drop removes a table and leaves its files.
func (r *Remote) Drop(ctx context.Context, db, name string) error {
	if err := r.api.DropTable(ctx, db, name, false); err != nil {
		return fmt.Errorf("drop table %s: %w", name, err)
	}
	return nil
}

func (t *Table) statsUpdate(partitionName *string, objects []*hms.ColumnStatisticsObj) *hms.ColumnStatistics {
	return &hms.ColumnStatistics{StatsObj: objects, StatsDesc: &hms.ColumnStatisticsDesc{
		IsTblLevel: partitionName == nil, DbName: t.Database, TableName: t.Name, PartName: partitionName,
	}}
}
