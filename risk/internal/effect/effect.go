// Package effect turns a script into a list of what it would do, in terms that are
// the same for every shell. It knows shells, and nothing of the programs that they run.
package effect

import "strings"

// Shell is a language that [Read] knows.
type Shell int

// The shells.
const (
	PowerShell Shell = iota + 1
	POSIX
	Cmd
)

// Kind is the sort of an [Effect].
type Kind uint8

// The kinds of effect, and what their Name is.
const (
	Run        Kind = iota // a command, as written
	Write                  // the file that a redirection replaces
	Truncate               // the file that a redirection with no output empties
	Append                 // the file that a redirection adds to
	Input                  // the file that a redirection reads
	Getenv                 // the variable that is read
	Setenv                 // the variable that is set for other programs, with its value as the argument
	Set                    // the shell's own variable that is set
	Method                 // the .NET method that is called
	Construct              // the .NET type of which a value is made
	Property               // the property that is read
	Mutate                 // the property or item that is set on an object that the script did not make
	Define                 // the function that is defined
	Unreadable             // why the text cannot be read
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// Effect is one thing that a script would do.
type Effect struct {
	Kind Kind
	Span
	Name string
	Args []Arg

	Type     string // of a static Method
	Computed bool   // the Name is known only when the script runs
	Piped    bool   // it takes input from a pipeline or a here-document
	Repeated bool   // it stands in a loop
	OnText   bool   // the Method's object is not a file or a process
	OnOwn    bool   // the Method's object is a collection that the script made
}

// Arg is an argument, with its quotes removed and its expansions left as written.
type Arg struct {
	Span
	Text string

	Computed bool // part of it is known only when the script runs
	// Steerable means that the script could make it an option. A variable that the
	// script does not set is not: the model has no say in it.
	Steerable bool
	Splits    bool // it may become several arguments
	Glob      bool // it has a wildcard
	Many      bool // it is a command's output

	Parameter bool // PowerShell's -Name, with the dash in Text
	Joined    bool // a colon joins it to the Parameter before
	Block     bool // a script block, whose effects are listed too
}

// Read returns the effects of source, in no particular order.
func Read(shell Shell, source string) []Effect {
	if rest, ok := strings.CutPrefix(source, "\uFEFF"); ok {
		source = "   " + rest // which keeps the offsets
	}
	switch shell {
	case PowerShell:
		return readPowerShell(source)
	case POSIX:
		return readPOSIX(source)
	default:
		return readCmd(source)
	}
}

// Shortens reports whether short is full, or a start of it.
func Shortens(short, full string) bool { return strings.HasPrefix(full, short) }

func unreadable(span Span, why string) Effect { return Effect{Kind: Unreadable, Span: span, Name: why} }

// hasOption reports whether text could give an option, also after it is split at spaces.
func hasOption(text string) bool {
	for field := range strings.FieldsSeq(text) {
		if field[0] == '-' {
			return true
		}
	}
	return false
}
