package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"statvet/internal/audit"
	"statvet/internal/fleet"
	"statvet/internal/hmswrite"
	"statvet/internal/human"
	"statvet/internal/journal"
	"statvet/internal/redact"
	"statvet/internal/repair"
	"statvet/internal/state"
	"statvet/stats"
)

// repairs reports whether a repair from footers may stand in for some of the actions.
func (s *source) repairs(card *stats.Scorecard, actions []stats.Action) bool {
	return s.Analyze.Repair && card.Format == stats.FormatHive && !anyGuarded(actions)
}

// arm makes a job start with a repair, unless it has had one on the same data. Only
// a review arms, so that a table that never stands still gets its statements too.
func (s *source) arm(job *state.Job, card *stats.Scorecard) {
	job.Repair = s.repairs(card, job.Actions) && len(card.Actions) > 0 && job.RepairedData != dataWord(card)
}

// withOwed adds the statements whose need a repair has hidden from the audit.
func withOwed(job *state.Job, card *stats.Scorecard, actions []stats.Action) []stats.Action {
	if len(job.Owed) > 0 && job.RepairedData == dataWord(card) {
		return job.Owed // which were written for this data, and cover the rest
	}
	return union(job.Owed, actions)
}

func union(a, b []stats.Action) []stats.Action {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(action stats.Action) bool { return overlap(a, []stats.Action{action}) }))
}

// repair writes what the footers prove. The job then ends, or waits for the
// statements that are left, which the budget has yet to admit.
func (r *jobRun) repair(ctx context.Context) error {
	outcome, err := r.writeStatistics(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		outcome = repair.Outcome{Status: repair.Failed, Reason: err.Error()}
	}
	note := "the repair from footers wrote " + human.Count(len(outcome.Changes), "value")
	if !outcome.Done() || outcome.Status == repair.Skipped {
		reason, _, _ := strings.Cut(outcome.Reason, "; --force")
		note = "no repair from footers: " + r.describe(errors.New(reason))
	}
	r.metrics.repairs.WithLabelValues(r.job.Source, string(outcome.Status)).Inc()
	r.jobLog(r.job).Info("repair ended", "result", outcome.Status, "reason", note)
	// Spark's stale column statistics go with a repair. Those in the metastore stay,
	// and look fresh beside the new row count.
	if outcome.Status == repair.Repaired && r.src.Engine != stats.Spark {
		err := r.change(ctx, func(_ context.Context, _ *state.Tx, job *state.Job) error {
			job.Owed = union(job.Owed, slices.DeleteFunc(outcome.Actions, guarded))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return r.afterAudit(ctx, func(_ context.Context, tx *state.Tx, table *state.Table, job *state.Job) error {
		job.Repair, job.ScoreAfter = false, table.Card.Score
		if outcome.Status != repair.Failed { // which the next sweep tries again
			job.RepairedData = dataWord(table.Card)
		}
		if outcome.Status == repair.Repaired && len(withOwed(job, table.Card, unattended(table))) == 0 {
			r.end(tx, job, fleet.Succeeded, note+", and no statement was needed")
			return nil
		}
		job.Attempts-- // they count the tries of the statements
		if r.revise(tx, r.src, table, job); job.State == fleet.Running {
			requeue(job, time.Time{}, note)
		}
		return nil
	})
}

func (r *jobRun) writeStatistics(ctx context.Context) (outcome repair.Outcome, err error) {
	stored, err := r.store.Table(ctx, r.job.Key)
	if stored == nil {
		return outcome, cmp.Or(err, audit.ErrGone)
	}
	ctx, cancel := context.WithTimeout(state.WithTable(ctx, stored.ID), time.Duration(r.src.Analyze.Timeout))
	defer cancel()
	target, opts := r.src.Target.Reveal(), r.src.auditor.Options()
	client, err := hmswrite.Open(target, opts.CatalogProperties, opts.Timeout)
	if err != nil {
		return outcome, err
	}
	defer client.Close()
	j, err := journal.Open(ctx, r.Config().Journal())
	if err != nil {
		return outcome, err
	}
	defer func() { _ = j.Close() }() // every record was committed
	run := j.Begin(journal.Metastore{Target: redact.URL(target), Catalog: client.Catalog()}, r.now())
	err = r.src.use(ctx, func(opened *audit.Source) error {
		table, err := opened.Reload(ctx, &stats.Table{Database: stored.Database, Name: stored.Name})
		if err == nil {
			outcome = (&repair.Repairer{Auditor: r.src.auditor, Source: opened, Client: client, Run: run}).Table(ctx, table)
		}
		return err
	})
	if err == nil && outcome.Status != repair.Failed {
		if err := run.Finish(ctx); err != nil {
			r.jobLog(r.job).Warn("the journal shows a finished repair as interrupted", "error", err)
		}
	}
	return outcome, err
}
