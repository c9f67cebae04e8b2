package state

import (
	"context"
	"database/sql"
	"time"

	"statvet/internal/fleet"
)

// Alert is an alert that one webhook has yet to receive.
type Alert struct {
	ID    int64
	At    time.Time
	Alert fleet.Alert
}

// storedAlert fixes the stored form of a fleet.Alert.
type storedAlert struct {
	Table     fleet.Table `json:"table"`
	Recovered bool        `json:"recovered"`
}

// AddAlert puts an alert at the end of a webhook's line. The webhook's name must
// not be its URL, which is secret.
func (tx *Tx) AddAlert(ctx context.Context, webhook string, at time.Time, alert fleet.Alert) error {
	body, err := encode(storedAlert(alert))
	if err != nil {
		return err
	}
	return exec(ctx, tx.q, "INSERT INTO alerts (webhook, at, body) VALUES ($1, $2, $3)", webhook, at, body)
}

// AlertedWebhooks returns the webhooks for which alerts wait.
func (r Reader) AlertedWebhooks(ctx context.Context) ([]string, error) {
	return values[string](ctx, r.q, "SELECT DISTINCT webhook FROM alerts")
}

// NextAlert returns a webhook's oldest alert, or nil.
func (r Reader) NextAlert(ctx context.Context, webhook string) (*Alert, error) {
	return first(list(ctx, r.q, func(rows *sql.Rows, a *Alert) error {
		return rows.Scan(&a.ID, moment{&a.At}, document{(*storedAlert)(&a.Alert)})
	}, "SELECT id, at, body FROM alerts WHERE webhook = $1 ORDER BY id LIMIT 1", webhook))
}

// DeleteAlert removes an alert that was sent or given up.
func (tx *Tx) DeleteAlert(ctx context.Context, id int64) error {
	return exec(ctx, tx.q, "DELETE FROM alerts WHERE id = $1", id)
}
