// Package memory estimates what a table takes in Spark's memory.
package memory

import (
	"context"

	"statvet/parquetfooter"
	"statvet/stats"
)

// DefaultSampleBytes is the page budget of one table.
const DefaultSampleBytes = 4 << 20

// Options says what to estimate.
type Options struct {
	SampleBytes int64
	Columns     []string
	Keys        []string
}

// Input is what is known once the footers have been read.
type Input struct {
	Observation             *stats.Observation
	Rows, RowsLow, RowsHigh int64
	Distinct                map[string]int64
	Cluster                 Cluster
}

// Estimator gathers one table's footers.
type Estimator struct{}

// NewEstimator prepares an estimate of the table.
func NewEstimator(table *stats.Table, inventory *stats.Inventory, opts Options) *Estimator {
	return &Estimator{}
}

// Add takes in one footer.
func (e *Estimator) Add(file *stats.DataFile, footer *parquetfooter.Footer, fields []int) {}

// Finish returns the estimate. Sizes are unknown until the model is in place.
func (e *Estimator) Finish(ctx context.Context, storage stats.Storage, in Input) (stats.Memory, error) {
	return stats.Memory{BudgetBytes: stats.Some(in.Cluster.Budget())}, ctx.Err()
}
