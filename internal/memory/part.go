package memory

import (
	"cmp"
	"math"
	"slices"

	"statvet/parquetfooter"
	"statvet/stats"
)

// candidate is a chunk that may be sampled.
type candidate struct {
	// priority is the chunk's weight over a number from 0 to 1. The n highest
	// priorities are a sample in proportion to weight, for every n.
	priority, weight float64
	path             string
	rowGroup         int
	rows             int64
	// live is the share of the file's rows that are not deleted.
	live  float64
	chunk parquetfooter.Chunk
	term  *term
	prior prior
}

// shortlist keeps the candidates of the highest priority, in descending order.
type shortlist []*candidate

func (s shortlist) admits(priority float64, capacity int) bool {
	return len(s) < capacity || capacity > 0 && priority >= s[len(s)-1].priority
}

// insert copies what the candidate's chunk borrows from its footer.
func (s *shortlist) insert(c *candidate, capacity int) {
	at, _ := slices.BinarySearchFunc(*s, c, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.path, b.path), cmp.Compare(a.rowGroup, b.rowGroup))
	})
	c.chunk.Min, c.chunk.Max = nil, nil
	c.chunk.DefinitionLevels = slices.Clone(c.chunk.DefinitionLevels)
	c.chunk.RepetitionLevels = slices.Clone(c.chunk.RepetitionLevels)
	*s = slices.Insert(*s, at, c)
	*s = (*s)[:min(len(*s), capacity)]
}

// totals sums priors.
type totals struct{ low, mid, high, decoded, firm, units, doubt sum }

func (t *totals) add(p *prior, live float64) {
	t.low.add(live * p.row.low)
	t.mid.add(live * p.row.mid)
	t.high.add(live * p.row.high)
	t.decoded.add(live * p.decoded)
	t.firm.add(live * p.firm)
	t.units.add(live * p.units)
	t.doubt.add(live * p.doubt)
}

func (t *totals) row() span { return span{float64(t.low), float64(t.mid), float64(t.high)} }

// part holds the chunks of one term and stratum.
type part struct {
	// settled sums the chunks that a sample cannot improve, and open the others.
	settled, open totals
	openChunks    int
	// declared is set if a size came from SizeStatistics or level histograms.
	declared   bool
	candidates shortlist
	// tried counts the candidates dealt with, and leastBytes is raised when one starved.
	tried        int
	leastBytes   int64
	measurements []measurement
}

// measurement is what pages showed about a candidate, before deletes.
type measurement struct {
	*candidate
	row, decoded, values, squares float64
	// stdErr is the standard error of row, and slack an error that no sample removes.
	stdErr, slack float64
}

// figures is the estimate of a part, or of several.
type figures struct {
	// row's bounds hold what is not sampled; variance is the sampling error's.
	row             span
	variance        float64
	decoded, values float64
	// scatter sums the squared deviations of the values' lengths from their mean.
	scatter  float64
	evidence stats.Evidence
}

func (p *part) figures() figures {
	f := figures{
		row: p.settled.row(), decoded: float64(p.settled.decoded), values: float64(p.settled.units),
		evidence: stats.EvidenceFooter,
	}
	if p.declared {
		f.evidence = stats.EvidenceSizeStatistics
	}
	if len(p.measurements) == 0 {
		f.row = f.row.plus(p.open.row())
		f.decoded += float64(p.open.decoded)
		f.values += float64(p.open.units)
		return f
	}
	if !p.declared {
		f.evidence = stats.EvidenceSample
	}
	row, variance := p.extend(float64(p.open.mid), func(m *measurement) (float64, float64) { return m.row, m.prior.row.mid })
	decoded, _ := p.extend(float64(p.open.decoded), func(m *measurement) (float64, float64) { return m.decoded, m.prior.decoded })
	var units, values, scatter, slack, within, doubt float64
	for _, m := range p.measurements {
		units += m.live * m.prior.units
		doubt += m.live * m.prior.doubt
		values += m.live * m.values
		scatter += m.live * max(m.squares-m.decoded*m.decoded/max(m.values, 1), 0)
		slack += m.live * m.slack
		within += m.live * m.stdErr
	}
	scale := float64(p.open.units) / max(units, 1)
	// Every chunk is read by the same rule, so its errors do not cancel in full.
	within *= float64(p.open.doubt) / max(doubt, 1) / math.Pow(float64(len(p.measurements)), 0.25)
	f.row = f.row.plus(span{max(row-scale*slack, 0), row, row + scale*slack})
	f.variance = variance + within*within
	f.decoded += decoded
	f.values += scale * values
	f.scatter = scale * scatter
	return f
}

// extend estimates a total over all open chunks from the measured ones. A chunk
// that was not measured gets its footer's figure plus the measured error per unit.
// That figure is the footer's guess or only its firm part, whichever fits better.
func (p *part) extend(guessTotal float64, of func(*measurement) (measured, guess float64)) (total, variance float64) {
	total, variance = p.extendFrom(guessTotal, of)
	firm, firmVariance := p.extendFrom(float64(p.open.firm), func(m *measurement) (float64, float64) {
		measured, _ := of(m)
		return measured, m.prior.firm
	})
	if firmVariance <= variance {
		return firm, firmVariance
	}
	return total, variance
}

func (p *part) extendFrom(baseTotal float64, of func(*measurement) (measured, base float64)) (total, variance float64) {
	// A chunk of weight w was sampled with probability w/threshold, and so stands
	// for threshold/w - 1 others. Each keeps a small say, in case all were certain.
	threshold := 0.0
	if p.tried < len(p.candidates) {
		threshold = p.candidates[p.tried].priority
	}
	others := func(m *measurement) float64 { return m.live * max(threshold/m.weight-1, 0.01) }
	restBase, restUnits := baseTotal, float64(p.open.units)
	var residuals, units, unitSquares, measuredRest float64
	for i := range p.measurements {
		m := &p.measurements[i]
		measured, base := of(m)
		total += m.live * measured
		restBase -= m.live * base
		restUnits -= m.live * m.prior.units
		residuals += others(m) * (measured - base)
		measuredRest += others(m) * (measured - m.prior.firm)
		units += others(m) * m.prior.units
		unitSquares += math.Pow(others(m)*m.prior.units, 2)
	}
	if len(p.measurements) == p.openChunks || units <= 0 {
		return total, 0
	}
	perUnit, squares := residuals/units, 0.0
	for i := range p.measurements {
		m := &p.measurements[i]
		measured, base := of(m)
		squares += math.Pow(others(m)*(measured-base-perUnit*m.prior.units)/units, 2)
	}
	// A few chunks that agree do not prove that the others do: allow for a
	// difference of half the guessed size in one chunk in n.
	n := units * units / unitSquares
	unseen := max(math.Abs(measuredRest/units), word/2) / 2 / n
	perUnitVariance := squares*n/max(n-1, 0.5) + unseen*unseen
	return total + max(restBase+perUnit*restUnits, 0), perUnitVariance * restUnits * restUnits
}
