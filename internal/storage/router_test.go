package storage

import (
	"errors"
	"strings"
	"testing"
)

func TestRewrites(t *testing.T) {
	rules, err := parseRewrites(map[string]string{
		"storage.rewrite":     "s3://lake/db/=/mnt/db/",
		"storage.rewrite.hot": " S3A://lake/db/t/day=1 = gs://hot/day=1 ",
		"storage.rewrite.2":   "file:/user/hive=hdfs:///user/hive",
		"storage.rewrite.3":   "viewfs://all=hdfs://one",
	})
	if err != nil {
		t.Fatal(err)
	}
	for loc, want := range map[string]string{
		"s3://lake/db": "/mnt/db", "s3n://lake/db/a%2Fb c": "/mnt/db/a%2Fb c", "s3://lake/db2/t": "s3://lake/db2/t",
		"s3://lake/db/t/day=1/f": "gs://hot/day=1/f", "s3://lake/db/t/day=10/f": "/mnt/db/t/day=10/f",
		"/user/hive/t": "hdfs:///user/hive/t", "viewfs://all/t": "hdfs://one/t", "viewfs://all2/t": "viewfs://all2/t",
	} {
		if got := rewritten(rules, loc); got != want {
			t.Errorf("%s is read from %s, not %s", loc, got, want)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add("s3a://lake/k=v/=/mnt/k=v")
	f.Add("/=hdfs:///")
	f.Fuzz(func(t *testing.T, text string) {
		if rule, err := parseRewrite(text); err == nil && (rule.from == "" || rule.to == "" || rewritten([]rewrite{rule}, rule.from) != rule.to) {
			t.Errorf("%q gave %+v", text, rule)
		}
	})
}

func TestBadSettingsAreRefusedAtOnce(t *testing.T) {
	for setting, want := range map[string]string{
		"s3.endpoint minio:9000":                  "like https://host:port",
		"gcs.service.host http://u:hunter2@h":     "gcs.service.host",
		"adls.endpoint https://h?sig=hunter2":     "adls.endpoint",
		"s3.path-style-access yes":                "true or false",
		"s3.secret-access-key hunter2":            "s3.access-key-id is missing",
		"adls.auth.shared-key.account.key hunter": "account.name is missing",
		"storage.requests-per-second -1":          "a number",
		"storage.requests-per-second NaN":         "a number",
		"storage.request-per-second 5":            "unknown property",
		"storage.rewrite s3://lake":               "write it like",
		"storage.rewrite lake=/mnt":               "a URL or an absolute path",
		"storage.rewrite /a=ftp://u:hunter2@h/a":  `"ftp" is not supported`,
	} {
		key, value, _ := strings.Cut(setting, " ")
		if _, err := New(map[string]string{key: value}, 0); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
	if _, err := New(map[string]string{"storage.rewrite.a": "s3://b=/x", "storage.rewrite.b": "s3a://b/=/y"}, 0); err == nil {
		t.Error("one prefix was given two places")
	}
}

func TestAnUnknownSchemeSuggestsARewrite(t *testing.T) {
	router, _ := New(nil, 0)
	if _, err := router.Stat(t.Context(), "dbfs:/t"); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "rewrite") {
		t.Error(err)
	}
}
