package scoring

import "statvet/stats"

// Overall returns the score that follows from the dimensions, for a caller that
// has taken points from one on evidence of its own.
func Overall(scores stats.Scores, policy Policy) stats.Opt[int] {
	j := &judge{Input: Input{Table: &stats.Table{}}, policy: policy, points: map[stats.Dimension]int{}}
	for dimension, score := range map[stats.Dimension]stats.Opt[int]{
		stats.Completeness: scores.Completeness, stats.Freshness: scores.Freshness,
		stats.Representativeness: scores.Representativeness, stats.Consistency: scores.Consistency,
	} {
		if score.Known {
			j.points[dimension] = score.Value
		}
	}
	if len(j.points) == 0 {
		return stats.Opt[int]{}
	}
	return j.finish().Score
}
