package scoring

import "fmt"

// Policy holds the choices that scores depend on. Start from DefaultPolicy.
type Policy struct {
	// StaleShare is the share of the data that must change for statistics to be stale.
	StaleShare float64 `yaml:"stale_share"`
	// ColumnPoints is the part of completeness that column statistics earn, where
	// the engine uses them.
	ColumnPoints float64 `yaml:"column_points"`
	// JoinKeyWeight is how many other columns a join key counts for.
	JoinKeyWeight float64 `yaml:"join_key_weight"`
	// WideColumns is the number of columns above which Spark needs statistics only
	// for a table's join keys, if any are known.
	WideColumns int `yaml:"wide_columns"`
	// RequireColumnStats asks for column statistics although Spark's cost-based
	// optimizer is off, for sites where single jobs turn it on.
	RequireColumnStats bool `yaml:"require_column_stats"`
	// Weights are the dimensions' weights in the mean that makes half of the overall score.
	Weights Weights `yaml:"weights"`
}

// Weights has a weight for each dimension.
type Weights struct {
	Completeness       float64 `yaml:"completeness"`
	Freshness          float64 `yaml:"freshness"`
	Representativeness float64 `yaml:"representativeness"`
	Consistency        float64 `yaml:"consistency"`
}

// DefaultPolicy returns the policy that applies unless the user gives another.
func DefaultPolicy() Policy {
	return Policy{
		StaleShare:    0.1, // where PostgreSQL and Oracle analyze again
		ColumnPoints:  40,  // less than half: sizes decide more plans than columns do
		JoinKeyWeight: 5,
		WideColumns:   50,
		Weights:       Weights{Completeness: 1, Freshness: 1, Representativeness: 1, Consistency: 1},
	}
}

// Validate names the first value that is out of range.
func (p Policy) Validate() error {
	for _, field := range []struct {
		name             string
		value, low, high float64
	}{
		{"stale_share", p.StaleShare, 0.0001, 1},
		{"column_points", p.ColumnPoints, 0, 90},
		{"join_key_weight", p.JoinKeyWeight, 1, 1000},
		{"wide_columns", float64(p.WideColumns), 0, 1e6},
		{"weights.completeness", p.Weights.Completeness, 0.01, 100},
		{"weights.freshness", p.Weights.Freshness, 0.01, 100},
		{"weights.representativeness", p.Weights.Representativeness, 0.01, 100},
		{"weights.consistency", p.Weights.Consistency, 0.01, 100},
	} {
		if inRange := field.value >= field.low && field.value <= field.high; !inRange {
			return fmt.Errorf("%s: %v is not between %v and %v", field.name, field.value, field.low, field.high)
		}
	}
	return nil
}
