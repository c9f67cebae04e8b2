package lakehouse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Iceberg's defaults for planning a scan.
const (
	defaultSplitBytes    = 128 << 20
	minAdaptedSplitBytes = 16 << 20
	defaultOpenCostBytes = 4 << 20
	defaultLookback      = 10
	// sparkParallelism is the default of spark.sql.shuffle.partitions. Iceberg takes
	// the cluster's cores instead where there are more.
	sparkParallelism = 200
)

// splitRows returns the row count that Spark reports for a full scan of an
// unpartitioned table.
//
// Iceberg cuts files into splits, packs those into bins, joins neighbours within a
// bin, and credits each result with
//
//	trunc(length / (file size - first split offset) × rows in the file)
//
// so the sum falls short of the true count by less than one row per split.
func splitRows(data []*dataFile, properties map[string]string) int64 {
	packer := packer{
		targetBytes:   targetSplitBytes(data, properties),
		openCostBytes: intProperty(properties, "read.split.open-file-cost", 0, defaultOpenCostBytes),
		lookback:      intProperty(properties, "read.split.planning-lookback", 1, defaultLookback),
	}
	for _, file := range data {
		packer.addFile(file)
	}
	for _, open := range packer.bins {
		packer.rows += open.rows()
	}
	return packer.rows
}

func intProperty(properties map[string]string, key string, least, fallback int64) int64 {
	if value, err := strconv.ParseInt(properties[key], 10, 64); err == nil && value >= least {
		return value
	}
	return fallback
}

// targetSplitBytes is lowered for a scan that would leave task slots idle.
func targetSplitBytes(data []*dataFile, properties map[string]string) int64 {
	target := intProperty(properties, "read.split.target-size", 1, defaultSplitBytes)
	if adaptive, set := properties["read.split.adaptive-size.enabled"]; set && !strings.EqualFold(adaptive, "true") {
		return target
	}
	var scanBytes int64
	for _, file := range data {
		scanBytes += file.sizeBytes + file.deletes.bytes
	}
	if splits := (scanBytes-1)/target + 1; splits >= sparkParallelism {
		return target
	}
	return max(scanBytes/sparkParallelism, min(minAdaptedSplitBytes, target))
}

type split struct {
	file           *dataFile
	offset, length int64
}

func (s split) rows() int64 {
	dataBytes := s.file.sizeBytes
	if s.file.splitOffsets != nil {
		dataBytes -= s.file.splitOffsets[0]
	}
	if s.length == 0 {
		return 0
	}
	return int64(float64(s.length) / float64(dataBytes) * float64(s.file.entry.Rows))
}

// bin keeps only its last split, the one that a neighbour can still join.
type bin struct {
	weight      int64
	earlierRows int64
	last        split
}

func (b *bin) rows() int64 { return b.earlierRows + b.last.rows() }

// packer puts each split into the first open bin that has room, and closes the
// heaviest bin when more than lookback are open.
type packer struct {
	targetBytes, openCostBytes, lookback int64

	bins []*bin
	// rows sums the closed bins.
	rows int64
}

func (p *packer) addFile(file *dataFile) {
	if offsets := file.splitOffsets; offsets != nil && strictlyAscending(offsets) {
		for i, offset := range offsets {
			end := file.sizeBytes
			if i+1 < len(offsets) {
				end = offsets[i+1]
			}
			p.add(split{file, offset, end - offset})
		}
		return
	}
	// A whole split fills a bin, so of a long run only the first few can displace others.
	whole := file.sizeBytes / p.targetBytes
	packed := min(whole, p.lookback)
	for i := range packed {
		p.add(split{file, i * p.targetBytes, p.targetBytes})
	}
	if whole > packed {
		p.rows += (whole - packed) * split{file: file, length: p.targetBytes}.rows()
	}
	if rest := file.sizeBytes % p.targetBytes; rest > 0 {
		p.add(split{file, file.sizeBytes - rest, rest})
	}
}

func strictlyAscending(offsets []int64) bool {
	for i := 1; i < len(offsets); i++ {
		if offsets[i] <= offsets[i-1] {
			return false
		}
	}
	return true
}

func (p *packer) add(s split) {
	weight := max(s.length+s.file.deletes.bytes, (1+s.file.deletes.files)*p.openCostBytes)
	for _, open := range p.bins {
		if open.weight+weight > p.targetBytes {
			continue
		}
		open.weight += weight
		if open.last.file == s.file && open.last.offset+open.last.length == s.offset {
			open.last.length += s.length
		} else {
			open.earlierRows, open.last = open.rows(), s
		}
		return
	}
	p.bins = append(p.bins, &bin{weight: weight, last: s})
	if int64(len(p.bins)) > p.lookback {
		heaviest := slices.MaxFunc(p.bins, func(a, b *bin) int { return cmp.Compare(a.weight, b.weight) })
		p.rows += heaviest.rows()
		p.bins = slices.DeleteFunc(p.bins, func(b *bin) bool { return b == heaviest })
	}
}
