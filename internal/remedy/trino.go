package remedy

import (
	"fmt"
	"strings"

	"statvet/internal/partition"
)

func (p *plan) trino() {
	name := p.nameParts()
	p.register(fmt.Sprintf("CALL system.sync_partition_metadata(%s, %s, 'ADD', false)", trinoString(name[0]), trinoString(name[1])))
	if !p.needsAnalysis() {
		return
	}
	analyze := "ANALYZE " + joinEach(name, ".", doubleQuote)
	targets, all := p.targets()
	if all || len(targets) == 0 {
		p.analyze(analyze, "Stores row counts and column statistics.", p.tableBytes())
		return
	}
	var arrays []string
	var bytes int64
	for _, t := range targets {
		values := make([]string, len(t.values))
		for i, value := range t.values {
			values[i] = trinoString(value.Or(partition.Null))
		}
		arrays = append(arrays, "ARRAY["+strings.Join(values, ", ")+"]")
		bytes += t.bytes
	}
	p.analyze(analyze+" WITH (partitions = ARRAY["+strings.Join(arrays, ", ")+"])",
		"Stores row counts and column statistics for the partitions that need them.", bytes)
}

func (p *plan) trinoIceberg() {
	name := p.nameParts()
	if p.IcebergCatalog != "" {
		name = append([]string{p.IcebergCatalog}, name...)
	}
	table := joinEach(name, ".", doubleQuote)
	if p.needs.Rewrite {
		// Files above the threshold are left alone, deletes and all.
		p.rewrite("ALTER TABLE " + table + " EXECUTE optimize(file_size_threshold => '1TB')")
	}
	if len(p.needs.Columns) > 0 || p.needs.Rewrite {
		p.analyze("ANALYZE "+table, "Stores distinct counts for the current snapshot.", p.tableBytes())
	}
}
