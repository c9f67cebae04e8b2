package report

import (
	"math"
	"strings"
	"testing"

	"statvet/stats"
)

func some(n int64) stats.Opt[int64] { return stats.Some(n) }

func healthy(name string) stats.Scorecard {
	full := stats.Some(100)
	return stats.Scorecard{
		Name: name, Format: stats.FormatHive, Location: "s3://lake/" + name, Engine: stats.Spark, Status: stats.Audited,
		Score:   full,
		Scores:  stats.Scores{Completeness: full, Freshness: full, Consistency: full},
		Catalog: stats.Catalog{Rows: some(2500), Bytes: some(48_000), Source: "Spark's statistics"},
		Actual:  stats.Actual{Rows: some(2500), RowsBasis: stats.RowsExact, Bytes: some(48_000), Files: some(1)},
		Planner: stats.Planner{
			Bytes: some(48_000), FreshBytes: some(48_000), ThresholdBytes: some(10 << 20), Basis: "the size in the catalog",
			Broadcast: stats.Some(true), FreshBroadcast: stats.Some(true),
		},
		Memory: stats.Memory{RowBytes: some(80_000), RowBytesLow: some(80_000), RowBytesHigh: some(80_000), Evidence: stats.EvidenceSchema},
	}
}

func stale() stats.Scorecard {
	card := healthy("sales.channels")
	card.Score, card.Changed = stats.Some(28), stats.Some(0.98)
	card.Scores.Completeness, card.Scores.Freshness = stats.Some(60), stats.Some(0)
	card.Actual.Rows, card.Actual.Bytes, card.Actual.Files = some(900_000), some(17_300_000), some(12)
	card.Planner.FreshBytes, card.Planner.FreshBroadcast = some(17_300_000), stats.Some(false)
	card.Memory = stats.Memory{
		DecodedBytes: some(410 << 20), RowBytes: some(440 << 20), RowBytesLow: some(431 << 20), RowBytesHigh: some(452 << 20),
		BroadcastBytes: some(528 << 20), Key: []string{"id"}, KeyAssumed: true, BudgetBytes: some(102 << 20),
		ClusterBytes: some(5 * 528 << 20), Executors: 4, Exceeds: []string{"the broadcast budget of 102 MiB"},
		Evidence: stats.EvidenceSample, SampledBytes: 2 << 20,
		Columns: []stats.ColumnMemory{
			{Name: "terms", CompressedBytes: 300_000, RowBytes: 426 << 20, RowBytesLow: 417 << 20, RowBytesHigh: 438 << 20},
			{Name: "id", CompressedBytes: 3_600_000, RowBytes: 7_200_000, RowBytesLow: 7_200_000, RowBytesHigh: 7_200_000},
		},
	}
	card.Findings = []stats.Finding{
		{Code: stats.ColumnStatsMissing, Severity: stats.Info, Message: "2 of 2 columns have no statistics",
			Columns: []string{"id", "terms"}, Lost: map[stats.Dimension]int{stats.Completeness: 40}},
		{Code: stats.StatsStale, Severity: stats.Critical, Message: "the catalog says 2,500 rows; the files hold 900,000",
			Lost: map[stats.Dimension]int{stats.Freshness: 100}},
		{Code: stats.UnsafeBroadcast, Severity: stats.Critical, Advice: "until then, add a MERGE hint to its joins",
			Message: "Spark plans with 47 KiB and would broadcast the table, which takes 528 MiB in memory on the driver and on each executor"},
	}
	card.Actions = []stats.Action{{
		SQL:    "ANALYZE TABLE `sales`.`channels` COMPUTE STATISTICS FOR COLUMNS `id`, `terms`, `valid_from`, `valid_until`",
		Reason: "refresh the table and column statistics", Kind: stats.Analyze, ScanBytes: 17_300_000,
		Warning: "under CBO Spark will still broadcast the table",
	}}
	return card
}

func unanalyzed() stats.Scorecard {
	card := healthy("web.clickstream_sessions_by_campaign_daily")
	card.Score, card.Catalog = stats.Some(55), stats.Catalog{}
	card.Scores = stats.Scores{Completeness: stats.Some(0), Representativeness: stats.Some(100)}
	card.Actual = stats.Actual{
		Rows: some(1_234_000_000), RowsBasis: stats.RowsEstimate, RowsLow: some(1_200_000_000), RowsHigh: some(1_268_000_000),
		Bytes: some(310 << 30), Files: some(48_000),
	}
	card.Planner.Bytes, card.Planner.FreshBytes, card.Planner.Basis = some(math.MaxInt64), some(310<<30), "no statistics"
	card.Planner.Broadcast, card.Planner.FreshBroadcast = stats.Some(false), stats.Some(false)
	card.Memory = stats.Memory{RowBytes: some(2 << 40), RowBytesLow: some(1 << 40), RowBytesHigh: some(5 << 40), Evidence: stats.EvidenceFooter}
	card.Partitions = &stats.Coverage{Total: 730, Fresh: 700, Missing: 30, Unregistered: 2}
	card.Findings = []stats.Finding{{Code: stats.TableStatsMissing, Severity: stats.Warning,
		Message: "the table has no row count or size", Lost: map[stats.Dimension]int{stats.Completeness: 100}}}
	card.Actions = []stats.Action{{SQL: "ANALYZE TABLE `web`.`clickstream_sessions_by_campaign_daily` COMPUTE STATISTICS",
		Reason: "count the rows", Kind: stats.Analyze}}
	return card
}

// sample has one table of each kind, out of order.
func sample() *stats.Report {
	deletes := healthy("lake.accounts")
	deletes.Format = stats.FormatIceberg
	deletes.Actual.Rows, deletes.Actual.RowsBasis = stats.Opt[int64]{}, stats.RowsRange
	deletes.Actual.RowsLow, deletes.Actual.RowsHigh = some(900), some(2500)
	return &stats.Report{
		Tables: []stats.Scorecard{
			{Name: "sales.recent", Format: stats.FormatHive, Status: stats.Skipped, Reason: "it is a view"},
			healthy("sales.stores"), unanalyzed(), deletes, stale(),
			{Name: "hr.salaries", Format: stats.FormatHive, Status: stats.Failed, Reason: "list s3://lake/hr: permission denied"},
		},
		Errors: []stats.SourceError{{Target: "thrift://old:9083", Message: "connection refused"}},
	}
}

// tainted has text in every field that comes from outside.
func tainted(text string) *stats.Report {
	card := stale()
	card.Name, card.Location, card.Reason, card.Faulted = text, text, text, true
	card.Catalog.Source, card.Planner.Basis = text, text
	card.Memory.Key, card.Memory.Exceeds, card.Memory.Columns[0].Name = []string{text}, []string{text}, text
	list := []string{text}
	card.Findings = []stats.Finding{{Code: stats.StatsStale, Severity: stats.Critical,
		Message: text, Advice: text, Columns: list, Partitions: list, Files: list}}
	card.Actions = []stats.Action{{SQL: "ANALYZE TABLE t COMPUTE STATISTICS", Reason: text, Warning: text}}
	readable := card
	readable.Faulted = false
	return &stats.Report{Tables: []stats.Scorecard{card, readable}, Errors: []stats.SourceError{{Target: text, Message: text}}}
}

func render(t testing.TB, format Format, r *stats.Report, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, r, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
