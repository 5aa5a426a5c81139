package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// What stands in for the result of a call.
const (
	notRun      = "Not run: the run stopped before this call was done."
	withheld    = "The call is over, but a content filter keeps its result from being shown."
	interrupted = "Unknown outcome: the call was interrupted. It may or may not have taken effect. Check before you repeat it."
)

// state is what the records add up to. apply is the only way to change it, and
// rejects any record that would make the conversation invalid.
type state struct {
	// messages has a slot for each call's result from the moment the call is
	// made, which keeps results in call order however they finish.
	messages []provider.Message
	slots    map[string]int // call id to its index in messages; at the top, -1 for an inner call

	batch     []call // the calls of the last message that made any
	batchSlot int    // the slot of batch[0]
	unsettled int    // how many of them have no result

	window        Window
	exchanges     []int // see Position
	model         string
	sent, counted int

	inputEnd   int // the index after the caller's last message
	last       Kind
	blocks     int             // requests that a filter has blocked since the last reply
	unresolved map[action]bool // started, with an unknown outcome; only the top's is used

	// An agent that is used as a tool has its own state, in the call parent of outer.
	outer  *state
	parent string
	doubts []action // its calls that ended with an unknown outcome
}

type call struct {
	provider.ToolCall
	asked    Pending    // what a person was last asked; zero if nobody was
	decision *Decision  // the answer to that, until it is used
	started  risk.Level // the level at which the call started, or zero
	ran      provider.ToolCall
	settled  bool
	unknown  bool
	inner    *state
	effects  []effect
}

func (c *call) waits() bool { return !c.settled && c.asked.Call.ID != "" && c.decision == nil }

func (c *call) wasAsked(checked provider.ToolCall, a risk.Assessment) bool {
	return c.asked.Call == checked && c.asked.Assessment.Level == a.Level && c.asked.Assessment.Scope == a.Scope
}

// open returns the call with this id if it has no result yet.
func (s *state) open(id string) *call {
	slot, ok := s.slots[id]
	if !ok || slot < s.batchSlot || s.batch[slot-s.batchSlot].settled {
		return nil
	}
	return &s.batch[slot-s.batchSlot]
}

// apply is told whether r continues the append of the record before it.
func (s *state) apply(r *Record, continues bool) (err error) {
	if s = s.within(r.Parent); s == nil {
		return fmt.Errorf("memory: invalid %s: no running call has the id %q", r.Kind, r.Parent)
	}
	for outer := s.outer; outer != nil; outer = outer.outer { // from outside, all that shows is a fresh decision
		if outer.last = KindStarted; r.Kind == KindDecided {
			outer.last = KindDecided
		}
	}
	if r.Kind == KindInput && s.last == KindBlocked {
		s.withhold()
	}
	switch r.Kind {
	case KindInput, KindReply, KindCorrection, KindResult:
		if r.Message.Role == provider.RoleTool {
			err = s.settle(r)
		} else {
			err = s.add(r.Message)
		}
	case KindAsked, KindDecided, KindStarted:
		err = s.advance(r)
	case KindBlocked:
		s.blocks++
	case KindWindow:
		err = s.move(r.Window)
	case KindCancelled:
	default:
		err = errors.New("unknown kind")
	}
	if err != nil {
		return fmt.Errorf("memory: invalid %s: %w", r.Kind, err)
	}
	if s.last = r.Kind; r.Kind == KindInput {
		s.noteInput(continues)
	} else if r.Kind == KindReply {
		s.blocks, s.model, s.sent, s.counted = 0, r.Model, r.Sent, r.Usage.Input
	}
	return nil
}

// noteInput counts a user's message as the start of an exchange, unless it came together with the one before.
func (s *state) noteInput(continues bool) {
	last := len(s.messages) - 1
	joined := continues && last > 0 && s.inputEnd == last && s.messages[last-1].Role == provider.RoleUser
	if s.messages[last].Role == provider.RoleUser && !joined {
		s.exchanges = append(s.exchanges, last)
	}
	s.inputEnd = len(s.messages)
}

// withhold takes out what the model has not yet answered, since the filter that
// blocked it would block every later request too. The records keep it. Results
// are suspected only if there is no input after them, or at the second block, and
// so then is the summary.
func (s *state) withhold() {
	end := len(s.messages)
	for end > 0 && s.messages[end-1].Role == provider.RoleUser {
		end--
	}
	results := end == len(s.messages) || s.blocks > 1
	s.messages = slices.Clone(s.messages[:end]) // a Position may share them
	kept, _ := slices.BinarySearch(s.exchanges, end)
	s.exchanges, s.window.From = slices.Clone(s.exchanges[:kept]), min(s.window.From, end)
	if s.blocks > 1 {
		s.window.Summary = ""
	}
	for i := end - 1; results && i >= 0 && s.messages[i].Role == provider.RoleTool; i-- {
		if c := s.batch[i-s.batchSlot]; c.unknown {
			s.messages[i].Text = interrupted
		} else if c.started != 0 || !s.messages[i].IsError {
			s.messages[i].Text = withheld
		}
	}
}

func (s *state) add(m provider.Message) error {
	switch {
	case m.Role != provider.RoleUser && m.Role != provider.RoleAssistant:
		return fmt.Errorf("the role is %q, not user, assistant or tool", m.Role)
	case text.Trim(m.Text) == "" && len(m.Images) == 0 && len(m.Calls) == 0:
		return errors.New("the message is empty")
	case m.Role == provider.RoleUser && len(m.Calls) > 0, m.Role == provider.RoleAssistant && len(m.Images) > 0:
		return errors.New("only the assistant makes calls, and only the user sends images")
	case s.unsettled > 0:
		return errors.New("an earlier call has no result")
	}
	for _, image := range m.Images {
		if err := image.Validate(); err != nil {
			return err
		}
	}
	ids := map[string]bool{}
	for _, c := range m.Calls {
		if !s.usable(c.ID) || ids[c.ID] {
			return fmt.Errorf("the call id %q is not a new name of 1 to %d letters, digits, '_' or '-'", c.ID, text.MaxCallID)
		}
		ids[c.ID] = true
	}

	s.messages = append(s.messages, m)
	if len(m.Calls) == 0 {
		return nil
	}
	if s.slots == nil {
		s.slots = map[string]int{}
	}
	s.batch, s.batchSlot, s.unsettled = s.batch[:0], len(s.messages), len(m.Calls)
	for _, c := range m.Calls {
		s.batch = append(s.batch, call{ToolCall: c})
		if s.outer != nil {
			s.top().slots[c.ID] = -1
		}
		s.slots[c.ID] = len(s.messages)
		s.messages = append(s.messages, provider.Message{Role: provider.RoleTool, CallID: c.ID, Text: notRun, IsError: true})
	}
	return nil
}

func (s *state) usable(id string) bool {
	_, taken := s.top().slots[id]
	return !taken && text.IsName(id, text.MaxCallID)
}

func (s *state) advance(r *Record) error {
	c := s.open(r.Call.ID)
	switch {
	case c == nil:
		return fmt.Errorf("no open call has the id %q", r.Call.ID)
	case !r.Assessment.Level.Valid():
		return fmt.Errorf("the level is %v", r.Assessment.Level)
	case c.started > risk.Low:
		return fmt.Errorf("the call %q has already started", c.ID)
	case c.decision != nil && !c.decision.Allow:
		return fmt.Errorf("the call %q was denied", c.ID)
	}
	asked := Pending{r.Call, r.Assessment}
	switch r.Kind {
	case KindAsked:
		c.asked, c.decision = asked, nil
	case KindDecided:
		decision := r.Decision
		c.asked, c.decision = asked, &decision
	default:
		c.asked, c.decision = Pending{}, nil
		c.started, c.ran = r.Assessment.Level, r.Call
		if c.started > risk.Low {
			s.messages[s.slots[c.ID]].Text = interrupted
			s.noteEffect(c, "unknown outcome")
		}
	}
	return nil
}

func (s *state) settle(r *Record) error {
	c := s.open(r.Message.CallID)
	if c == nil {
		return fmt.Errorf("no open call has the id %q", r.Message.CallID)
	}
	slot := &s.messages[s.slots[c.ID]]
	if *slot = r.Message; slot.IsError && !strings.HasPrefix(slot.Text, interrupted) { // an agent may fail after it has acted
		slot.Text += c.toldEffects()
	}
	if !r.Unknown && r.Message.IsError {
		s.noteEffect(c, "failed")
	} else if !r.Unknown {
		s.noteEffect(c, "done")
	}
	c.settled, c.unknown = true, r.Unknown
	s.unsettled--
	s.leave(c)
	if top := s.top(); r.Unknown {
		top.noteUnknown(c)
		s.doubts = append(s.doubts, actionOf(c.ran))
	} else if len(top.unresolved) > 0 && !r.Message.IsError { // a failed repeat says nothing about the first attempt
		delete(top.unresolved, actionOf(c.ran))
	}
	return nil
}

func (s *state) noteUnknown(c *call) {
	if s.unresolved == nil {
		s.unresolved = map[action]bool{}
	}
	s.unresolved[actionOf(c.ran)] = true
}
