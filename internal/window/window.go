// Package window works out how a conversation must shrink to fit a model.
package window

import (
	"maps"
	"slices"
	"sort"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/provider"
)

// Sizes are in bytes. These stand for what is not text.
const (
	framing    = 16
	imageSize  = 3000
	leastImage = 250 // at low detail
	cutNote    = 70  // what text.Cap adds
	minResult  = 120 // enough to tell success from failure
)

// Size returns the size of a request.
func Size(req *provider.Request) int {
	size := len(req.System) + framing + sizeOf(req.Messages)
	for _, t := range req.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema) + 4*framing
	}
	return size
}

func sizeOf(messages []provider.Message) (size int) {
	for i := range messages {
		m := &messages[i]
		size += len(m.Text) + framing + len(m.Images)*imageSize
		if len(m.Calls) > 0 || m.State.Owner != "" { // otherwise reasoning is not sent back
			size += max(len(m.Reasoning), len(m.State.Data)) // the state may hold it
		}
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments) + 3*framing
		}
	}
	return size
}

// Doubt returns how much too large the size may be for images that no reply has counted yet.
func Doubt(messages []provider.Message) (size int) {
	for i := len(messages) - 1; i >= 0 && messages[i].Role == provider.RoleUser; i-- {
		size += len(messages[i].Images) * (imageSize - leastImage)
	}
	return size
}

// Gauge turns sizes into tokens, from the server's count of one request. The zero Gauge has none.
type Gauge struct{ Size, Tokens int }

const (
	// Prose is about four bytes a token, and JSON three or fewer.
	cautiousRate = 1 / 3.0
	hopefulRate  = 1 / 5.0
	// Below this size a count is mostly the chat template's, and says little of the text.
	telling = 1500
)

// rate is the tokens that one more byte costs. It is bounded, since the count may be mostly of images.
func (g Gauge) rate() float64 {
	if g.Size < telling {
		return cautiousRate
	}
	return min(max(float64(g.Tokens)/float64(g.Size), hopefulRate), 1)
}

// Estimate returns the tokens in a request of this size. For the size that was counted, that is the count.
func (g Gauge) Estimate(size int) int {
	switch {
	case g.Size <= 0 || g.Tokens <= 0:
		return int(float64(size) * cautiousRate)
	case size < g.Size:
		return int(float64(size) * float64(g.Tokens) / float64(g.Size))
	}
	return g.Tokens + int(float64(size-g.Size)*g.rate())
}

// sizeFor is the inverse of Estimate.
func (g Gauge) sizeFor(tokens int) int {
	switch {
	case g.Size <= 0 || g.Tokens <= 0:
		return int(float64(tokens) / cautiousRate)
	case tokens < g.Tokens:
		return int(float64(tokens) * float64(g.Size) / float64(g.Tokens))
	}
	return g.Size + int(float64(tokens-g.Tokens)/g.rate())
}

// Least returns the fewest tokens that a request of this size is likely to have.
func (g Gauge) Least(size int) int { return min(g.Estimate(size), int(float64(size)*hopefulRate)) }

// Plan is a conversation that has to fit.
type Plan struct {
	ledger.Position
	Gauge Gauge
	// Fixed is the size of the system prompt and the tools, and of a summary that is yet to be written.
	Fixed int
	// Budget is the tokens that the request may have.
	Budget int
	// Refused is the size of a request that overflowed, or zero. It outweighs the estimate.
	Refused int
}

// keptShare is how much of the room is still in use after a move. The rest is for
// the turns to come, during which the request's start stays the same.
const keptShare = 0.4

// room returns the size that the messages may have.
func (p *Plan) room() int {
	room := p.Gauge.sizeFor(p.Budget) - p.Fixed
	if p.Refused > 0 {
		return min(room, (p.Refused-p.Fixed)*3/4)
	}
	return room
}

// LeaveOut returns the window without the earlier questions that got no answer and
// that Shrink could not keep, and whether there are any. Shrink would reach them
// only by dropping all that is older.
func (p *Plan) LeaveOut() (w ledger.Window, found bool) {
	w = p.Window
	w.Cuts = map[int]int{}
	maps.Copy(w.Cuts, p.Window.Cuts)
	goal := int(float64(p.room()) * keptShare)
	for i := sort.SearchInts(p.Exchanges, w.From); i+1 < len(p.Exchanges); i++ {
		start, end := p.Exchanges[i], p.Exchanges[i+1]
		exchange := p.Messages[start:end]
		if _, gone := w.Cuts[start]; gone || slices.ContainsFunc(exchange, func(m provider.Message) bool { return m.Role != provider.RoleUser }) {
			continue
		}
		if sizeOf(exchange) > goal || p.Refused > 0 && Doubt(exchange) > 0 { // an image can cost anything
			for found = true; start < end; start++ {
				w.Cuts[start] = 0
			}
		}
	}
	return w, found
}

// Shrink returns a window in which the conversation fits, or else the smallest
// there is. It drops whole exchanges, then shortens results.
func (p *Plan) Shrink() ledger.Window {
	w, room := p.Window, p.room()
	w.Summary, w.Cuts = "", maps.Clone(w.Cuts)
	size, goal := sizeOf(w.View(p.Messages)), int(float64(room)*keptShare)
	for _, start := range p.Exchanges[sort.SearchInts(p.Exchanges, w.From+1):] {
		if size <= goal {
			break
		}
		for ; w.From < start; w.From++ {
			if !leftOut(w, p.Messages, w.From) {
				size -= sizeOf(p.Messages[w.From:w.From+1]) - len(p.Messages[w.From].Text) + p.sent(w, w.From)
			}
			delete(w.Cuts, w.From)
		}
	}
	if size > room {
		newest := len(p.Messages)
		for newest > w.From && p.Messages[newest-1].Role == provider.RoleTool {
			newest--
		}
		// Results that the model has read give way first, and furthest.
		size -= p.shorten(&w, w.From, newest, size-goal)
		p.shorten(&w, newest, len(p.Messages), size-room*9/10)
	}
	w.Summary = p.Window.Summary
	return w
}

func leftOut(w ledger.Window, messages []provider.Message, index int) bool {
	_, cut := w.Cuts[index]
	return cut && messages[index].Role == provider.RoleUser
}

// Dropped returns the messages that one window sends and the next does not.
func Dropped(before, after ledger.Window, messages []provider.Message) (dropped []provider.Message) {
	for i := before.From; i < len(messages); i++ {
		if (i < after.From || leftOut(after, messages, i)) && !leftOut(before, messages, i) {
			dropped = append(dropped, messages[i])
		}
	}
	return dropped
}

// Shortened returns how many results a window cuts.
func Shortened(w ledger.Window, messages []provider.Message) (results int) {
	for index := range w.Cuts {
		if index < len(messages) && messages[index].Role == provider.RoleTool {
			results++
		}
	}
	return results
}

// sent returns how much of a message's text is sent.
func (p *Plan) sent(w ledger.Window, index int) int {
	if limit, ok := w.Cuts[index]; ok {
		return limit + cutNote
	}
	return len(p.Messages[index].Text)
}

// shorten cuts the longest results between two indexes to one size, so as to save excess. It returns what it saved.
func (p *Plan) shorten(w *ledger.Window, from, to, excess int) (saved int) {
	var indexes, sizes []int
	for i := from; i < to && excess > 0; i++ {
		if p.Messages[i].Role == provider.RoleTool {
			indexes, sizes = append(indexes, i), append(sizes, p.sent(*w, i))
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	saving := func(limit int) (total int) {
		for _, size := range sizes {
			total += max(size-limit-cutNote, 0)
		}
		return total
	}
	limit := max(sort.Search(slices.Max(sizes), func(limit int) bool { return saving(limit) < excess })-1, minResult)
	for i, index := range indexes {
		if sizes[i] > limit+cutNote {
			if w.Cuts == nil {
				w.Cuts = map[int]int{}
			}
			w.Cuts[index] = limit
		}
	}
	return saving(limit)
}
