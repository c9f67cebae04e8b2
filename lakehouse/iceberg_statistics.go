package lakehouse

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/puffin"

	"statvet/stats"
)

// maxConflicts keeps the description of a wholly wrong statistics file short.
const maxConflicts = 10

// readStatistics takes distinct counts from the table metadata, as Spark and Trino
// do. Of the Puffin files, which hold the sketches, it checks only the size.
func readStatistics(ctx context.Context, files tableFiles, listed []statisticsFile, past history, columns []stats.Column) []stats.SnapshotStatistics {
	if len(listed) == 0 {
		return nil
	}
	names := map[int]string{}
	for _, column := range columns {
		names[column.ID] = strings.ToLower(column.Name)
	}
	listed = past.nearestFirst(listed)
	described := make([]stats.SnapshotStatistics, len(listed))
	forEach(len(listed), func(i int) {
		file := past.describe(listed[i].SnapshotID, files.resolve(listed[i].Path))
		file.Columns, file.Malformed = distinctCounts(listed[i].Blobs, names)
		for _, blob := range listed[i].Blobs {
			if len(blob.FieldIDs) > 0 && names[blob.FieldIDs[0]] == "" && !hasField(columns, blob.FieldIDs[0]) {
				file.DroppedColumns++
			}
		}
		if err := files.checkSize(ctx, file.Location, listed[i].SizeBytes); err != nil {
			file.Err = fmt.Errorf("statistics file %s: %w", file.Location, err)
		}
		described[i] = file
	})
	return described
}

func hasField(columns []stats.Column, id int) bool {
	return slices.ContainsFunc(columns, func(c stats.Column) bool { return c.ID == id || hasField(c.Type.Fields, id) })
}

// distinctCounts leaves out columns that were dropped, nested fields and column groups.
func distinctCounts(blobs []blobMetadata, names map[int]string) (columns map[string]stats.ColumnClaim, malformed []string) {
	columns = map[string]stats.ColumnClaim{}
	for _, blob := range blobs {
		if blob.Type != string(puffin.BlobTypeDataSketchesTheta) || len(blob.FieldIDs) != 1 {
			continue
		}
		name, current := names[blob.FieldIDs[0]]
		text := blob.Properties["ndv"]
		if !current || text == "" {
			continue
		}
		if distinct, err := strconv.ParseInt(text, 10, 64); err == nil {
			columns[name] = stats.ColumnClaim{Distinct: stats.Some(distinct)}
		} else {
			malformed = append(malformed, fmt.Sprintf("ndv of column %s is %q, not a whole number", name, text))
		}
	}
	return columns, malformed
}

// readPartitionStatistics reads the nearest partition statistics file, if there is one.
func readPartitionStatistics(ctx context.Context, files tableFiles, listed []statisticsFile, past history, live *liveFiles) *stats.SnapshotStatistics {
	if len(listed) == 0 {
		return nil
	}
	nearest := past.nearestFirst(listed)[0]
	file := past.describe(nearest.SnapshotID, files.resolve(nearest.Path))
	source := recordFile{
		path: file.Location, format: formatParquet, sizeBytes: nearest.SizeBytes,
		numbers: []string{"data_record_count", "data_file_count", "total_data_file_size_in_bytes"},
	}
	if extension := path.Ext(file.Location); extension == ".avro" || extension == ".orc" {
		source.format = extension[1:]
	}
	var rows int64
	claimed := map[dataTotals]int{}
	err := source.scan(ctx, files, func(_ []byte, numbers []int64) {
		rows += numbers[0]
		// A partition that was emptied keeps a row of zeros.
		if totals := (dataTotals{numbers[0], numbers[1], numbers[2]}); totals != (dataTotals{}) {
			claimed[totals]++
		}
	})
	if err != nil {
		file.Rows, file.Err = stats.Opt[int64]{}, fmt.Errorf("partition statistics file %s: %w", file.Location, err)
		return &file
	}
	file.Rows = stats.Some(rows)
	if file.Lineage == stats.Current {
		file.Conflicts = partitionConflicts(claimed, live.partitions())
	}
	return &file
}

// partitionConflicts pairs each partition with a row that has its figures, and
// describes what is left on either side. It takes the paired rows out of claimed.
func partitionConflicts(claimed map[dataTotals]int, actual map[partition]dataTotals) []string {
	var conflicts []string
	for key, totals := range actual {
		if claimed[totals] > 0 {
			claimed[totals]--
			continue
		}
		conflicts = append(conflicts, fmt.Sprintf("partition (%s) has %s by the manifests, but not by the statistics", key.values.Value(), totals))
	}
	for totals, count := range claimed {
		if count > 0 {
			conflicts = append(conflicts, fmt.Sprintf("the statistics list a partition with %s, but the manifests do not", totals))
		}
	}
	slices.Sort(conflicts)
	if more := len(conflicts) - maxConflicts; more > 0 {
		return append(conflicts[:maxConflicts], fmt.Sprintf("and %d more", more))
	}
	return conflicts
}

func (t dataTotals) String() string {
	return fmt.Sprintf("%d rows in %d files of %d bytes", t.rows, t.files, t.bytes)
}
