//go:build integration && matrix

package integration

import "testing"

func TestExplainEveryTPCHQuery(t *testing.T) {
	for _, version := range []string{"spark41", "spark35"} {
		t.Run(version, func(t *testing.T) {
			app := &explainApp{Steps: append(explainTPCH(t, func(int) bool { return true }), explainShapes()...)}
			explainRun(t, version, app)
			explainWantEveryJoin(t, app)
			explainWantSameSizes(t, app)
		})
	}
}

func TestEventLogsOfSpark35(t *testing.T) { eventLogScenario(t, "spark35", nil) }
