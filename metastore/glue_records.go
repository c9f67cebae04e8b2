package metastore

import (
	"math"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	hms "github.com/beltran/gohive/hive_metastore"
)

// Glue's records are the metastore's under other names. They are turned into those
// here, so that one body of code reads both.

func glueTable(db string, raw *types.Table) *hms.Table {
	return &hms.Table{
		DbName: db, TableName: aws.ToString(raw.Name), TableType: aws.ToString(raw.TableType),
		Parameters: raw.Parameters, PartitionKeys: glueColumns(raw.PartitionKeys), Sd: glueStorage(raw.StorageDescriptor),
	}
}

func glueColumns(columns []types.Column) []*hms.FieldSchema {
	fields := make([]*hms.FieldSchema, len(columns))
	for i, column := range columns {
		fields[i] = &hms.FieldSchema{Name: aws.ToString(column.Name), Type: aws.ToString(column.Type)}
	}
	return fields
}

func glueStorage(raw *types.StorageDescriptor) *hms.StorageDescriptor {
	if raw == nil {
		return nil
	}
	sd := &hms.StorageDescriptor{
		Cols: glueColumns(raw.Columns), Location: aws.ToString(raw.Location), InputFormat: aws.ToString(raw.InputFormat),
		NumBuckets: raw.NumberOfBuckets, BucketCols: raw.BucketColumns,
	}
	if serde := raw.SerdeInfo; serde != nil {
		sd.SerdeInfo = &hms.SerDeInfo{SerializationLib: aws.ToString(serde.SerializationLibrary), Parameters: serde.Parameters}
	}
	for _, order := range raw.SortColumns {
		sd.SortCols = append(sd.SortCols, &hms.Order{Col: aws.ToString(order.Column)})
	}
	return sd
}

func glueStatistics(raw *types.ColumnStatisticsData) *hms.ColumnStatisticsData {
	var data hms.ColumnStatisticsData
	switch {
	case raw == nil:
	case raw.LongColumnStatisticsData != nil:
		s := raw.LongColumnStatisticsData
		data.LongStats = &hms.LongColumnStatsData{NumNulls: s.NumberOfNulls, NumDVs: s.NumberOfDistinctValues}
		data.LongStats.LowValue, data.LongStats.HighValue = glueRange(s.MinimumValue, s.MaximumValue)
	case raw.DoubleColumnStatisticsData != nil:
		s := raw.DoubleColumnStatisticsData
		data.DoubleStats = &hms.DoubleColumnStatsData{NumNulls: s.NumberOfNulls, NumDVs: s.NumberOfDistinctValues}
		data.DoubleStats.LowValue, data.DoubleStats.HighValue = glueRange(s.MinimumValue, s.MaximumValue)
	case raw.DecimalColumnStatisticsData != nil:
		s := raw.DecimalColumnStatisticsData
		data.DecimalStats = &hms.DecimalColumnStatsData{
			NumNulls: s.NumberOfNulls, NumDVs: s.NumberOfDistinctValues, LowValue: glueDecimal(s.MinimumValue), HighValue: glueDecimal(s.MaximumValue),
		}
	case raw.DateColumnStatisticsData != nil:
		s := raw.DateColumnStatisticsData
		data.DateStats = &hms.DateColumnStatsData{
			NumNulls: s.NumberOfNulls, NumDVs: s.NumberOfDistinctValues, LowValue: glueDate(s.MinimumValue), HighValue: glueDate(s.MaximumValue),
		}
	case raw.StringColumnStatisticsData != nil:
		s := raw.StringColumnStatisticsData
		data.StringStats = &hms.StringColumnStatsData{NumNulls: s.NumberOfNulls, NumDVs: s.NumberOfDistinctValues, AvgColLen: s.AverageLength, MaxColLen: s.MaximumLength}
	case raw.BinaryColumnStatisticsData != nil:
		s := raw.BinaryColumnStatisticsData
		data.BinaryStats = &hms.BinaryColumnStatsData{NumNulls: s.NumberOfNulls, AvgColLen: s.AverageLength, MaxColLen: s.MaximumLength}
	case raw.BooleanColumnStatisticsData != nil:
		s := raw.BooleanColumnStatisticsData
		data.BooleanStats = &hms.BooleanColumnStatsData{NumNulls: s.NumberOfNulls, NumTrues: s.NumberOfTrues, NumFalses: s.NumberOfFalses}
	}
	return &data
}

// glueRange takes two zeros for no range: the SDK reads a missing bound as 0.
func glueRange[T int64 | float64](low, high T) (*T, *T) {
	if low == 0 && high == 0 {
		return nil, nil
	}
	return &low, &high
}

func glueDecimal(raw *types.DecimalNumber) *hms.Decimal {
	if raw == nil || raw.Scale < math.MinInt16 || raw.Scale > math.MaxInt16 {
		return nil
	}
	return &hms.Decimal{Unscaled: raw.UnscaledValue, Scale: int16(raw.Scale)}
}

// glueDate takes the nearest midnight in UTC, since a writer may have used its own.
func glueDate(at *time.Time) *hms.Date {
	if at == nil {
		return nil
	}
	return &hms.Date{DaysSinceEpoch: int64(math.Round(float64(at.Unix()) / secondsPerDay))}
}
