// Package risk says how much harm an action can do, and what may run unasked.
//
// A [Level] rates an action. A [Policy] turns the level into a [Verdict]: run
// it, ask a person, or refuse. [Classify] finds the level of a shell command by reading it.
package risk

import (
	"fmt"
	"strings"
)

// Level is how much harm an action can do. The zero Level is invalid and never runs.
type Level int

// The levels, from least to most harmful.
const (
	Low      Level = iota + 1 // provably only reads and shows
	Medium                    // creates or changes, calls an arbitrary URL, or prints a secret
	High                      // deletes, stops, overwrites, changes permissions, or runs unread code
	Critical                  // destroys many things at once
)

// Nothing is a [Policy] threshold below every level. No action has it.
const Nothing Level = -1

var levelNames = map[Level]string{Nothing: "nothing", Low: "low", Medium: "medium", High: "high", Critical: "critical"}

// Valid reports whether l is Low, Medium, High or Critical.
func (l Level) Valid() bool { return Low <= l && l <= Critical }

// String returns the level's name in lower case.
func (l Level) String() string {
	if name, ok := levelNames[l]; ok {
		return name
	}
	return fmt.Sprintf("Level(%d)", int(l))
}

// MarshalText returns the level's name. The zero Level, an unset threshold, is empty.
func (l Level) MarshalText() ([]byte, error) {
	name, ok := levelNames[l]
	if !ok && l != 0 {
		return nil, fmt.Errorf("risk: invalid %v", l)
	}
	return []byte(name), nil
}

// UnmarshalText reads a level's name in any letter case, so a Level can be a
// flag or a setting. Empty text is the zero Level.
func (l *Level) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	if given == "" {
		*l = 0
		return nil
	}
	for level, name := range levelNames {
		if strings.EqualFold(given, name) {
			*l = level
			return nil
		}
	}
	return fmt.Errorf("risk: unknown level %q: use low, medium, high, critical or nothing", given)
}

// Assessment is the level of one action, with the reasons for it.
type Assessment struct {
	Level    Level
	Findings []Finding
	// Scope is what the action's meaning depends on beside its arguments, such as a
	// command's working folder. An approval holds only while it stays the same.
	Scope string
}

// Finding is one reason for an [Assessment].
type Finding struct {
	Rule   string // a stable name for the rule that matched
	Level  Level
	Span   Span   // the part of the command that matched; zero if there is none
	Reason string // a sentence for the person who decides
}

// Span is a range of bytes, End excluded.
type Span struct{ Start, End int }
