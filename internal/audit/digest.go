package audit

import (
	"fmt"
	"hash/fnv"
	"io"
	"strconv"

	"statvet/stats"
)

// digest sums up the metadata and the files that a verdict depends on.
func digest(v *view) uint64 {
	hash := fnv.New64a()
	table := v.table
	_, _ = fmt.Fprint(hash, table.Location, table.Columns, v.inventory.Groups, v.inventory.Unregistered)
	writeClaims(hash, &table.Claims)
	for i := range table.Partitions {
		_, _ = io.WriteString(hash, table.Partitions[i].Location)
		writeClaims(hash, &table.Partitions[i].Claims)
	}
	var line []byte
	for i := range v.inventory.Files {
		file := &v.inventory.Files[i]
		line = append(append(line[:0], file.Path...), file.Version...)
		line = strconv.AppendInt(strconv.AppendInt(line, file.Size, 10), file.Modified.UnixNano(), 10)
		_, _ = hash.Write(line)
	}
	return hash.Sum64()
}

// writeClaims relies on fmt, which prints maps in the order of their keys.
func writeClaims(w io.Writer, claims *stats.Claims) {
	_, _ = fmt.Fprint(w, claims.Hive, claims.Spark)
}
