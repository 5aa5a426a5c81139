package textcalls

import (
	"strings"

	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/provider"
)

const (
	space                 = " \t\r\n"
	thinkOpen, thinkClose = "<think>", "</think>"
)

// scanner sorts a reply into text, reasoning and calls.
//
// While the reply streams, it passes on what is certainly text or reasoning, and
// from the first thing that may be a call it waits for the end. So calls are
// always read from the whole reply, and how it was split cannot matter.
type scanner struct {
	offered []provider.Tool
	history []provider.Message
	onDelta func(provider.Delta)

	source         strings.Builder
	at             int // how much of source has been sorted
	final, waiting bool

	quoting   quoting
	thinking  bool // inside <think>
	thought   bool // reasoning has been opened or closed
	muted     bool // after a <think> in mid-answer, until it closes
	lastClose int  // where the reply's last </think> is, once it is whole

	text, reasoning channel
	calls           []provider.ToolCall
	echoes          echoes
	schemas         map[string]*schema.Schema
}

// channel is text or reasoning. It holds back spaces until it is known that no markup touches them.
type channel struct {
	strings.Builder
	held []byte
	trim bool // markup came last, so drop the spaces after it
}

func (c *channel) add(s *scanner, piece string) {
	if c.trim {
		if piece = strings.TrimLeft(piece, space); piece == "" {
			return
		}
	}
	visible := strings.TrimRight(piece, space)
	if visible != "" {
		if c.trim && c.Len() == 0 {
			c.held = c.held[:0]
		} else if c.trim && len(c.held) == 0 {
			c.held = append(c.held, '\n')
		}
		c.trim = false
		c.emit(s, string(c.held)+visible)
	}
	c.held = append(c.held, piece[len(visible):]...)
}

func (c *channel) flush(s *scanner) {
	if !c.trim {
		c.emit(s, string(c.held))
	}
}

func (c *channel) emit(s *scanner, piece string) {
	c.held = c.held[:0]
	c.WriteString(piece)
	switch {
	case s.onDelta == nil || piece == "":
	case c == &s.text:
		s.onDelta(provider.Delta{Text: piece})
	default:
		s.onDelta(provider.Delta{Reasoning: piece})
	}
}

func (s *scanner) write(d provider.Delta) {
	if d.Reasoning != "" { // the server has sorted this out itself
		s.reasoning.emit(s, d.Reasoning)
	}
	if s.source.WriteString(d.Text); !s.waiting {
		s.scan()
	}
}

func (s *scanner) scan() {
	for source := s.source.String(); s.at < len(source); {
		var n int
		if rest := source[s.at:]; s.thinking {
			n = s.think(rest)
		} else if n = s.prose(source); n > 0 {
			s.text.add(s, rest[:n])
		} else {
			n = s.markup(rest)
		}
		if n == 0 {
			return
		}
		s.at += n
	}
}

// prose returns how many bytes, from s.at on, cannot be the start of markup.
func (s *scanner) prose(source string) int {
	opening := s.text.Len() == 0
	for i := s.at; i < len(source); i++ {
		c := source[i]
		if (c == '<' || c == 'f' || opening && (c == '[' || c == '{')) && !s.quoting.inside() && s.mayOpen(source[i:]) {
			return i - s.at
		}
		s.quoting.step(c)
		opening = opening && strings.IndexByte(space, c) >= 0
	}
	return len(source) - s.at
}

var markers = [...]string{thinkOpen, thinkClose, callOpen, toolsOpen, functools}

func (s *scanner) mayOpen(rest string) bool {
	for _, marker := range markers {
		if strings.HasPrefix(rest, marker) || !s.final && strings.HasPrefix(marker, rest) {
			return true
		}
	}
	return rest[0] == '[' || rest[0] == '{'
}

// markup takes what starts with a marker, and returns how many bytes that was, or zero to wait for more.
func (s *scanner) markup(rest string) int {
	switch {
	case strings.HasPrefix(rest, thinkOpen) && s.text.Len() == 0:
		s.thinking, s.thought, s.reasoning.trim, s.text.trim = true, true, true, true
		return len(thinkOpen)
	case strings.HasPrefix(rest, thinkOpen): // in mid-answer it may be a mere mention, so the text is kept
		s.thought, s.muted = true, true
		return s.literal(thinkOpen)
	case strings.HasPrefix(rest, thinkClose):
		return s.unmatchedClose(rest[len(thinkClose):])
	case !s.final && rest[0] != '[' && rest[0] != '{' && !startsCall(rest):
		return 0 // half a marker
	case len(s.offered) == 0 || s.muted:
		return s.literal(rest[:1])
	case !s.final:
		if after := strings.TrimLeft(rest[1:min(len(rest), 64)], space); rest[0] == '[' && after != "" && after[0] != '{' {
			return s.literal(rest[:1]) // a link or a footnote
		}
		s.waiting = rest[0] != '[' || len(rest) > 1
		return 0
	}
	calls, n := s.block(rest)
	if len(calls) == 0 || !s.thought && s.at+n <= s.lastClose { // it may be a draft, in reasoning that the template opened
		return s.literal(rest[:n])
	}
	s.calls, s.text.trim, s.quoting = append(s.calls, calls...), true, quoting{}
	return n
}

// unmatchedClose takes a </think> outside reasoning. If it ends a line or stands
// before markup, the chat template opened the reasoning, and all so far was that.
func (s *scanner) unmatchedClose(after string) int {
	if after == "" && !s.final {
		return 0
	}
	if s.muted = false; s.thought || s.quoting.visible > 0 && after != "" && strings.IndexByte("\r\n<", after[0]) < 0 {
		return s.literal(thinkClose)
	}
	s.reasoning.WriteString(strings.Trim(s.source.String()[:s.at], space))
	s.thought, s.text, s.quoting = true, channel{trim: true}, quoting{}
	return len(thinkClose)
}

func (s *scanner) literal(piece string) int {
	for i := range len(piece) {
		s.quoting.step(piece[i])
	}
	s.text.add(s, piece)
	return len(piece)
}

func (s *scanner) think(rest string) int {
	if inside, _, closed := strings.Cut(rest, thinkClose); closed {
		s.reasoning.add(s, inside)
		s.thinking, s.quoting = false, quoting{}
		return len(inside) + len(thinkClose)
	}
	n := len(rest)
	if tag := strings.LastIndexByte(rest, '<'); tag >= 0 && !s.final && strings.HasPrefix(thinkClose, rest[tag:]) {
		n = tag
	}
	s.reasoning.add(s, rest[:n])
	return n
}
