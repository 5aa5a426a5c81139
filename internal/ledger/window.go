package ledger

import (
	"errors"
	"slices"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// Window is the part of a conversation that the model is sent. The zero Window is all of it.
type Window struct {
	// Tokens is the size of the model's window, as its provider or an overflow showed, or zero.
	Tokens int
	// Setting is the size that the agent or the provider gave when that was learnt.
	Setting int

	// From is the index of the first message that is sent, and Summary stands for those before.
	From    int
	Summary string
	// Cuts has, by a result's index, the bytes of it that are sent, and zero
	// for an unanswered question that is left out.
	Cuts map[int]int
}

// View returns what is sent of messages. It may share them.
func (w Window) View(messages []provider.Message) []provider.Message {
	if w.Summary == "" && len(w.Cuts) == 0 {
		return messages[w.From:]
	}
	var view []provider.Message
	if w.Summary != "" { // not in the system prompt, since it may repeat what a tool returned
		view = append(view, provider.User("Summary of our conversation so far:\n"+w.Summary), provider.Assistant("Understood."))
	}
	offset := len(view) - w.From
	view = append(slices.Grow(view, len(messages)-w.From), messages[w.From:]...)
	for index, size := range w.Cuts {
		switch {
		case index >= len(messages): // withheld since
		case messages[index].Role == provider.RoleUser:
			view[offset+index].Role = ""
		default:
			view[offset+index].Text = text.Cap(messages[index].Text, size)
		}
	}
	return slices.DeleteFunc(view, func(m provider.Message) bool { return m.Role == "" })
}

func (s *state) move(w Window) error {
	if _, isStart := slices.BinarySearch(s.exchanges, w.From); w.From != 0 && !isStart {
		return errors.New("it does not begin with an exchange")
	}
	for index, size := range w.Cuts {
		if index < w.From || index >= len(s.messages) || size < 0 {
			return errors.New("it cuts what is not in it")
		}
		role := s.messages[index].Role
		if leftOut := role == provider.RoleUser && size == 0 && index < len(s.messages)-1; role != provider.RoleTool && !leftOut {
			return errors.New("it cuts what is not a result")
		}
	}
	s.window = w
	return nil
}
