package ledger

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk"
)

// Within returns the lease on the conversation that an agent has while it serves one
// of l's calls, which has started and has no result. Its records have that call as
// their Parent. It ends with l, and is not released.
func (l *Lease) Within(callID string) (*Lease, error) {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	if c := l.state().open(callID); c == nil || c.started == 0 {
		return nil, fmt.Errorf("memory: no running call has the id %q", callID)
	}
	return &Lease{t: l.t, run: l.run, parent: callID}, nil
}

// state is that of the lease's conversation, which is empty once its call has ended.
func (l *Lease) state() *state {
	if s := l.t.state.within(l.parent); s != nil {
		return s
	}
	return new(state)
}

// openCalls yields the calls that have no result with their conversations, each followed by those made within it.
func (s *state) openCalls() iter.Seq2[*state, *call] {
	return func(yield func(*state, *call) bool) { s.walk(yield) }
}

func (s *state) walk(yield func(*state, *call) bool) bool {
	for i := range s.batch {
		if c := &s.batch[i]; !c.settled && (!yield(s, c) || c.inner != nil && !c.inner.walk(yield)) {
			return false
		}
	}
	return true
}

// find is open for a call at any depth.
func (s *state) find(id string) (*state, *call) {
	if c := s.open(id); c != nil {
		return s, c
	}
	for in, c := range s.openCalls() {
		if c.ID == id {
			return in, c
		}
	}
	return nil, nil
}

// within returns the conversation of the running call with this id, s for "", or nil.
func (s *state) within(id string) *state {
	if id == "" {
		return s
	}
	outer, c := s.find(id)
	if c == nil || c.started == 0 {
		return nil
	}
	if c.inner == nil {
		c.inner = &state{outer: outer, parent: id}
	}
	return c.inner
}

// top is the transcript's own conversation.
func (s *state) top() *state {
	for s.outer != nil {
		s = s.outer
	}
	return s
}

// effect is a call above low that was made within another.
type effect struct{ id, told string }

// noteEffect keeps the calls that s serves from passing as not run, now that c may have changed the world.
func (s *state) noteEffect(c *call, outcome string) {
	const shown = 20
	for ; s.outer != nil && c.started > risk.Low; s = s.outer {
		served := s.outer.open(s.parent)
		others := slices.DeleteFunc(served.effects, func(e effect) bool { return e.id == c.ID })
		others = others[max(len(others)-shown+1, 0):]
		others = append(others, effect{c.ID, fmt.Sprintf("\n- %s %s: %s", c.ran.Name, text.Excerpt(c.ran.Arguments, 200), outcome)})
		served.effects = others
		s.outer.messages[s.outer.slots[s.parent]].Text = interrupted + served.toldEffects()
	}
}

func (c *call) toldEffects() string {
	if len(c.effects) == 0 {
		return ""
	}
	return "\nThe agent's last calls that change something:" + strings.Join(cloneEach(c.effects, func(e effect) string { return e.told }), "")
}

// InDoubt reports whether a call of the lease's conversation still has an unknown outcome.
func (l *Lease) InDoubt() bool {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	return slices.ContainsFunc(l.state().doubts, func(a action) bool { return l.t.state.unresolved[a] })
}

// leave remembers the calls that were running within a call that has ended.
func (s *state) leave(c *call) {
	if c.inner == nil {
		return
	}
	for _, left := range c.inner.openCalls() {
		if left.started > risk.Low {
			s.top().noteUnknown(left)
		}
	}
	c.inner = nil
}
