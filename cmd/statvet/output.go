package main

import (
	"errors"
	"syscall"

	"github.com/spf13/cobra"

	"statvet/internal/report"
	"statvet/stats"
)

// outputFlags say how to render a report and where to put it.
type outputFlags struct {
	format report.Format
	path   string
	detail bool
}

func (f *outputFlags) register(command *cobra.Command) {
	choices[report.Format]{values: report.Formats(), parse: report.ParseFormat}.
		register(command, &f.format, "format", "f", "`format`: ")
	command.Flags().StringVarP(&f.path, "output", "o", "", "write to this `file`; its extension sets the default format")
	command.Flags().BoolVar(&f.detail, "detail", false, "show each table in full (the default for a single table)")
}

func (f *outputFlags) toFile() bool { return f.path != "" && f.path != "-" }

// check fails for an output that cannot be written, before any work is done.
func (f *outputFlags) check() error {
	if !f.toFile() {
		return nil
	}
	return report.CheckPath(f.path)
}

// formatFor takes --format, else the extension of --output, else the terminal
// view that suits the number of tables.
func (f *outputFlags) formatFor(r *stats.Report) report.Format {
	format := f.format
	if byExtension, known := report.FormatOf(f.path); format == "" && known {
		format = byExtension
	}
	switch {
	case format == "" && (f.detail || len(r.Tables) == 1), format == report.Table && f.detail:
		return report.Detail
	case format == "":
		return report.Table
	}
	return format
}

// forPerson reports whether stdout gets text for a person, to which notes may be added.
func (f *outputFlags) forPerson(r *stats.Report) bool {
	return !f.toFile() && f.formatFor(r).ForTerminal()
}

// write renders the report. The caller's options give the subject and the wish for hints.
func (f *outputFlags) write(p *process, r *stats.Report, opts report.Options) error {
	opts.Version, opts.Time = version(), p.now()
	var err error
	if f.toFile() {
		opts.Hints = false
		err = report.WriteFile(f.path, f.formatFor(r), r, opts)
	} else {
		opts.Color = p.interactive(p.stdout) && p.getenv("NO_COLOR") == ""
		err = report.Write(p.stdout, f.formatFor(r), r, opts)
	}
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return &exitError{exitIncomplete, err}
	}
	return nil
}
