package shell

import (
	"io"

	"github.com/reins/reins/internal/text"
)

// capped keeps the start and the end of what is written to it, in bounded memory.
type capped struct {
	limit      int
	stream     io.Writer
	head, tail []byte
	size       int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.size += len(p); c.stream != nil {
		_, _ = c.stream.Write(p) // a broken display must not break the command
	}
	room := min(c.limit-c.limit/4-len(c.head), len(p))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if keep := c.limit / 4; len(c.tail) > 2*keep {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-keep:]...)
	}
	return len(p), nil
}

func (c *capped) String() string {
	if c.size <= c.limit {
		return string(c.head) + string(c.tail)
	}
	return text.Cut(string(c.head), string(c.tail[len(c.tail)-c.limit/4:]), c.size)
}
