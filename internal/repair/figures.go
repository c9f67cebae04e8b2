package repair

import (
	"maps"
	"strconv"
	"strings"

	"statvet/internal/hmswrite"
)

const (
	sparkRows  = hmswrite.SparkPrefix + "numRows"
	sparkBytes = hmswrite.SparkPrefix + "totalSize"
)

// figures are what the files prove about a table or partition.
type figures struct{ rows, bytes, files int64 }

// additions says which keys to create. Keys that exist are always corrected, so that
// engines agree. Others are created only for the engine that reads them: one that
// nothing maintains would go stale unseen, and Spark falls back on Hive's keys
// whenever an insert has erased its own.
type additions struct{ spark, hiveRows, hiveSizes bool }

// corrected returns the statistics with the figures in place of the old ones.
// Without ownsHiveKeys, Hive's keys describe another folder and are left alone.
func corrected(old map[string]string, f figures, add additions, ownsHiveKeys bool) map[string]string {
	statistics := maps.Clone(old)
	set := func(key string, n int64, create bool) (changed bool) {
		previous, exists := old[key]
		if exists || create {
			statistics[key] = strconv.FormatInt(n, 10)
		}
		return exists && previous != statistics[key]
	}
	// Any key of Spark's hides all of Hive's from it, and it fails without a size.
	if add.spark || hasSparkKeys(old) {
		set(sparkRows, f.rows, true)
		set(sparkBytes, f.bytes, true)
	}
	if !ownsHiveKeys {
		return statistics
	}
	rowsChanged := set(hmswrite.Rows, f.rows, add.hiveRows)
	bytesChanged := set(hmswrite.Bytes, f.bytes, add.hiveSizes)
	set(hmswrite.Files, f.files, add.hiveSizes)
	if rowsChanged || bytesChanged {
		// Writers define rawDataSize in different ways, so footers cannot prove it.
		delete(statistics, hmswrite.RawBytes)
	}
	// The flag lets Hive answer queries from the statistics. It vouched for other figures.
	if statistics[hmswrite.Rows] != old[hmswrite.Rows] || bytesChanged {
		delete(statistics, hmswrite.Accurate)
	}
	return statistics
}

func hasSparkKeys(statistics map[string]string) bool {
	for key := range statistics {
		if strings.HasPrefix(key, hmswrite.SparkPrefix) {
			return true
		}
	}
	return false
}
