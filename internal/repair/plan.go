package repair

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"statvet/internal/audit"
	"statvet/internal/engine"
	"statvet/internal/hmswrite"
	"statvet/internal/human"
	"statvet/internal/journal"
	"statvet/internal/spark"
	"statvet/stats"
)

// batchSize keeps the time short between reading a partition and writing it.
const batchSize = 100

// step is one object's write, and the object as it was when the write was planned.
type step struct {
	journal.Write
	fingerprint [sha256.Size]byte
}

// plan is a table's writes: the partitions', then the table's own.
type plan struct {
	partitions []step
	table      *step
	// after is what the table's own statistics will be.
	after map[string]string
	notes []string
}

// refusal says why an audit proves too little to be written, or returns "".
func refusal(r *audit.Result) string {
	card := &r.Card
	switch {
	case card.Format != stats.FormatHive:
		return fmt.Sprintf("a table of format %s keeps its statistics in its own metadata, not in the metastore", card.Format)
	case r.Table != nil && r.Table.Transactional:
		return "an ACID table's rows cannot be told from its files"
	case card.Status != stats.Audited:
		return "the audit is incomplete: " + card.Reason
	case card.Actual.RowsBasis != stats.RowsExact:
		return "the audit read a sample of the footers; raise --max-footers"
	}
	if i := slices.IndexFunc(r.Inventory.Groups, func(g stats.Group) bool { return g.Missing }); i >= 0 {
		return fmt.Sprintf("the folder of partition %s is missing, so its rows are not known", r.Table.Partitions[i].Name)
	}
	return ""
}

// planner turns one audit into a plan.
type planner struct {
	*audit.Result
	engine     stats.Engine
	staleShare float64
	plan
}

func (p *planner) figures(group int) figures {
	g := p.Inventory.Groups[group]
	return figures{rows: p.Observation.Groups[group].Rows.Value, bytes: g.AnalyzeBytes, files: g.Files}
}

func (p *planner) total() (sum figures) {
	for group := range p.Inventory.Groups {
		f := p.figures(group)
		sum = figures{sum.rows + f.rows, sum.bytes + f.bytes, sum.files + f.files}
	}
	return sum
}

func newStep(object hmswrite.Object, statistics map[string]string) *step {
	old := object.Statistics()
	if maps.Equal(old, statistics) {
		return nil
	}
	return &step{journal.Write{Partition: object.Partition, Identity: object.Identity(), Old: old, New: statistics}, object.Fingerprint()}
}

func (p *planner) build(ctx context.Context, table *hmswrite.Table) error {
	object, err := table.Read(ctx)
	if err != nil {
		return err
	}
	old, total := object.Statistics(), p.total()
	// A datasource table that Hive cannot read has a placeholder for a location.
	ownsHiveKeys := object.Location() == p.Table.Location
	// A healthy table gets no new keys.
	wanting := p.Needs.Table || len(p.Needs.Partitions) > 0 || len(p.Needs.Columns) > 0 ||
		!maps.Equal(old, corrected(old, total, additions{}, ownsHiveKeys))
	forSpark := p.engine == stats.Spark
	add := additions{spark: wanting && forSpark, hiveRows: wanting && !forSpark, hiveSizes: wanting}

	tableAdd := add
	if len(p.Table.PartitionColumns()) > 0 && p.engine != stats.Impala { // the others add up the partitions
		tableAdd.hiveRows, tableAdd.hiveSizes = false, false
	}
	p.after = corrected(old, total, tableAdd, ownsHiveKeys)
	p.planColumns(old, total, add.spark)
	p.table = newStep(object, p.after)
	if !p.Table.CatalogPartitions {
		return nil
	}
	return p.planPartitions(ctx, table, add)
}

func (p *planner) planPartitions(ctx context.Context, table *hmswrite.Table, add additions) error {
	group := 0
	for batch := range slices.Chunk(p.Table.Partitions, batchSize) {
		names := make([]string, len(batch))
		for i := range batch {
			names[i] = batch[i].Name
		}
		objects, err := table.ReadPartitions(ctx, names)
		if err != nil {
			return err
		}
		for _, name := range names {
			object, exists := objects[name]
			if !exists {
				return changedError("partition " + name + " was dropped")
			}
			if s := newStep(object, corrected(object.Statistics(), p.figures(group), add, true)); s != nil {
				p.partitions = append(p.partitions, *s)
			}
			group++
		}
	}
	return nil
}

// planColumns drops those of Spark's column statistics that the new figures would
// pass off as fresh, and with fill adds what footers prove where a column has none.
func (p *planner) planColumns(old map[string]string, total figures, fill bool) {
	if !hasSparkKeys(p.after) {
		return
	}
	var stored map[string]stats.ColumnClaim
	if claim := p.Table.Claims.Spark; claim != nil && !p.moved(old[sparkRows], total.rows) && !p.moved(old[sparkBytes], total.bytes) {
		stored = claim.Columns
	} else if dropAllColumns(p.after) {
		p.notes = append(p.notes, "Spark's column statistics describe other data, and are dropped, as a plain ANALYZE would.")
	}
	if !fill {
		return
	}
	analyzable := map[string]bool{}
	for _, column := range engine.Analyzable(stats.Spark, p.Table) {
		analyzable[column.Name] = true
	}
	faulty := map[string]bool{}
	for _, name := range p.Needs.Columns {
		faulty[name] = true
	}
	for i, column := range p.Table.Columns {
		claim, has := stored[strings.ToLower(column.Name)]
		if !analyzable[column.Name] || has && !faulty[column.Name] && claim.Distinct.Known && claim.Nulls.Value <= total.rows {
			continue
		}
		proven := provenColumn(p.Result, column, p.Observation.Columns[i])
		if has && !claim.Distinct.Known && proven == nil {
			continue
		}
		dropColumn(p.after, column.Name)
		for ending, value := range proven {
			p.after[columnPrefix+column.Name+"."+ending] = value
		}
	}
}

// moved reports whether a stored figure is unreadable or stale by the policy.
func (p *planner) moved(stored string, actual int64) bool {
	n, err := strconv.ParseInt(stored, 10, 64)
	return err != nil || n != actual && float64(max(n-actual, actual-n)) >= p.staleShare*float64(n)
}

// sparkAfter returns the size that Spark will plan with once the plan is carried out.
func (p *planner) sparkAfter(conf *spark.Conf) stats.Opt[int64] {
	number := func(key string) stats.Opt[int64] {
		n, err := strconv.ParseInt(p.after[key], 10, 64)
		return stats.Opt[int64]{Value: n, Known: err == nil}
	}
	table := *p.Table
	table.Claims = stats.Claims{Hive: stats.Claim{Rows: number(hmswrite.Rows), Bytes: number(hmswrite.Bytes), RawBytes: number(hmswrite.RawBytes)}}
	if hasSparkKeys(p.after) {
		table.Claims.Spark = &stats.Claim{Rows: number(sparkRows), Bytes: number(sparkBytes), Columns: map[string]stats.ColumnClaim{}}
		for _, column := range table.Columns {
			if length := number(columnPrefix + column.Name + ".avgLen"); length.Known {
				table.Claims.Spark.Columns[strings.ToLower(column.Name)] = stats.ColumnClaim{AvgLen: stats.Some(float64(length.Value))}
			}
		}
	}
	return conf.Believed(spark.Facts{Table: &table, Inventory: p.Inventory, Actual: p.Card.Actual, Memory: p.Card.Memory}).Bytes
}

// harm describes the unsafe broadcast that would follow the repair, or returns "".
// For another engine's repair, one that Spark would make anyway does not count.
func (p *planner) harm(conf *spark.Conf, after stats.Opt[int64]) string {
	memory := p.Card.Memory
	if !after.Known || !conf.Broadcasts(after.Value) || len(memory.Exceeds) == 0 || p.engine != stats.Spark && p.Card.Planner.Broadcast.Value {
		return ""
	}
	return fmt.Sprintf("afterwards Spark would plan with %s and broadcast the table, which takes about %s in memory and exceeds %s",
		human.Bytes(after.Value), human.Bytes(memory.BroadcastBytes.Value), strings.Join(memory.Exceeds, " and "))
}

func (p *plan) steps() []step {
	if p.table == nil {
		return p.partitions
	}
	return append(slices.Clip(p.partitions), *p.table)
}
