package memory

import (
	"time"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Kind is what a [Record] tells. Later versions may add more.
type Kind string

// The kinds of record, and the fields that each one uses.
const (
	KindInput      = Kind(ledger.KindInput)      // Message: from the caller
	KindReply      = Kind(ledger.KindReply)      // Message, Model, Usage: from the model
	KindCorrection = Kind(ledger.KindCorrection) // Message: the harness told the model to mend its answer
	KindAsked      = Kind(ledger.KindAsked)      // Call, Assessment: the call waits for a person
	KindDecided    = Kind(ledger.KindDecided)    // Call, Assessment, Decision: the person answered
	KindStarted    = Kind(ledger.KindStarted)    // Call, Assessment: the tool is about to run
	KindResult     = Kind(ledger.KindResult)     // Message, Unknown: the call is over
	KindCancelled  = Kind(ledger.KindCancelled)  // the run was cancelled between a decision and its call
	KindBlocked    = Kind(ledger.KindBlocked)    // a content filter refused the request
	KindWindow     = Kind(ledger.KindWindow)     // Summary: the model's window was moved or measured
)

// Record is one entry of a transcript's audit log.
type Record struct {
	Kind       Kind
	Time       time.Time
	Parent     string // for an agent used as a tool, the id of the call that it serves
	Message    provider.Message
	Model      string
	Usage      provider.Usage
	Call       provider.ToolCall // with its arguments as checked
	Assessment risk.Assessment
	Decision   Decision
	Unknown    bool   // the call may or may not have taken effect
	Summary    string // stands for the messages that have left the window
}

// Records returns a copy of everything that happened, oldest first.
func (t *Transcript) Records() []Record {
	kept := t.ledger().Records()
	records := make([]Record, len(kept))
	for i, r := range kept {
		records[i] = Record{Kind(r.Kind), r.Time, r.Parent, r.Message, r.Model, r.Usage, r.Call, r.Assessment, r.Decision, r.Unknown, r.Window.Summary}
	}
	return records
}
