// Package nested lets package harness tell package tools, with no exported name, that a tool is an agent.
package nested

// Answer is the result type of a tool that is a run of its own. Such a tool records
// its steps and sends its calls through the gate, so it can be stopped and resumed.
type Answer string

// StoppedError is such a tool's error when its call is to stay open, and the batch to stop with Err.
type StoppedError struct{ Err error }

func (e *StoppedError) Error() string { return e.Err.Error() }
