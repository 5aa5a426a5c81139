package textcalls

// quoting follows Markdown a byte at a time, to tell whether the next byte is
// quoted: in a fence, a code span, an indented block, a block quote, <code>, or
// quotation marks. In doubt it says so, since a missed call does no harm.
type quoting struct {
	recent         uint64 // the last eight bytes
	inMarks, inTag bool

	run      int  // how many backticks or tildes came last
	fence    int  // the length of the open fence
	fenceOf  byte // '`' or '~'
	sameLine bool // the fence opened on this line
	closing  bool // this line has been a closing fence so far
	span     int  // the length of the run that opened a code span

	visible    int // bytes on this line that are not spaces
	indent     int
	quotedLine bool
	begun      bool // an earlier line had something on it
}

func (q *quoting) last() byte { return byte(q.recent) }

// inside reports whether a byte that is no space, backtick or tilde would be quoted next.
func (q quoting) inside() bool {
	last := q.last()
	q.step('x')
	return q.fence > 0 || q.span > 0 || q.quotedLine || q.inMarks || q.inTag || last == '\''
}

func (q *quoting) step(c byte) {
	if q.run > 0 && c != q.last() {
		q.endRun()
	}
	q.recent = q.recent<<8 | uint64(c)
	q.followMarks(c)
	switch c {
	case '\n':
		if q.closing {
			q.fence = 0
		}
		if q.visible == 0 { // a code span ends with its paragraph
			q.span = 0
		}
		q.begun = q.begun || q.visible > 0
		q.visible, q.indent, q.quotedLine, q.sameLine, q.closing = 0, 0, false, false, false
	case '\r':
	case ' ':
		q.indent++
	case '\t':
		q.indent += 4
	default:
		if q.visible == 0 {
			q.quotedLine = c == '>' || q.indent >= 4 && q.begun
		}
		if c == '`' || c == '~' {
			q.run++
		}
		q.visible++
		q.closing = false
	}
}

// followMarks follows quotation marks, which end with their line, and HTML's code tags.
func (q *quoting) followMarks(c byte) {
	switch {
	case c == '"':
		q.inMarks = !q.inMarks
	case c == '\n':
		q.inMarks = false
	case c >= 0x80:
		q.inMarks = q.endsWith("“") || q.endsWith("«") || q.inMarks && !q.endsWith("”") && !q.endsWith("»")
	case c == '>' && q.span == 0 && q.fence == 0:
		q.inTag = q.endsWith("<code>") || q.endsWith("<pre>") || q.inTag && !q.endsWith("</code>") && !q.endsWith("</pre>")
	}
}

func (q *quoting) endsWith(s string) bool {
	for i := range len(s) {
		if byte(q.recent>>(8*i)) != s[len(s)-1-i] {
			return false
		}
	}
	return true
}

func (q *quoting) endRun() {
	run, first := q.run, q.visible == q.run
	q.run = 0
	switch {
	case q.fence > 0:
		closes := q.last() == q.fenceOf && run >= q.fence
		if q.closing = closes && first; closes && q.sameLine {
			q.fence = 0
		}
	case run >= 3 && (q.last() == '`' || first):
		q.fence, q.fenceOf, q.sameLine, q.span = run, q.last(), true, 0
	case q.last() == '~':
	case q.span == 0:
		q.span = run
	case q.span == run:
		q.span = 0
	}
}
