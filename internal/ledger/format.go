package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	fastjson "github.com/goccy/go-json"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// The types here are format version 1, which docs/memory.md describes. They stand
// apart from the public ones, so that renaming a field cannot change what is stored.
type storedRecord struct {
	N        int            `json:"n"`
	Kind     Kind           `json:"kind"`
	Time     time.Time      `json:"time"`
	More     bool           `json:"more,omitempty"`
	Parent   string         `json:"parent,omitempty"`
	Message  *storedMessage `json:"message,omitempty"`
	Unknown  bool           `json:"unknown,omitempty"`
	Model    string         `json:"model,omitempty"`
	Usage    storedUsage    `json:"usage,omitzero"`
	Sent     int            `json:"sent,omitempty"`
	Call     storedCall     `json:"call,omitzero"`
	Risk     *storedRisk    `json:"risk,omitempty"`
	Decision *storedChoice  `json:"decision,omitempty"`
	Window   *storedWindow  `json:"window,omitempty"`
}

type storedMessage struct {
	Role      provider.Role `json:"role"`
	CallID    string        `json:"call_id,omitempty"`
	IsError   bool          `json:"error,omitempty"`
	Text      string        `json:"text,omitempty"`
	Images    []storedImage `json:"images,omitempty"`
	Reasoning string        `json:"reasoning,omitempty"`
	Calls     []storedCall  `json:"calls,omitempty"`
	State     storedState   `json:"state,omitzero"`
}

type storedImage struct {
	Data      []byte `json:"data,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	URL       string `json:"url,omitempty"`
}

type storedCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type storedState struct {
	Owner string `json:"owner"`
	Data  string `json:"data"`
}

type storedUsage struct {
	Input     int `json:"input"`
	Output    int `json:"output"`
	Cached    int `json:"cached,omitempty"`
	Reasoning int `json:"reasoning,omitempty"`
}

type storedRisk struct {
	Level    risk.Level      `json:"level"`
	Scope    string          `json:"scope,omitempty"`
	Findings []storedFinding `json:"findings,omitempty"`
}

type storedFinding struct {
	Rule   string     `json:"rule"`
	Level  risk.Level `json:"level"`
	Start  int        `json:"start"`
	End    int        `json:"end"`
	Reason string     `json:"reason"`
}

type storedChoice struct {
	Allow  bool   `json:"allow"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

type storedWindow struct {
	Tokens  int         `json:"tokens,omitempty"`
	Setting int         `json:"setting,omitempty"`
	From    int         `json:"from,omitempty"`
	Summary string      `json:"summary,omitempty"`
	Cuts    map[int]int `json:"cuts,omitempty"`
}

// convert keeps nil for an empty list.
func convert[T, U any](items []T, each func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	return cloneEach(items, each)
}

// encode returns the line, with no line end, of the entry with this index.
func encode(index int, e *entry) ([]byte, error) {
	s := storedRecord{
		N: index + 1, Kind: e.Kind, Time: e.Time.UTC(), More: e.more, Parent: e.Parent, Unknown: e.Unknown,
		Model: e.Model, Usage: storedUsage(e.Usage), Sent: e.Sent, Call: storedCall(e.Call),
	}
	if m := &e.Message; m.Role != "" {
		s.Message = &storedMessage{
			m.Role, m.CallID, m.IsError, m.Text, convert(m.Images, func(i provider.Image) storedImage { return storedImage(i) }),
			m.Reasoning, convert(m.Calls, func(c provider.ToolCall) storedCall { return storedCall(c) }), storedState(m.State),
		}
	}
	if a := e.Assessment; a.Level != 0 {
		s.Risk = &storedRisk{a.Level, a.Scope, convert(a.Findings, func(f risk.Finding) storedFinding {
			return storedFinding{f.Rule, f.Level, f.Span.Start, f.Span.End, f.Reason}
		})}
	}
	switch e.Kind {
	case KindDecided:
		s.Decision = (*storedChoice)(&e.Decision)
	case KindWindow:
		s.Window = (*storedWindow)(&e.Window)
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(&s); err != nil {
		return nil, fmt.Errorf("memory: %w", err)
	}
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), nil
}

// addLine adds the entry that a stored line holds.
func (t *Transcript) addLine(line []byte) error {
	var s storedRecord
	decoder := fastjson.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&s); {
	case err != nil:
		return err
	case !utf8.Valid(line):
		return errors.New("it is not UTF-8")
	case len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0:
		return errors.New("more text follows the record")
	case s.N != len(t.entries)+1:
		return fmt.Errorf("it is record %d, where record %d should be", s.N, len(t.entries)+1)
	}
	e := &entry{Record{Kind: s.Kind, Time: s.Time, Parent: s.Parent, Unknown: s.Unknown, Model: s.Model, Usage: provider.Usage(s.Usage), Sent: s.Sent, Call: provider.ToolCall(s.Call)}, s.More}
	if m := s.Message; m != nil {
		e.Message = provider.Message{
			Role: m.Role, CallID: m.CallID, IsError: m.IsError, Text: m.Text, Reasoning: m.Reasoning, State: provider.State(m.State),
			Images: convert(m.Images, func(i storedImage) provider.Image { return provider.Image(i) }),
			Calls:  convert(m.Calls, func(c storedCall) provider.ToolCall { return provider.ToolCall(c) }),
		}
	}
	if r := s.Risk; r != nil {
		e.Assessment = risk.Assessment{Level: r.Level, Scope: r.Scope, Findings: convert(r.Findings, func(f storedFinding) risk.Finding {
			return risk.Finding{Rule: f.Rule, Level: f.Level, Span: risk.Span{Start: f.Start, End: f.End}, Reason: f.Reason}
		})}
	}
	if s.Decision != nil {
		e.Decision = Decision(*s.Decision)
	}
	if s.Window != nil {
		e.Window = Window(*s.Window)
	}
	return t.add(e)
}
