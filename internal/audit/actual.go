package audit

import (
	"slices"

	"statvet/stats"
)

// actual returns what the files show. Where some could not be read, the rows of
// the others are a lower bound.
func actual(v *view, observation *stats.Observation, readableRows int64) stats.Actual {
	groups := v.inventory.Groups
	incomplete := slices.ContainsFunc(groups, func(g stats.Group) bool { return g.Incomplete }) ||
		len(groups) == 0 && len(v.inventory.Problems) > 0
	// With every folder gone, the likelier cause is storage that is not mounted here.
	unreachable := len(groups) > 0 && !slices.ContainsFunc(groups, func(g stats.Group) bool { return !g.Missing })

	var a stats.Actual
	switch {
	case v.table.Snapshot != nil:
		a = icebergRows(v.table.Snapshot, observation)
	case v.table.Format == stats.FormatDelta:
		a = deltaRows(v.table.Log, observation, readableRows)
	case observation.Rows.Known && !incomplete && !unreachable:
		a = footerRows(observation)
	case readableRows > 0:
		a.RowsLow = stats.Some(readableRows)
	}
	if incomplete || unreachable {
		return a
	}
	a.Files, a.Bytes, a.UncompressedBytes = stats.Some(int64(len(v.inventory.Files))), stats.Some[int64](0), observation.UncompressedBytes
	for i := range v.inventory.Files {
		a.Bytes.Value += v.inventory.Files[i].Size
	}
	return a
}

func footerRows(o *stats.Observation) stats.Actual {
	a := stats.Actual{Rows: o.Rows, RowsBasis: stats.RowsExact, RowsLow: stats.Some(o.RowsLow), RowsHigh: stats.Some(o.RowsHigh)}
	if o.Sampled {
		a.RowsBasis = stats.RowsEstimate
	}
	return a
}

// icebergRows subtracts the deletes from the rows in the manifests, or from those in
// the footers where all were read: a manifest can be wrong about its file.
func icebergRows(s *stats.Snapshot, o *stats.Observation) stats.Actual {
	rows := s.DataRows
	if o.Rows.Known && !o.Sampled {
		rows = o.Rows.Value
	}
	live := max(0, rows-s.DeletedRows.Value)
	a := stats.Actual{RowsBasis: stats.RowsRange, RowsLow: stats.Some(max(0, live-s.EqualityReach)), RowsHigh: stats.Some(live)}
	switch {
	case !s.DeletedRows.Known && s.DeleteFiles > 0:
		a.RowsLow = stats.Some[int64](0)
	case s.EqualityReach == 0:
		a.Rows, a.RowsBasis = a.RowsHigh, stats.RowsExact
	}
	return a
}

// deltaRows subtracts the deletion vectors from the rows in the footers, or from
// those in the log where not all footers were read.
func deltaRows(log *stats.Log, o *stats.Observation, readableRows int64) stats.Actual {
	a := footerRows(o)
	switch {
	case o.Rows.Known && !o.Sampled:
	case log.Rows.Known:
		a = stats.Actual{Rows: log.Rows, RowsBasis: stats.RowsExact, RowsLow: log.Rows, RowsHigh: log.Rows}
	case !o.Rows.Known && log.DeletedRows.Known:
		return stats.Actual{RowsLow: stats.Some(max(0, readableRows-log.DeletedRows.Value))}
	case !o.Rows.Known:
		return stats.Actual{}
	}
	if !log.DeletedRows.Known {
		return stats.Actual{RowsBasis: stats.RowsRange, RowsLow: stats.Some[int64](0), RowsHigh: a.RowsHigh}
	}
	for _, rows := range []*stats.Opt[int64]{&a.Rows, &a.RowsLow, &a.RowsHigh} {
		rows.Value = max(0, rows.Value-log.DeletedRows.Value)
	}
	return a
}

// likelyRows picks one count from a range: an equality delete usually removes one row.
func likelyRows(table *stats.Table, a stats.Actual) int64 {
	if a.Rows.Known || table.Snapshot == nil {
		return a.Rows.Or(a.RowsHigh.Value)
	}
	return max(a.RowsLow.Value, a.RowsHigh.Value-table.Snapshot.EqualityDeletes)
}
