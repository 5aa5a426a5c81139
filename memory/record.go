package memory

import (
	"maps"
	"slices"
	"time"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Kind is what a [Record] tells.
type Kind string

// The kinds of record, and the fields that each one uses.
const (
	KindInput      Kind = "input"      // Message: from the caller
	KindReply      Kind = "reply"      // Message, Model, Usage, Sent: from the model
	KindCorrection Kind = "correction" // Message: the harness told the model to mend its answer
	KindAsked      Kind = "asked"      // Call, Assessment: the call waits for a person
	KindDecided    Kind = "decided"    // Call, Assessment, Decision: the person answered
	KindStarted    Kind = "started"    // Call, Assessment: the tool is about to run
	KindResult     Kind = "result"     // Message, Unknown: the call is over
	KindCancelled  Kind = "cancelled"  // the run was cancelled between a decision and its call
	KindBlocked    Kind = "blocked"    // a content filter refused the request
	KindWindow     Kind = "window"     // Window: what the model is sent from now on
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

// Decision is a person's answer about a [Pending] call: Allow, and for the
// record By and Reason. The zero Decision denies.
type Decision = risk.Decision

// Pending is a call that waits for a person. Its arguments are exactly what the
// tool will receive.
type Pending struct {
	Call       provider.ToolCall
	Assessment risk.Assessment
}
