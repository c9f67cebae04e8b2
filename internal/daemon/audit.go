package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"statvet/internal/audit"
	"statvet/internal/feedback"
	"statvet/internal/fleet"
	"statvet/internal/report"
	"statvet/internal/state"
	"statvet/stats"
)

const (
	// auditTimeout keeps storage that hangs from holding up a source's sweeps for ever.
	auditTimeout = 2 * time.Hour
	// An audit that would replace a good scorecard with a catalog's error is tried
	// this often more, five seconds apart, which outlasts a metastore's restart.
	auditPauses = 12
	// maxCrashes ends a task that may itself be what kills the daemon.
	maxCrashes = 20
)

// errAway is the cause when a catalog did not describe a table that was fine before.
var errAway = errors.New("the table cannot be audited now")

// inspection is one audit of a stored table.
type inspection struct {
	// patient asks for errAway in place of a failed scorecard.
	patient bool
	// failure, if set, is recorded in place of an audit.
	failure error
	// then runs in the transaction that saves the scorecard.
	then func(ctx context.Context, tx *state.Tx, table *state.Table) error
}

// auditTask is one table's part of a sweep.
func (d *Daemon) auditTask(ctx context.Context, src *source, run state.Run) error {
	in := inspection{patient: run.Pauses < auditPauses, then: func(ctx context.Context, tx *state.Tx, table *state.Table) error {
		_, err := d.review(ctx, tx, src, table, routine)
		return err
	}}
	if run.Crashes >= maxCrashes {
		in.patient, in.failure = false, fmt.Errorf("the daemon died during each of %d audits of this table; it may lack memory", run.Crashes)
	}
	switch err := d.inspect(ctx, src, fleet.Key{Source: src.Name, Table: run.Name}, in); {
	case errors.Is(err, errAway):
		return state.Later(5 * d.pulse)
	case errors.Is(err, audit.ErrGone):
		return nil
	default:
		return err
	}
}

// inspect audits a table and saves its scorecard. The error matches audit.ErrGone
// if there is no such table any more.
func (d *Daemon) inspect(ctx context.Context, src *source, key fleet.Key, in inspection) error {
	for {
		before, err := d.store.Table(ctx, key)
		if err != nil {
			return err
		} else if before == nil {
			return audit.ErrGone
		}
		result := d.examine(ctx, src, before, in.failure)
		if err := ctx.Err(); err != nil {
			return err
		}
		card := &result.Card
		if in.patient && card.Status == stats.Failed && len(card.Findings) == 0 && before.Card != nil && before.Card.Status != stats.Failed {
			return fmt.Errorf("%w: %s", errAway, card.Reason)
		}
		gone, overtaken := card.Status == stats.Skipped && strings.Contains(card.Reason, audit.ErrGone.Error()), false
		err = d.store.Update(ctx, func(ctx context.Context, tx *state.Tx) error {
			table, err := tx.Table(ctx, key)
			// Another audit was saved meanwhile, and may have seen a later state than this one.
			if overtaken = table == nil || table.ID != before.ID || table.Revision != before.Revision; overtaken || err != nil {
				return err
			}
			if gone {
				return d.drop(ctx, tx, table.Entry)
			}
			if err := d.record(ctx, tx, src, table, result); err != nil {
				return err
			}
			return in.then(ctx, tx, table)
		})
		if err == nil && !overtaken && gone {
			return audit.ErrGone
		} else if err != nil || !overtaken {
			return err
		}
	}
}

// examine is the audit itself. It opens no file if nothing changed since the stored card.
func (d *Daemon) examine(ctx context.Context, src *source, stored *state.Table, failure error) (result *audit.Result) {
	ctx, cancel := context.WithTimeout(state.WithTable(ctx, stored.ID), auditTimeout)
	defer cancel()
	table := &stats.Table{Database: stored.Database, Name: stored.Name, Location: stored.Location}
	if stored.Card != nil {
		table.Format = stored.Card.Format
	}
	salt := src.salt
	if !stored.Evidence.Empty() {
		salt = word(salt, stored.Evidence.Gist())
	}
	digest, salted := strings.CutPrefix(stored.Digest, salt)
	if !salted {
		digest = ""
	}
	if failure == nil {
		failure = src.use(ctx, func(opened *audit.Source) error {
			fresh, err := opened.Reload(ctx, table)
			if err == nil {
				result = opened.Revisit(ctx, fresh, digest)
			}
			return err
		})
	}
	if failure != nil {
		result = &audit.Result{Card: src.auditor.Failure(table, failure)}
	}
	if !stored.Evidence.Empty() {
		result = feedback.Apply(src.auditor, result, stored.Evidence)
	}
	result.Digest = salt + result.Digest
	if result.Inventory != nil && len(result.Inventory.Problems) == 0 {
		d.store.Footers().Keep(ctx, stored.ID, result.Inventory.Files)
	}
	result.Card.Name, result.Card.Reason = stored.Table, d.describe(errors.New(result.Card.Reason))
	d.metrics.countReads(src)
	return result
}

func (d *Daemon) record(ctx context.Context, tx *state.Tx, src *source, table *state.Table, result *audit.Result) error {
	table.AuditedAt = d.now()
	kind := "unchanged"
	if !result.Unchanged {
		kind, table.Card, table.Digest = "audited", &result.Card, result.Digest
		table.NeedsStats = result.Needs.Table || len(result.Needs.Columns) > 0 || len(result.Needs.Partitions) > 0
		if report.Unaudited(table.Card) {
			kind = "failed"
		}
	}
	tx.After(func() {
		d.metrics.audits.WithLabelValues(src.Name, kind).Inc()
		if kind == "failed" {
			d.Logger.Warn("a table was not audited in full", "source", src.Name, "table", table.Table, "error", table.Card.Reason)
		}
	})
	alerted, err := d.raiseAlerts(ctx, tx, table)
	if err != nil {
		return err
	}
	if result.Unchanged && !alerted {
		return tx.ConfirmCard(ctx, table)
	}
	return tx.SaveCard(ctx, table)
}

func published(table *state.Table) fleet.Table {
	return fleet.Table{Scorecard: *table.Card, Source: table.Source, AuditedAt: table.AuditedAt}
}
