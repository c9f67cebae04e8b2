package metastore

import (
	"context"
	"maps"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"statvet/stats"
)

const (
	// maxSampledPartitions is twice the sample from which Trino plans.
	maxSampledPartitions = 200
	// maxStatsPerCall bounds partitions × columns in one request: each is a row
	// in the metastore's database, with a sketch of some kilobytes.
	maxStatsPerCall = 2000
)

// columnScope says where the engine keeps a table's column statistics in the
// metastore, and kinds is empty if nowhere.
func columnScope(engine stats.Engine, table *stats.Table) (kinds map[string]stats.Kind, byPartition bool) {
	if engine == stats.Spark || engine == stats.Trino && (table.Format == stats.FormatIceberg || table.Format == stats.FormatDelta) {
		return nil, false
	}
	// Impala keeps one set for the whole table, partitioned or not.
	return analyzableKinds(table.Columns), table.CatalogPartitions && engine != stats.Impala
}

func (c *Client) loadColumnClaims(ctx context.Context, table *stats.Table, partitionNames []string) error {
	switch kinds, byPartition := columnScope(c.engine, table); {
	case len(kinds) == 0:
		return nil
	case byPartition:
		return c.loadPartitionColumns(ctx, table, kinds, spread(partitionNames, maxSampledPartitions))
	default:
		return c.loadTableColumns(ctx, table, kinds)
	}
}

// analyzableKinds returns the columns for which a metastore can hold statistics.
func analyzableKinds(columns []stats.Column) map[string]stats.Kind {
	return kindsByName(slices.DeleteFunc(slices.Clone(columns), func(c stats.Column) bool {
		return c.Partition || c.Type.Kind.Nested()
	}))
}

// statsOwner is the name under which Hive 4 files the engine's column statistics.
func (c *Client) statsOwner() string {
	if c.engine == stats.Impala {
		return "impala"
	}
	return "hive"
}

func (c *Client) loadTableColumns(ctx context.Context, table *stats.Table, kinds map[string]stats.Kind) error {
	request := hms.NewTableStatsRequest()
	request.CatName, request.DbName, request.TblName = c.catalog, table.Database, table.Name
	request.ColNames, request.Engine = slices.Sorted(maps.Keys(kinds)), c.statsOwner()
	reply, err := call(ctx, c.pool, func(api *service) (*hms.TableStatsResult_, error) {
		return required(api.GetTableStatisticsReq(ctx, request))
	})
	if err != nil {
		return err
	}
	table.Claims.Hive.Columns = columnClaims(reply.TableStats, kinds)
	return nil
}

func (c *Client) loadPartitionColumns(ctx context.Context, table *stats.Table, kinds map[string]stats.Kind, names []string) error {
	request := &hms.PartitionsStatsRequest{
		CatName: c.catalog, DbName: table.Database, TblName: table.Name,
		ColNames: slices.Sorted(maps.Keys(kinds)), Engine: c.statsOwner(),
	}
	return c.inBatches(names, max(1, maxStatsPerCall/len(kinds)), func(batch []string) error {
		request.PartNames = batch
		reply, err := call(ctx, c.pool, func(api *service) (*hms.PartitionsStatsResult_, error) {
			return required(api.GetPartitionsStatisticsReq(ctx, request))
		})
		if err != nil {
			return err
		}
		for _, name := range batch {
			if p := findPartition(table, name); p != nil {
				p.ColumnsRead = true
				p.Claims.Hive.Columns = columnClaims(reply.PartStats[name], kinds)
			}
		}
		return nil
	})
}

// spread picks n evenly spaced names, among them the first and the last, which
// is often the newest.
func spread[T any](names []T, n int) []T {
	if len(names) <= n {
		return names
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = names[i*(len(names)-1)/(n-1)]
	}
	return picked
}

func columnClaims(objects []*hms.ColumnStatisticsObj, kinds map[string]stats.Kind) map[string]stats.ColumnClaim {
	if len(objects) == 0 {
		return nil
	}
	claims := make(map[string]stats.ColumnClaim, len(objects))
	for _, object := range objects {
		name := strings.ToLower(object.ColName)
		if claim := columnClaim(object.StatsData, kinds[name]); claim != (stats.ColumnClaim{}) {
			claims[name] = claim
		}
	}
	return claims
}

// columnClaim is empty for a kind of statistics that the bindings do not know.
func columnClaim(data *hms.ColumnStatisticsData, kind stats.Kind) stats.ColumnClaim {
	var claim stats.ColumnClaim
	count := func(nulls, distinct int64) { claim.Nulls, claim.Distinct = stats.Some(nulls), stats.Some(distinct) }
	switch {
	case data.LongStats != nil:
		s := data.LongStats
		count(s.NumNulls, s.NumDVs)
		claim.Min, claim.Max = longBound(s.LowValue, kind), longBound(s.HighValue, kind)
	case data.DoubleStats != nil:
		s := data.DoubleStats
		count(s.NumNulls, s.NumDVs)
		claim.Min, claim.Max = doubleBound(s.LowValue, kind), doubleBound(s.HighValue, kind)
	case data.DecimalStats != nil:
		s := data.DecimalStats
		count(s.NumNulls, s.NumDVs)
		claim.Min, claim.Max = decimalBound(s.LowValue), decimalBound(s.HighValue)
	case data.DateStats != nil:
		s := data.DateStats
		count(s.NumNulls, s.NumDVs)
		claim.Min, claim.Max = dateBound(s.LowValue), dateBound(s.HighValue)
	case data.TimestampStats != nil:
		count(data.TimestampStats.NumNulls, data.TimestampStats.NumDVs) // see longBound
	case data.StringStats != nil:
		s := data.StringStats
		count(s.NumNulls, s.NumDVs)
		claim.AvgLen, claim.MaxLen = floatBound(s.AvgColLen, stats.Double), stats.Some(s.MaxColLen)
	case data.BinaryStats != nil:
		s := data.BinaryStats
		claim.Nulls = stats.Some(s.NumNulls)
		claim.AvgLen, claim.MaxLen = floatBound(s.AvgColLen, stats.Double), stats.Some(s.MaxColLen)
	case data.BooleanStats != nil:
		s := data.BooleanStats
		claim.Nulls = stats.Some(s.NumNulls)
		// Impala writes -1 for the counts that it does not take.
		if s.NumTrues >= 0 && s.NumFalses >= 0 {
			claim.Distinct = stats.Some(min(s.NumTrues, 1) + min(s.NumFalses, 1))
		}
	}
	return claim
}
