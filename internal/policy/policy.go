// Package policy narrows a [risk.Policy].
package policy

import "github.com/reins/reins/risk"

// Stricter returns the policy that gives, at each level, the stricter verdict of a and b.
func Stricter(a, b risk.Policy) risk.Policy {
	both := risk.Policy{Run: risk.Nothing, Ask: risk.Nothing}
	for level := risk.Low; level.Valid(); level++ {
		switch min(a.Decide(level), b.Decide(level)) {
		case risk.Run:
			both.Run = level
		case risk.Ask:
			both.Ask = level
		}
	}
	return both
}

// UpTo returns p, refusing any call that a rating raises above most.
func UpTo(p risk.Policy, most risk.Level) risk.Policy {
	if most < risk.Low { // a zero threshold would take its default
		most = risk.Nothing
	}
	return Stricter(p, risk.Policy{Run: most, Ask: most})
}
