package hmswrite

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"statvet/internal/location"
)

// The keys of statistics, and the only ones that this package can change.
const (
	SparkPrefix = "spark.sql.statistics."
	Rows        = "numRows"
	Bytes       = "totalSize"
	Files       = "numFiles"
	RawBytes    = "rawDataSize"
	Accurate    = "COLUMN_STATS_ACCURATE"
)

// ddlTime is the metastore's own record of the last change.
const ddlTime = "transient_lastDdlTime"

func isStatistic(key string) bool {
	return strings.HasPrefix(key, SparkPrefix) || slices.Contains([]string{Rows, Bytes, Files, RawBytes, Accurate}, key)
}

// layout gives the field numbers of a Table or Partition in hive_metastore.thrift.
type layout struct{ createTime, storage, parameters int16 }

const (
	storageLocation = 2
	partitionValues = 1
	tableKeys       = 8
)

// Object is a table or a partition, with every field that the metastore sent.
type Object struct {
	// Partition is the partition's name, or "" for the table.
	Partition string
	raw       value
}

func (o Object) layout() layout {
	if o.Partition == "" {
		return layout{createTime: 4, storage: 7, parameters: 9}
	}
	return layout{createTime: 4, storage: 6, parameters: 7}
}

func (o Object) parameters() map[string]string { return o.raw.field(o.layout().parameters).textMap() }

// Statistics returns the parameters that are statistics.
func (o Object) Statistics() map[string]string {
	statistics := o.parameters()
	maps.DeleteFunc(statistics, func(key, _ string) bool { return !isStatistic(key) })
	return statistics
}

// WithStatistics returns a copy whose statistics are exactly the given ones. It
// passes over any key that is no statistic.
func (o Object) WithStatistics(statistics map[string]string) Object {
	parameters := o.parameters()
	maps.DeleteFunc(parameters, func(key, _ string) bool { return isStatistic(key) })
	for key, value := range statistics {
		if isStatistic(key) {
			parameters[key] = value
		}
	}
	o.raw = o.raw.with(textMap(o.layout().parameters, parameters))
	return o
}

// unstamped leaves out the time of the last change, which the metastore then sets.
func (o Object) unstamped() value {
	parameters := o.parameters()
	delete(parameters, ddlTime)
	return o.raw.with(textMap(o.layout().parameters, parameters))
}

// Location is the folder that Hive takes for the object's.
func (o Object) Location() string {
	return location.Clean(o.raw.field(o.layout().storage).field(storageLocation).text())
}

// Identity tells the object from one that took its name, or was pointed at other data.
func (o Object) Identity() string {
	return fmt.Sprint(o.raw.field(o.layout().createTime).scalar, " ", o.Location())
}

// Fingerprint covers every field but the time of the last change.
func (o Object) Fingerprint() [sha256.Size]byte {
	return sha256.Sum256([]byte(o.unstamped().canonical()))
}
