// Package window works out how a conversation must shrink to fit a model.
package window

import (
	"maps"
	"slices"
	"sort"

	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
)

// Sizes are in bytes. These stand for what is not text.
const (
	framing   = 16
	imageSize = 3000
	cutNote   = 70  // what text.Cap adds
	minResult = 120 // enough to tell success from failure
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
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments) + 3*framing
		}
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

// rate is the tokens that one more byte costs.
func (g Gauge) rate() float64 {
	if g.Size < telling || g.Tokens <= 0 {
		return cautiousRate
	}
	return min(max(float64(g.Tokens)/float64(g.Size), hopefulRate), 1)
}

// Estimate returns the tokens in a request of this size.
func (g Gauge) Estimate(size int) int { return g.base() + int(float64(size)*g.rate()) }

// base is what the count has beyond the rate.
func (g Gauge) base() int { return min(max(g.Tokens-int(float64(g.Size)*g.rate()), 0), 500) }

// sizeFor is the inverse of Estimate.
func (g Gauge) sizeFor(tokens int) int { return int(float64(tokens-g.base()) / g.rate()) }

// Hopeless reports a size that cannot fit in so many tokens, even if the estimate is too high.
func (g Gauge) Hopeless(size, tokens int) bool {
	return min(g.Estimate(size), int(float64(size)*hopefulRate)) > tokens+tokens/10
}

// Plan is a conversation that has to fit.
type Plan struct {
	memory.Position
	Gauge Gauge
	// Fixed is the size of the system prompt and the tools, and of a summary that is yet to be written.
	Fixed int
	// Budget is the tokens that the request may have.
	Budget int
}

// keptShare is how much of the room is still in use after a move. The rest is for
// the turns to come, during which the request's start stays the same.
const keptShare = 0.4

// Shrink returns a window in which the conversation fits, or else the smallest
// there is. It drops whole exchanges, then shortens results.
func (p *Plan) Shrink() memory.Window {
	w, room := p.Window, p.Gauge.sizeFor(p.Budget)-p.Fixed
	w.Summary, w.Cuts = "", maps.Clone(w.Cuts)
	size, goal := sizeOf(w.View(p.Messages)), int(float64(room)*keptShare)
	for _, start := range p.Exchanges[sort.SearchInts(p.Exchanges, w.From+1):] {
		if size <= goal {
			break
		}
		for ; w.From < start; w.From++ {
			size -= sizeOf(p.Messages[w.From:w.From+1]) - len(p.Messages[w.From].Text) + p.sent(w, w.From)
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

// sent returns how much of a message's text is sent.
func (p *Plan) sent(w memory.Window, index int) int {
	if limit, ok := w.Cuts[index]; ok {
		return limit + cutNote
	}
	return len(p.Messages[index].Text)
}

// shorten cuts the longest results between two indexes to one size, so as to save excess. It returns what it saved.
func (p *Plan) shorten(w *memory.Window, from, to, excess int) (saved int) {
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
