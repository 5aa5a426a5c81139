// Package console is the screen and keyboard of the copilot examples.
package console

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk"
)

// Colour is the number of an ANSI colour.
type Colour int

// The colours.
const (
	Red Colour = iota + 31
	Green
	Yellow
	_
	Magenta
	Cyan
	Grey Colour = 90
)

var levelColours = map[risk.Level]Colour{risk.Low: Green, risk.Medium: Yellow, risk.High: Red, risk.Critical: Magenta}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Paint returns s with all that a terminal would hide or obey escaped. It has no colour in a pipe or with NO_COLOR.
func Paint(colour Colour, s string) string {
	if s = text.Visible(s); os.Getenv("NO_COLOR") != "" || !isTerminal(os.Stdout) || !isTerminal(os.Stderr) {
		return s
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, s)
}

// Level returns a level's name in its colour.
func Level(level risk.Level) string {
	return Paint(levelColours[level], strings.ToUpper(level.String()))
}

// Note prints a line on standard error.
func Note(colour Colour, format string, args ...any) {
	fmt.Fprintln(os.Stderr, Paint(colour, fmt.Sprintf(format, args...)))
}

// Command returns a command with its line breaks marked, so that no line can pass for our own or scroll away.
func Command(command string) string { return Paint(Cyan, OneLine(command)) }

// OneLine writes line breaks and tabs as escapes.
func OneLine(s string) string {
	return strings.NewReplacer("\r\n", `\u{A}`, "\n", `\u{A}`, "\t", `\u{9}`).Replace(s)
}

// Findings prints each finding with the part of command that it is about.
func Findings(command string, findings []risk.Finding) {
	for _, f := range findings {
		fmt.Printf("  %s %s\n", Level(f.Level), Paint(Grey, OneLine(f.Reason)))
		if part := command[min(f.Span.Start, len(command)):min(f.Span.End, len(command))]; part != command && part != "" {
			fmt.Printf("      in: %s\n", Command(text.Excerpt(part, 100)))
		}
	}
}
