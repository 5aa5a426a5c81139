package providertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// checkRequest applies the rules of the strictest real servers.
func checkRequest(req *provider.Request) error {
	if req == nil || len(req.Messages) == 0 {
		return errors.New("there are no messages")
	}
	for _, t := range req.Tools {
		if !text.IsName(t.Name, text.MaxToolName) {
			return fmt.Errorf("invalid tool name %q", t.Name)
		}
	}
	if choice := req.ToolChoice; choice.Mode == provider.ToolsRequired &&
		!slices.ContainsFunc(req.Tools, func(t provider.Tool) bool { return choice.Name == "" || choice.Name == t.Name }) {
		return errors.New("the tool choice requires a tool that is not offered")
	}
	h := history{used: map[string]bool{}, open: map[string]bool{}}
	for i, m := range req.Messages {
		if err := h.add(m); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	if len(h.open) > 0 {
		return errors.New("the last tool call has no result")
	}
	return nil
}

// checkPastCall applies the rules for a call as it stands on the wire.
func checkPastCall(call provider.ToolCall) error {
	if !text.IsName(call.Name, text.MaxToolName) {
		return fmt.Errorf("invalid tool call name %q", call.Name)
	}
	if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid([]byte(call.Arguments)) {
		return fmt.Errorf("tool call '%s' has arguments that are not a JSON object", call.Name)
	}
	return nil
}

type history struct{ used, open map[string]bool }

func (h history) add(m provider.Message) error {
	switch {
	case m.Role == provider.RoleTool && !h.open[m.CallID]:
		return fmt.Errorf("tool result references unknown tool call id '%s'", m.CallID)
	case m.Role == provider.RoleTool:
		delete(h.open, m.CallID)
		return nil
	case m.Role != provider.RoleUser && m.Role != provider.RoleAssistant:
		return fmt.Errorf("invalid role %q", m.Role)
	case len(h.open) > 0:
		return errors.New("an earlier tool call has no result")
	case m.Text == "" && len(m.Images) == 0 && len(m.Calls) == 0:
		return errors.New("the message is empty")
	}
	for _, call := range m.Calls {
		if call.ID == "" || len(call.ID) > text.MaxCallID || h.used[call.ID] {
			return fmt.Errorf("the call id %q is empty, too long or used before", call.ID)
		}
		h.used[call.ID], h.open[call.ID] = true, true
	}
	return nil
}
