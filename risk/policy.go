package risk

import (
	"cmp"
	"fmt"
)

// Policy runs actions up to the level Run, asks a person up to the level Ask,
// and refuses the rest. The zero Policy runs Low, asks about Medium, and refuses
// High and Critical.
//
// Each field defaults on its own, and Ask is never below Run. Set Run to
// [Nothing] to ask about Low too; set both to Nothing to refuse everything.
type Policy struct{ Run, Ask Level }

// Verdict is what a [Policy] says of a level.
type Verdict int

// The verdicts. The zero Verdict refuses.
const (
	Refuse Verdict = iota
	Ask
	Run
)

// String returns "refuse", "ask" or "run".
func (v Verdict) String() string {
	switch v {
	case Run:
		return "run"
	case Ask:
		return "ask"
	default:
		return "refuse"
	}
}

// Decide returns the verdict for level. An invalid level or policy refuses.
func (p Policy) Decide(level Level) Verdict {
	switch {
	case !level.Valid() || p.Validate() != nil:
		return Refuse
	case level <= cmp.Or(p.Run, Low):
		return Run
	case level <= cmp.Or(p.Ask, Medium):
		return Ask
	default:
		return Refuse
	}
}

// Validate reports a threshold that is neither unset, a level nor [Nothing].
func (p Policy) Validate() error {
	for _, threshold := range [...]Level{p.Run, p.Ask} {
		if threshold != 0 && threshold != Nothing && !threshold.Valid() {
			return fmt.Errorf("risk: policy threshold %v is not Low, Medium, High, Critical or Nothing", threshold)
		}
	}
	return nil
}

// Decision is a person's answer when a policy asks. The zero Decision denies.
type Decision struct {
	Allow  bool
	By     string // who decided, for the audit log
	Reason string // told to the model when the call is denied
}
