//go:build integration

// Package integration tests statvet against real engines. See docs/testing.md.
package integration

import (
	"testing"

	"statvet/integration/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
