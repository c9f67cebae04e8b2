package audit

import "slices"

// Rejudge returns a copy of a result, scored and with its statements written as if
// the options had named more join keys. It reads nothing, so the memory estimate
// keeps its key. The result must have a score.
func (a *Auditor) Rejudge(result *Result, joinKeys []string) *Result {
	with, again := *a, *result
	with.opts.JoinKeys = slices.Concat(a.opts.JoinKeys, joinKeys)
	with.judge(&again)
	return &again
}
