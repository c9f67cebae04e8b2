package config

import (
	"slices"
	"strings"
)

// Executor says how statements reach the engine.
type Executor struct {
	// Kind is command, hiveserver2, trino or webhook.
	Kind string `yaml:"kind"`
	// Command is run without a shell, with the statement as one more argument.
	Command []string `yaml:"command"`
	// Address is host:port for hiveserver2; URL serves trino and webhook.
	Address string `yaml:"address"`
	URL     Secret `yaml:"url"`
	// Auth is none, nosasl or ldap, and Transport binary or http, for hiveserver2.
	Auth      string `yaml:"auth"`
	Transport string `yaml:"transport"`
	HTTPPath  string `yaml:"http_path"`
	TLS       bool   `yaml:"tls"`
	CAFile    string `yaml:"ca_file"`
	User      string `yaml:"user"`
	Password  Secret `yaml:"password"`
	// Token is a bearer token for trino.
	Token Secret `yaml:"token"`
	// Catalog is the session's catalog for trino.
	Catalog string `yaml:"catalog"`
	// Session holds session settings for hiveserver2 and trino.
	Session map[string]string `yaml:"session"`
	// Secret is the key that signs a webhook's requests.
	Secret Secret `yaml:"secret"`
}

// executorKeys lists the keys that each kind of executor takes.
func executorKeys(kind string) []string {
	return map[string][]string{
		"command":     {"command"},
		"hiveserver2": {"address", "auth", "transport", "http_path", "tls", "ca_file", "user", "password", "session"},
		"trino":       {"url", "ca_file", "user", "password", "token", "catalog", "session"},
		"webhook":     {"url", "ca_file", "secret"},
	}[kind]
}

func (l *loader) executor(at string, e *Executor) {
	kinds := []string{"command", "hiveserver2", "trino", "webhook"}
	if e.Kind = strings.ToLower(strings.TrimSpace(e.Kind)); !slices.Contains(kinds, e.Kind) {
		l.refuse(at+".kind", "%q is not one of %s", e.Kind, strings.Join(kinds, ", "))
		return
	}
	own := executorKeys(e.Kind)
	var refused []string
	for _, kind := range kinds {
		for _, key := range executorKeys(kind) {
			if _, written := l.find(at + "." + key); written && !slices.Contains(own, key) && !slices.Contains(refused, key) {
				refused = append(refused, key)
				l.refuse(at+"."+key, "an executor of kind %s takes only %s", e.Kind, strings.Join(own, ", "))
			}
		}
	}
	l.password(at+".password", &e.Password)
	l.password(at+".token", &e.Token)
	l.password(at+".secret", &e.Secret)
	l.absolute(&e.CAFile)

	switch e.Kind {
	case "command":
		l.command(at, e)
	case "hiveserver2":
		l.hiveServer(at, e)
	case "trino":
		l.webURL(at+".url", &e.URL, false)
		if e.Password.text+e.Token.text != "" && !strings.HasPrefix(strings.ToLower(e.URL.text), "https:") {
			l.refuse(at+".url", "Trino takes a password or token only over https://")
		}
	case "webhook":
		l.webURL(at+".url", &e.URL, true)
		if e.Secret == (Secret{}) {
			l.refuse(at+".secret", "a webhook needs a secret to sign its requests with")
		}
	}
}

func (l *loader) command(at string, e *Executor) {
	if len(e.Command) == 0 || e.Command[0] == "" {
		l.refuse(at+".command", "name a program and its arguments, as in [spark-sql, -e]")
	} else if strings.Contains(e.Command[0], "/") {
		l.absolute(&e.Command[0])
	}
}

func (l *loader) hiveServer(at string, e *Executor) {
	if host, ok := splitAddress(e.Address); !ok || host == "" {
		l.refuse(at+".address", "want host:port, such as spark-thrift:10000")
	}
	if e.Auth == "" && e.Password.text != "" {
		e.Auth = "ldap"
	}
	choose(l, at+".auth", &e.Auth, "none", "nosasl", "ldap")
	choose(l, at+".transport", &e.Transport, "binary", "http")
	if e.Auth == "ldap" && (e.User == "" || e.Password == (Secret{})) {
		l.refuse(at+".auth", "ldap needs a user and a password")
	}
	e.TLS = e.TLS || e.CAFile != ""
}
