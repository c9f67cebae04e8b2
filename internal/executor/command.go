package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"statvet/internal/redact"
)

// command is a program and its arguments.
type command []string

const (
	// exitTemporary is EX_TEMPFAIL of sysexits.h.
	exitTemporary = 75
	// stopGrace is the time that a program has to cancel its query before it is killed.
	stopGrace = 10 * time.Second
)

func (c command) Check(context.Context) error {
	_, err := exec.LookPath(c[0])
	return err
}

func (c command) Run(ctx context.Context, statement Statement) error {
	program := exec.CommandContext(ctx, c[0], slices.Concat(c[1:], []string{statement.SQL})...)
	program.Env = append(os.Environ(), "STATVET_STATEMENT_ID="+statement.ID, "STATVET_SOURCE="+statement.Source, "STATVET_TABLE="+statement.Table)
	output := &tail{}
	program.Stdout, program.Stderr, program.WaitDelay = output, output, stopGrace
	err := runAsGroup(program)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay) && ctx.Err() == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !exited:
		return err
	case exit.ExitCode() == exitTemporary, exit.ExitCode() < 0:
		return fmt.Errorf("%w: %s: %w: %s", ErrPassing, c[0], err, brief(output.cause()))
	}
	return byWords(fmt.Sprintf("%s: %v: %s", c[0], err, output.cause()))
}

// tail keeps the end of a program's output.
type tail struct{ text []byte }

const tailBytes = 64 << 10

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > 2*tailBytes {
		t.text = append(t.text[:0], t.text[len(t.text)-tailBytes:]...)
	}
	return len(p), nil
}

// cause returns the last lines that are no part of a stack trace or a routine log.
func (t *tail) cause() string {
	lines := slices.DeleteFunc(strings.Split(string(t.text), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "\t") || strings.Contains(line, " INFO ") || strings.Contains(line, " WARN ")
	})
	return strings.Join(lines[max(0, len(lines)-5):], " ")
}

// commandSecrets finds the passwords among a program's arguments, which it may echo.
func commandSecrets(arguments []string) []string {
	var secrets []string
	for i, argument := range arguments {
		secrets = append(secrets, redact.Secrets(argument)...)
		switch key, value, joined := strings.Cut(argument, "="); {
		case joined && redact.IsSecret(key):
			secrets = append(secrets, value)
		case i+1 < len(arguments) && strings.HasPrefix(argument, "-") && (argument == "-p" || redact.IsSecret(argument)):
			secrets = append(secrets, arguments[i+1])
		}
	}
	return secrets
}
