package tools

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Registry is the allowlist of tools. It never changes, and is safe for
// concurrent use. A nil Registry has no tools.
type Registry struct {
	byName map[string]*Tool
	listed []provider.Tool
}

// NewRegistry checks tools and lists them. It reports every bad name, duplicate
// name, invalid level and bad schema.
func NewRegistry(tools ...Tool) (*Registry, error) {
	r := &Registry{byName: make(map[string]*Tool, len(tools))}
	var problems []error
	for _, t := range tools {
		if err := r.admit(&t); err != nil {
			problems = append(problems, fmt.Errorf("tools: tool %q: %w", t.name, err))
			continue
		}
		r.byName[t.name] = &t
		r.listed = append(r.listed, provider.Tool{Name: t.name, Description: t.description, Schema: bytes.Clone(t.schema.JSON)})
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return r, nil
}

func (r *Registry) admit(t *Tool) error {
	switch {
	case t.bind == nil:
		return errors.New("it was not made by Func or Raw")
	case !text.IsName(t.name, text.MaxToolName):
		return fmt.Errorf("a name is 1 to %d ASCII letters, digits, '_' or '-'", text.MaxToolName)
	case r.byName[t.name] != nil:
		return errors.New("duplicate name")
	case !t.level.Valid():
		return fmt.Errorf("its level is %v, not risk.Low, Medium, High or Critical", t.level)
	case t.err != nil:
		return t.err
	case !t.schema.IsObject():
		return errors.New(`its arguments must be a struct, a map, or a schema of "type": "object"`)
	default:
		return nil
	}
}

// List describes the tools to a model, in the order they were given. The caller
// must not modify the result.
func (r *Registry) List() []provider.Tool {
	if r == nil {
		return nil
	}
	return slices.Clip(r.listed)
}

// Level returns the level that a tool was given, which its rating can only raise.
// It is zero for an unknown name.
func (r *Registry) Level(name string) risk.Level {
	if r == nil || r.byName[name] == nil {
		return 0
	}
	return r.byName[name].level
}

var errNoTools = errors.New("there are no tools, so answer in text")

func (r *Registry) find(name string) (*Tool, error) {
	if len(r.List()) == 0 {
		return nil, fmt.Errorf("unknown tool %q: %w", text.Excerpt(name, 100), errNoTools)
	}
	if t, ok := r.byName[name]; ok {
		return t, nil
	}
	names := make([]string, len(r.listed))
	for i, t := range r.listed {
		names[i] = t.Name
	}
	return nil, fmt.Errorf("unknown tool %q: the tools are %s", text.Excerpt(name, 100), strings.Join(names, ", "))
}
