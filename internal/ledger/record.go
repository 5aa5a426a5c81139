package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Kind is what a [Record] tells.
type Kind string

// The kinds, which package memory explains.
const (
	KindInput      Kind = "input"
	KindReply      Kind = "reply"
	KindCorrection Kind = "correction"
	KindAsked      Kind = "asked"
	KindDecided    Kind = "decided"
	KindStarted    Kind = "started"
	KindResult     Kind = "result"
	KindCancelled  Kind = "cancelled"
	KindBlocked    Kind = "blocked"
	KindWindow     Kind = "window"
)

// Record is one entry of a transcript.
type Record struct {
	Kind       Kind
	Time       time.Time // set when it is appended
	Parent     string    // for an agent used as a tool, the id of the call that it serves; set when it is appended
	Message    provider.Message
	Model      string
	Usage      provider.Usage
	Sent       int // the request's size, in about its bytes, by which later requests' tokens are estimated
	Window     Window
	Call       provider.ToolCall // with its arguments as checked
	Assessment risk.Assessment
	Decision   Decision
	Unknown    bool // the call may or may not have taken effect
}

func (r Record) clone() Record {
	r.Message = r.Message.Clone()
	r.Assessment.Findings = slices.Clone(r.Assessment.Findings)
	r.Window.Cuts = maps.Clone(r.Window.Cuts)
	return r
}

// Decision is a person's answer.
type Decision = risk.Decision

// Pending is a call that waits for one.
type Pending struct {
	Call       provider.ToolCall
	Assessment risk.Assessment
}
