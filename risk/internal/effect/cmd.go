package effect

import "strings"

// readCmd reads the plain part of cmd.exe's language: commands, quotes, chains and redirections.
func readCmd(source string) []Effect {
	r := cmdReader{}
	quoted := false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\n' || c == '\r' || !quoted && (c == '(' || c == ')'):
			return []Effect{unreadable(Span{i, len(source)}, "cmd's blocks are not read")}
		case c == '"':
			quoted, r.begun = !quoted, true
		case c == '^' && !quoted && i+1 < len(source):
			i++
			r.word.WriteByte(source[i])
		case quoted || !strings.ContainsRune(" \t,;&|<>", rune(c)):
			r.word.WriteByte(c)
		case c == '>' || c == '<':
			i = r.redirect(source, i)
		case c == '&' || c == '|':
			r.endCommand()
			r.piped = c == '|' && source[max(i-1, 0)] != '|'
		default:
			r.endWord()
		}
	}
	r.endCommand()
	return r.effects
}

// cmdReader gives no spans: it reads only text that another command holds.
type cmdReader struct {
	effects     []Effect
	args        []Arg
	word        strings.Builder
	begun       bool
	piped       bool
	redirecting *Effect
}

// redirect returns the index of the operator's last byte.
func (r *cmdReader) redirect(source string, i int) int {
	if word := r.word.String(); len(word) == 1 && '0' <= word[0] && word[0] <= '9' {
		r.word.Reset()
	}
	r.endWord()
	switch rest := source[i:]; {
	case strings.HasPrefix(rest, ">&1"), strings.HasPrefix(rest, ">&2"):
		return i + 2
	case strings.HasPrefix(rest, ">>"):
		r.redirecting = &Effect{Kind: Append}
		return i + 1
	case rest[0] == '>':
		r.redirecting = &Effect{Kind: Write}
	default:
		r.redirecting = &Effect{Kind: Input}
	}
	return i
}

func (r *cmdReader) endWord() {
	if r.word.Len() == 0 && !r.begun {
		return
	}
	a := Arg{Text: r.word.String()}
	r.word.Reset()
	r.begun, a.Glob = false, strings.ContainsAny(a.Text, "*?") && a.Text != "/?"
	for i, name := range strings.Split(a.Text, "%") {
		if a.Computed = i > 0; strings.Contains(name, ":") && i%2 == 1 {
			r.effects = append(r.effects, unreadable(Span{}, "cmd builds text from parts of a variable"))
		} else if i%2 == 1 {
			r.effects = append(r.effects, Effect{Kind: Getenv, Name: name})
		}
	}
	if e := r.redirecting; e != nil {
		e.Name, e.Computed, r.redirecting = a.Text, a.Computed, nil
		r.effects = append(r.effects, *e)
		return
	}
	r.args = append(r.args, a)
}

func (r *cmdReader) endCommand() {
	if r.endWord(); len(r.args) == 0 {
		return
	}
	name, args := strings.TrimPrefix(r.args[0].Text, "@"), r.args[1:]
	if slash := strings.IndexByte(name, '/'); slash > 1 && name[slash-1] != ':' { // rd/s/q
		name, args = name[:slash], append([]Arg{{Text: name[slash:]}}, args...)
	}
	r.effects = append(r.effects, Effect{Kind: Run, Name: name, Computed: r.args[0].Computed, Args: args, Piped: r.piped})
	r.args = nil
}
