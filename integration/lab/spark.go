//go:build integration

package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"testing"
)

// Spark is a running Spark on the lab's metastore. It caches no table, so it
// needs no REFRESH TABLE. Iceberg tables are in the catalogs ice (the metastore)
// and icepath (folders); spark_catalog is Spark's own.
type Spark struct {
	t       testing.TB
	service string
	url     string
	conf    map[string]string
}

// Spark41 returns Spark 4.1.2.
func Spark41(t testing.TB) Spark {
	t.Helper()
	return Spark{t: t, service: "spark41", url: Setting(t, "spark41", "STATVET_LAB_SPARK41")}
}

// Spark35 returns Spark 3.5.5.
func Spark35(t testing.TB) Spark {
	t.Helper()
	return Spark{t: t, service: "spark35", url: Setting(t, "spark35", "STATVET_LAB_SPARK35")}
}

// With returns a Spark whose calls run under one more setting.
func (s Spark) With(key, value string) Spark {
	conf := map[string]string{}
	maps.Copy(conf, s.conf)
	conf[key] = value
	s.conf = conf
	return s
}

// SQL runs statements in order and returns the last one's rows as text, with
// "NULL" for a null. A SET or USE lasts until the call returns.
func (s Spark) SQL(statements ...string) [][]string {
	s.t.Helper()
	rows, err := s.Try(statements...)
	if err != nil {
		s.t.Fatal(err)
	}
	return rows
}

// Try is SQL for statements that Spark may reject.
func (s Spark) Try(statements ...string) ([][]string, error) {
	var results [][][]string
	if err := s.Ask("rows", statements, &results); err != nil || len(results) == 0 {
		return nil, err
	}
	return results[len(results)-1], nil
}

// Count returns count(*) of a table.
func (s Spark) Count(table string) int64 {
	s.t.Helper()
	return firstInt(s.t, s.SQL("SELECT count(*) FROM "+table))
}

// Estimate is what Spark's optimizer believes about a query's result.
type Estimate struct {
	// Bytes is sizeInBytes, which can exceed an int64.
	Bytes *big.Int `json:"bytes"`
	// Rows is rowCount, or nil where the plan has none.
	Rows *big.Int `json:"rows"`
}

// Estimate returns the statistics of a query's optimized plan.
func (s Spark) Estimate(query string) Estimate {
	s.t.Helper()
	return askOne[Estimate](s, "estimate", query)
}

// SizeInBytes returns the sizeInBytes of a query, such as "SELECT * FROM db.t".
func (s Spark) SizeInBytes(query string) int64 {
	s.t.Helper()
	size := s.Estimate(query).Bytes
	if !size.IsInt64() {
		s.t.Fatalf("%s: sizeInBytes %v exceeds an int64; use Estimate", query, size)
	}
	return size.Int64()
}

// BroadcastBytes builds the query's one broadcast, with adaptive execution off
// and pages of 1 MiB, and returns its dataSize metric. The join itself is not run.
func (s Spark) BroadcastBytes(query string) int64 {
	s.t.Helper()
	return askOne[int64](s, "broadcast", query)
}

func askOne[T any](s Spark, question, query string) T {
	s.t.Helper()
	var answers []T
	if err := s.Ask(question, []string{query}, &answers); err != nil {
		s.t.Fatal(err)
	}
	return answers[0]
}

// Ask puts a question of questions.py to each statement, and decodes the
// answers into a pointer to a slice.
func (s Spark) Ask(question string, statements []string, answers any) error {
	if len(statements) == 0 {
		return nil
	}
	body, err := json.Marshal(map[string]any{"statements": statements, "conf": s.conf})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/"+question, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%s: %w", notUp(s.service), err)
	}
	defer func() { _ = response.Body.Close() }()
	reply := struct {
		Answers any    `json:"answers"`
		Error   string `json:"error"`
	}{Answers: answers}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return fmt.Errorf("%s: %w", s.service, err)
	}
	if reply.Error != "" {
		return errors.New(s.service + ": " + reply.Error)
	}
	return nil
}
