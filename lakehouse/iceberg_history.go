package lakehouse

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"statvet/stats"
)

// claim returns the totals of the snapshot's summary.
func (s *snapshotEntry) claim() stats.Claim {
	var claim stats.Claim
	total := func(key string) stats.Opt[int64] {
		text, set := s.Summary[key]
		value, err := strconv.ParseInt(text, 10, 64)
		if set && err != nil {
			claim.Malformed = append(claim.Malformed, fmt.Sprintf("%s is %q, not a whole number", key, text))
		}
		if err != nil || value == -1 {
			return stats.Opt[int64]{}
		}
		return stats.Some(value)
	}
	claim.Rows = total("total-records")
	claim.Bytes = total("total-files-size")
	claim.Files = total("total-data-files")
	return claim
}

// changedRows counts the rows that the snapshot's commit added or deleted.
func (s *snapshotEntry) changedRows() stats.Opt[int64] {
	if s.Summary["operation"] == "replace" {
		return stats.Some[int64](0)
	}
	// Writers leave out counts of zero, but a summary without any count says nothing.
	_, counted := s.Summary["total-records"]
	valid := true
	count := func(key string) int64 {
		text, set := s.Summary[key]
		if !set {
			return 0
		}
		value, err := strconv.ParseInt(text, 10, 64)
		counted, valid = true, valid && err == nil && value >= 0
		return value
	}
	// A new deletion vector or delete file repeats the positions of the one that it replaces.
	positions := max(count("added-position-deletes")-count("removed-position-deletes"), 0)
	rows := count("added-records") + count("deleted-records") + count("added-equality-deletes") + positions
	if !counted || !valid {
		return stats.Opt[int64]{}
	}
	return stats.Some(rows)
}

// pastSnapshot relates a snapshot to the current one.
type pastSnapshot struct {
	// commits is the distance along the ancestry, or detached.
	commits           int
	rows, changedRows stats.Opt[int64]
}

const detached = math.MaxInt

// history holds the snapshots that have not expired, by id.
type history map[int64]pastSnapshot

func (m *metadata) history() history {
	past := history{}
	unvisited := map[int64]*snapshotEntry{}
	for i := range m.Snapshots {
		snapshot := &m.Snapshots[i]
		unvisited[snapshot.ID] = snapshot
		past[snapshot.ID] = pastSnapshot{commits: detached, rows: snapshot.claim().Rows}
	}
	changed := stats.Some[int64](0)
	for id, commits := m.CurrentSnapshotID, 0; id != nil && unvisited[*id] != nil; commits++ {
		snapshot := unvisited[*id]
		delete(unvisited, *id) // ends a corrupt ancestry that loops
		past[*id] = pastSnapshot{commits, past[*id].rows, changed}
		if step := snapshot.changedRows(); changed.Known && step.Known {
			changed.Value += step.Value
		} else {
			changed = stats.Opt[int64]{}
		}
		id = snapshot.ParentID
	}
	return past
}

func (h history) find(id int64) pastSnapshot {
	if past, ok := h[id]; ok {
		return past
	}
	return pastSnapshot{commits: detached}
}

// nearestFirst orders statistics files along the ancestry, with detached ones last.
func (h history) nearestFirst(files []statisticsFile) []statisticsFile {
	return slices.SortedStableFunc(slices.Values(files), func(a, b statisticsFile) int {
		return cmp.Compare(h.find(a.SnapshotID).commits, h.find(b.SnapshotID).commits)
	})
}

// describe relates a statistics file at loc to the current snapshot.
func (h history) describe(snapshotID int64, loc string) stats.SnapshotStatistics {
	past := h.find(snapshotID)
	lineage := stats.Ancestor
	switch past.commits {
	case 0:
		lineage = stats.Current
	case detached:
		lineage = stats.Detached
	}
	return stats.SnapshotStatistics{
		SnapshotID: snapshotID, Location: loc, Lineage: lineage, Rows: past.rows, ChangedRows: past.changedRows,
	}
}
