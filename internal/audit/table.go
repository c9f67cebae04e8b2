package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"statvet/internal/listing"
	"statvet/lakehouse"
	"statvet/scoring"
	"statvet/stats"
)

// Result is a table's scorecard and what it rests on. Table, Inventory and
// Observation are nil if the table was skipped or failed.
type Result struct {
	Card        stats.Scorecard
	Table       *stats.Table
	Inventory   *stats.Inventory
	Observation *stats.Observation
	Needs       scoring.Needs
}

// maxLooks bounds the audits of a table that keeps changing.
const maxLooks = 3

// Audit audits a table that Tables, Find or Reload returned, and leaves it as it
// is. Nothing locks a table, so findings count only once a second look shows that
// neither its metadata nor its files changed meanwhile.
func (s *Source) Audit(ctx context.Context, table *stats.Table) (result *Result) {
	a := s.auditor
	defer func() {
		if cause := recover(); cause != nil {
			result = &Result{Card: a.Failure(table, fmt.Errorf("internal error, please report it: %v", cause))}
		}
	}()
	if reason := unauditable(table); reason != "" {
		return &Result{Card: a.blank(table, stats.Skipped, reason)}
	}
	now, err := s.look(ctx, table)
	for looks := 1; ; looks++ {
		if err == nil {
			result, err = a.measure(ctx, now)
		}
		if err != nil {
			result = &Result{Card: a.Failure(table, err)}
		}
		if ctx.Err() != nil || !doubtful(result, err) {
			return result
		}
		next, nextErr := s.lookAgain(ctx, table, now)
		switch {
		case errors.Is(nextErr, ErrGone):
			return &Result{Card: a.Failure(table, nextErr)}
		case nextErr != nil, next == nil:
			return result
		case looks == maxLooks:
			return unsettled(result)
		}
		now, err = next, nil
	}
}

func unauditable(table *stats.Table) string {
	switch {
	case table.View:
		return "a view has no files or statistics of its own"
	case table.Format == stats.FormatDelta:
		return "Delta tables are not read yet"
	case table.Format == stats.FormatHudi:
		return "Hudi tables are not read yet"
	case table.Location == "" && table.Format != stats.FormatIceberg:
		return fmt.Sprintf("a %s table has no files to compare with", cmp.Or(table.FileFormat, "federated"))
	}
	return ""
}

// view is a table's metadata and files at one moment.
type view struct {
	table     *stats.Table
	inventory *stats.Inventory
	// digest covers both as they were read.
	digest uint64
}

func (s *Source) look(ctx context.Context, described *stats.Table) (*view, error) {
	table := *described
	v, storage := &view{table: &table}, s.auditor.opts.Storage
	var err error
	if table.Format == stats.FormatIceberg {
		v.inventory, err = lakehouse.ReadIceberg(ctx, storage, &table)
		return v, err
	}
	if err = s.catalog.load(ctx, &table); err != nil {
		return nil, err
	}
	if v.inventory, err = listing.List(ctx, storage, &table, s.auditor.opts.Engine); err != nil {
		return nil, err
	}
	v.digest = digest(v)
	return v, nil
}

// doubtful reports whether a writer at work could explain the result. An Iceberg
// snapshot never changes, but its files go when it expires.
func doubtful(result *Result, err error) bool {
	card := &result.Card
	switch {
	case card.Format == stats.FormatIceberg:
		return card.Faulted
	case err != nil:
		return false
	case card.Format == stats.FormatParquet:
		return card.Faulted
	}
	return slices.ContainsFunc(card.Findings, func(f stats.Finding) bool {
		return f.Severity != stats.Info && f.Code != stats.UnsafeBroadcast || len(f.Lost) > 0 && len(card.Actions) > 0
	})
}

// lookAgain returns the table's present state, or nil if that is the earlier one.
func (s *Source) lookAgain(ctx context.Context, table *stats.Table, earlier *view) (*view, error) {
	if table.Format != stats.FormatIceberg {
		s.auditor.settle(ctx, earlier.inventory)
	}
	fresh, err := s.catalog.reload(ctx, table)
	if err != nil || fresh.Format != table.Format || unauditable(fresh) != "" {
		return nil, err
	}
	if fresh.Format == stats.FormatIceberg && fresh.MetadataLocation == earlier.table.MetadataLocation {
		return nil, nil
	}
	next, err := s.look(ctx, fresh)
	if err != nil || fresh.Format != stats.FormatIceberg && next.digest == earlier.digest {
		return nil, err
	}
	return next, nil
}

// settle gives a writer that has just put files in place the time to tell the catalog.
func (a *Auditor) settle(ctx context.Context, inventory *stats.Inventory) {
	var newest time.Time
	for i := range inventory.Files {
		if modified := inventory.Files[i].Modified; modified.After(newest) {
			newest = modified
		}
	}
	wait := min(time.Until(newest.Add(a.opts.Settle)), a.opts.Settle)
	if len(inventory.Unregistered) > 0 {
		wait = a.opts.Settle
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// unsettled keeps the figures of a table that never stood still, without a verdict.
func unsettled(result *Result) *Result {
	card := &result.Card
	if card.Status == stats.Failed {
		return result
	}
	card.Status, card.Faulted = stats.Partial, true
	card.Reason = fmt.Sprintf("the table changed during each of %d audits; audit it when its writer has finished", maxLooks)
	card.Score, card.Scores, card.Changed = stats.Opt[int]{}, stats.Scores{}, stats.Opt[float64]{}
	card.Findings, card.Actions, result.Needs = []stats.Finding{}, []stats.Action{}, scoring.Needs{}
	return result
}

// Failure is the scorecard of a table that could not be audited. One that was
// dropped meanwhile is skipped.
func (a *Auditor) Failure(table *stats.Table, err error) stats.Scorecard {
	if errors.Is(err, ErrGone) {
		return a.blank(table, stats.Skipped, err.Error())
	}
	card := a.blank(table, stats.Failed, err.Error())
	card.Faulted = true
	var inStorage *fs.PathError
	if errors.As(err, &inStorage) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && table.ByPath {
		card.Findings = []stats.Finding{{Code: stats.ProblemCode(err), Severity: stats.Critical, Message: err.Error()}}
	}
	return card
}

func (a *Auditor) blank(table *stats.Table, status stats.Status, reason string) stats.Scorecard {
	return stats.Scorecard{
		Name: table.FullName(), Format: cmp.Or(table.Format, stats.FormatHive), Location: table.Location,
		Engine: a.opts.Engine, Status: status, Reason: reason, Findings: []stats.Finding{}, Actions: []stats.Action{},
	}
}
