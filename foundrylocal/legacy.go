package foundrylocal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
)

// legacyEntry is a row of the catalogue of CLI 0.8 and before, whose server does its own listing and downloading.
type legacyEntry struct {
	Name, Alias, URI, Publisher, ProviderType string
	PromptTemplate                            json.RawMessage
	FileSizeMB                                float64
	Runtime                                   struct{ DeviceType, ExecutionProvider string }

	useCUDA bool
}

// loadQuery runs a generic GPU build on CUDA where the machine has it, as Microsoft's client does.
func (l *legacyEntry) loadQuery() string {
	if l != nil && l.useCUDA {
		return "?ep=cuda"
	}
	return ""
}

func (e *endpoint) legacyVariants(ctx context.Context) (variants []Variant, err error) {
	var (
		entries []legacyEntry
		cached  []string
	)
	err = cmp.Or(e.get(ctx, e.base+"/foundry/list", &entries), e.get(ctx, e.base+"/openai/models", &cached))
	hasCUDA := slices.ContainsFunc(entries, func(l legacyEntry) bool { return l.Runtime.ExecutionProvider == "CUDAExecutionProvider" })
	for _, l := range entries {
		l.useCUDA = hasCUDA && strings.Contains(l.Name, "-generic-gpu")
		variants = append(variants, Variant{ID: l.Name, Alias: l.Alias, Device: deviceNamed(l.Runtime.DeviceType), SizeMB: int(l.FileSizeMB), legacy: &l})
	}
	for _, id := range cached {
		entryFor(&variants, id).Downloaded = true
	}
	return variants, err
}

func (e *endpoint) legacyDownload(ctx context.Context, v *Variant, watch func(string)) error {
	var request struct {
		Model struct {
			Name, Publisher, ProviderType string
			URI                           string `json:"Uri"`
			PromptTemplate                json.RawMessage
		} `json:"model"`
		IgnorePipeReport bool
	}
	l, m := v.legacy, &request.Model
	m.Name, m.URI, m.Publisher, m.ProviderType, m.PromptTemplate = l.Name, l.URI, l.Publisher, l.ProviderType, l.PromptTemplate
	if request.IgnorePipeReport = true; m.ProviderType == "AzureFoundry" {
		m.ProviderType = "AzureFoundryLocal"
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	reply, err := e.send(ctx, http.MethodPost, e.base+"/openai/download", body)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Close() }()

	// Lines of progress, then JSON that says how it ended.
	var output strings.Builder
	if _, err := io.Copy(io.MultiWriter(&output, watcher(watch)), io.LimitReader(reply, maxOutput)); err != nil {
		return fmt.Errorf("foundrylocal: downloading %s: %w", v.ID, err)
	}
	var end struct {
		Success      bool
		ErrorMessage string
	}
	if decodeJSON(output.String()[max(0, strings.IndexByte(output.String(), '{')):], &end); !end.Success {
		return fmt.Errorf("foundrylocal: downloading %s: %s", v.ID, text.Line(cmp.Or(end.ErrorMessage, "the download broke off"), 1000))
	}
	return nil
}

type watcher func(string)

func (w watcher) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}
