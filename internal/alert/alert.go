// Package alert tells a Slack-compatible webhook that a table turned critical or recovered.
package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"statvet/internal/fleet"
	"statvet/internal/report"
	"statvet/stats"
)

const timeout = 15 * time.Second

// ErrRefused is the cause when the webhook would refuse the alert again.
var ErrRefused = errors.New("refused")

// message is Slack's form, with fields that Slack passes over and programs can use.
type message struct {
	Text string `json:"text"`
	// Markdown is off, so that a name cannot format the message.
	Markdown bool            `json:"mrkdwn"`
	Event    string          `json:"event"`
	Source   string          `json:"source"`
	Table    string          `json:"table"`
	Score    stats.Opt[int]  `json:"score"`
	Findings []stats.Finding `json:"findings"`
}

func compose(a fleet.Alert) message {
	table := &a.Table
	m := message{Event: "recovered", Source: table.Source, Table: table.Name, Score: table.Score, Findings: []stats.Finding{}}
	headline := fmt.Sprintf("statvet: %s in %s has recovered", table.Name, table.Source)
	if !a.Recovered {
		m.Event, headline = "critical", fmt.Sprintf("statvet: %s in %s is critical", table.Name, table.Source)
	}
	if table.Score.Known {
		headline += fmt.Sprintf(" (score %d)", table.Score.Value)
	}
	lines := []string{report.Clean(headline)}
	for _, finding := range table.Findings {
		if finding.Severity == stats.Critical {
			m.Findings, lines = append(m.Findings, finding), append(lines, "• "+report.Clean(finding.Message))
		}
	}
	// Slack reads <!channel> and <url|text> even with markdown off.
	m.Text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(strings.Join(lines, "\n"))
	return m
}

// Send posts an alert. Its error leaves out the URL, whose path is the secret.
func Send(ctx context.Context, target string, a fleet.Alert) error {
	body, err := json.Marshal(compose(a))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return errors.New("the alert webhook's URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("alert to %s: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 5, code == http.StatusRequestTimeout, code == http.StatusTooManyRequests:
		return fmt.Errorf("alert to %s: %s", request.URL.Host, response.Status)
	}
	return fmt.Errorf("alert to %s: %w: %s", request.URL.Host, ErrRefused, response.Status)
}
