package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/text"
)

// render turns a result into text for a model. Binary data is described and left out.
func render(result *sdk.CallToolResult) string {
	var parts []string
	binary := false
	omit := func(what, mimeType string, data []byte) {
		binary = true
		parts = append(parts, fmt.Sprintf("[%s (%s, %d bytes) not shown]", what, cmp.Or(mimeType, "unknown type"), len(data)))
	}
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			omit("image", c.MIMEType, c.Data)
		case *sdk.AudioContent:
			omit("audio", c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[link %s: %s] %s", c.Name, shortURI(c.URI), c.Description)))
		case *sdk.EmbeddedResource:
			r := cmp.Or(c.Resource, &sdk.ResourceContents{})
			name := "resource " + shortURI(r.URI)
			if len(r.Blob) == 0 || strings.HasPrefix(r.MIMEType, "text/") && utf8.Valid(r.Blob) {
				binary = binary || len(r.Blob) > 0
				parts = append(parts, "["+name+"]\n"+r.Text+string(r.Blob))
			} else {
				omit(name, r.MIMEType, r.Blob)
			}
		default:
			parts = append(parts, "[content of another kind not shown]")
		}
	}
	said := strings.Join(parts, "\n")
	// Most servers say the same thing both ways, which for binary data means its base64 again.
	if result.StructuredContent == nil || binary || said != "" && (json.Valid([]byte(said)) || repeats(result.StructuredContent, said)) {
		return said
	}
	var structured strings.Builder
	encoder := json.NewEncoder(&structured)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(result.StructuredContent) // it was decoded from JSON
	return strings.TrimSpace(said + "\n" + structured.String())
}

// shortURI drops the payload of a data URI.
func shortURI(uri string) string {
	if head, _, ok := strings.Cut(uri, ","); ok && strings.HasPrefix(uri, "data:") {
		return text.Excerpt(head, 100) + ",…"
	}
	return uri
}

// repeats reports whether a decoded JSON value holds only strings that appear in said.
func repeats(value any, said string) bool {
	switch v := value.(type) {
	case map[string]any:
		return repeats(slices.Collect(maps.Values(v)), said)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !repeats(item, said) })
	case nil, json.RawMessage: // both are null
		return true
	case string:
		return strings.Contains(said, v)
	default: // "2" is in "1024"
		return false
	}
}
