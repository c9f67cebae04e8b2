package daemon

import (
	"context"
	"errors"
	"time"

	"statvet/internal/alert"
	"statvet/internal/fleet"
	"statvet/internal/report"
	"statvet/internal/state"
	"statvet/stats"
)

const (
	// alertLife is how long a webhook that fails is tried, at most lastAlertPause apart.
	alertLife      = 24 * time.Hour
	lastAlertPause = 5 * time.Minute
)

// webhooks returns the URLs of the alerts, by names that give nothing away.
func (s *setup) webhooks() map[string]string {
	urls := map[string]string{}
	for _, webhook := range s.config.Alerts {
		urls[word(webhook.URL.Reveal())] = webhook.URL.Reveal()
	}
	return urls
}

// raiseAlerts stores the alerts for a table that turned critical or recovered, in the
// transaction of its scorecard, and reports whether it did. Only a whole audit shows a recovery.
func (d *Daemon) raiseAlerts(ctx context.Context, tx *state.Tx, table *state.Table) (bool, error) {
	card, setup := table.Card, d.setup.Load()
	critical := card.Severity() == stats.Critical
	if critical == table.Alerted || critical && len(setup.config.Alerts) == 0 || !critical && (report.Unaudited(card) || card.Status == stats.Skipped) {
		return false, nil
	}
	table.Alerted = critical
	news := fleet.Alert{Table: published(table), Recovered: !critical}
	news.Table.Columns = nil
	for name := range setup.webhooks() {
		if err := tx.AddAlert(ctx, name, d.now(), news); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (d *Daemon) scheduleAlerts(ctx context.Context, setup *setup) error {
	names, err := d.store.AlertedWebhooks(ctx)
	for _, name := range names {
		if _, configured := setup.webhooks()[name]; configured && err == nil {
			err = d.ensure(ctx, state.Task{Type: state.Deliver, Name: name})
		}
	}
	return err
}

// deliver sends a webhook's alerts in order. Only one such task exists at a time.
func (d *Daemon) deliver(ctx context.Context, run state.Run) error {
	for {
		url, configured := d.setup.Load().webhooks()[run.Name]
		next, err := d.store.NextAlert(ctx, run.Name)
		if next == nil || !configured {
			return err
		}
		err = alert.Send(ctx, url, next.Alert)
		if err != nil && ctx.Err() != nil {
			return err
		}
		log := d.Logger.With("source", next.Alert.Table.Source, "table", next.Alert.Table.Name, "recovered", next.Alert.Recovered)
		switch {
		case err == nil:
			d.metrics.alerts.WithLabelValues("ok").Inc()
			log.Info("alert sent")
		case errors.Is(err, alert.ErrRefused), d.now().Sub(next.At) > alertLife:
			d.metrics.alerts.WithLabelValues("dropped").Inc()
			log.Error("an alert was given up", "error", err)
		default:
			d.metrics.alerts.WithLabelValues("failed").Inc()
			log.Warn("an alert will be sent again", "error", err)
			// The pause grows with the alert's age, and so shrinks again once a backlog is cleared.
			return state.Later(min(max(d.now().Sub(next.At)/4, 2*d.pulse), lastAlertPause))
		}
		if err := d.forgetAlert(ctx, next.ID); err != nil {
			return err
		}
	}
}

// forgetAlert insists, or a store that is full would have the alert sent over and over.
func (d *Daemon) forgetAlert(ctx context.Context, id int64) error {
	for {
		err := d.store.Update(ctx, func(ctx context.Context, tx *state.Tx) error { return tx.DeleteAlert(ctx, id) })
		if err == nil || sleep(ctx, d.pulse) != nil {
			return err
		}
	}
}
