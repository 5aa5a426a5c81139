package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// Allowed is a tool of the server that the model may call.
type Allowed struct {
	// Name is the server's name for it.
	Name string
	// Level is required. The server's hints can only raise it: readOnlyHint false
	// to medium, and destructiveHint true to high.
	Level risk.Level
	// As, if set, is the whole name that the model sees.
	As string
	// Description and Schema replace those in the listing.
	Description string
	Schema      json.RawMessage
}

// Names returns the server's names for the tools that it listed on connecting.
func (c *Client) Names() []string {
	names := make([]string, len(c.listing))
	for i, t := range c.listing {
		names[i] = t.Name
	}
	return names
}

// Tools returns the allowed tools, for a [tools.Registry]. The server must have each of them.
//
// The model sees the prefix and the tool's name, with '_' for each character that
// providers reject. If that is too long, or another of the server's tools would
// get it too, it ends in a hash of the original.
func (c *Client) Tools(allowed ...Allowed) ([]tools.Tool, error) {
	all, names := make([]tools.Tool, len(allowed)), c.Names()
	var problems []error
	for i, a := range allowed {
		at := slices.Index(names, a.Name)
		if at < 0 {
			has := text.Line(cmp.Or(strings.Join(names, ", "), "none"), maxErrorText)
			problems = append(problems, fmt.Errorf("mcp: %s has no tool %q; it has %s", c.server, a.Name, has))
			continue
		}
		if !a.Level.Valid() {
			problems = append(problems, fmt.Errorf("mcp: the tool %q needs a Level", a.Name))
			continue
		}
		t := c.listing[at]
		if len(a.Schema) > 0 {
			t.Schema = a.Schema
		}
		level := max(a.Level, t.level())
		all[i] = tools.Raw(cmp.Or(a.As, modelName(c.prefix, a.Name, names)), cmp.Or(a.Description, t.Description, t.Title), level, t.Schema,
			func(ctx context.Context, arguments json.RawMessage) (string, error) {
				return c.call(ctx, a.Name, level, arguments)
			})
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return all, nil
}

// modelName depends on neither the allowlist nor the listing's order, so a saved transcript keeps its meaning.
func modelName(prefix, name string, siblings []string) string {
	plain := func(s string) string { return text.ToName(prefix+s, text.MaxToolName+1) }
	mapped := plain(name)
	if len(mapped) <= text.MaxToolName &&
		(mapped == prefix+name || !slices.ContainsFunc(siblings, func(s string) bool { return s != name && plain(s) == mapped })) {
		return mapped
	}
	sum := sha256.Sum256([]byte(prefix + name))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return text.Head(mapped, text.MaxToolName-len(suffix)) + suffix
}
