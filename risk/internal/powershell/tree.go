// Package powershell parses PowerShell far enough to see everything that would run.
//
// It reads a subset of the language. What is outside it, and what PowerShell's
// own tokenizer might split in another way, is an error and never a guess.
package powershell

import "fmt"

// Kind is the sort of a [Node].
type Kind uint8

// The kinds of node, with their Text and Kids.
const (
	Sequence  Kind = iota // statements, or the parts of an if or a try
	Loop                  // the parts of a loop or a switch, which may run many times
	Each                  // foreach: the variable, the source and the body
	Function              // Text is its name; its parameters and body
	Pipeline              // two or more stages
	Command               // Text is "&", "." or empty; the name, then arguments and redirections
	Parameter             // Text is the name, with no dash; the value, if a colon joins one
	Redirect              // Text is ">" or ">>"; the target
	Word                  // a bare word or a number: Text is its value
	String                // quoted: Text is its value
	Template              // a word or string with expansions: Text has them as written, and they are the Kids
	Variable              // Text is the name, with any scope or drive
	Splat                 // Text is the variable's name
	Type                  // Text is the name; an attribute's arguments
	Cast                  // the type and the operand
	Member                // Text is "." or "::"; the target and the name
	Invoke                // as Member, then the arguments
	Index                 // the target and the index
	Operator              // Text is the first operator, in lower case; the operands
	Assign                // the target, and the value unless it is ++ or --
	List                  // items that commas join
	Hash                  // keys and values in turn
	Block                 // a script block's statements
	Group                 // Text is "(", "$(" or "@("; the statements
)

// Node is a piece of a script. Start and End are byte offsets.
type Node struct {
	Kind       Kind
	Start, End int
	Text       string
	Kids       []*Node
}

// Error says where a script stops making sense to the parser.
type Error struct {
	Offset  int
	Problem string
}

func (e *Error) Error() string { return e.Problem }

// MaxDepth is the deepest nesting that Parse reads.
const MaxDepth = 200

// Parse returns the script as a [Sequence].
func Parse(source string) (script *Node, err *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			script, err = nil, cause
		default:
			panic(cause)
		}
	}()
	p := parser{source: source}
	return p.body(Sequence, 0, eof), nil
}

type parser struct {
	source string
	at     int
	depth  int
	spare  []Node // allocated in batches
}

// fail unwinds to Parse.
func (p *parser) fail(format string, args ...any) {
	panic(&Error{Offset: min(p.at, len(p.source)), Problem: fmt.Sprintf(format, args...)})
}

func (p *parser) unexpected() {
	if p.peek() == eof {
		p.fail("it ends too soon")
	}
	p.fail("%q is not expected there", p.peek())
}

// node makes a node that ends at the current place.
func (p *parser) node(kind Kind, start int, text string, kids ...*Node) *Node {
	if len(p.spare) == 0 {
		p.spare = make([]Node, 16)
	}
	n := &p.spare[0]
	p.spare, *n = p.spare[1:], Node{kind, start, p.at, text, kids}
	return n
}

// descend counts a level of nesting. Pass its result to ascend.
func (p *parser) descend() int {
	if p.depth++; p.depth > MaxDepth {
		p.fail("it is nested over %d levels deep", MaxDepth)
	}
	return p.depth - 1
}

func (p *parser) ascend(depth int) { p.depth = depth }
