package foundrylocal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// resolve returns the variant that name stands for. Without the CLI, the newest
// server lists no aliases: the result then has only an Alias, and loading it tells the rest.
func (e *endpoint) resolve(ctx context.Context, name string, device Device) (Variant, error) {
	name, err := cleanName(name)
	if err != nil {
		return Variant{}, err
	}
	variants, listErr := e.variants(ctx)
	if v, ok := pick(variants, name, device); ok {
		return v, nil
	}
	if unreachable(listErr) || ctx.Err() != nil {
		return Variant{}, cmp.Or(listErr, ctx.Err())
	}
	if e.cli != nil {
		if info, err := e.cliInfo(ctx, name); err == nil {
			if v, ok := pick(info.variants(), name, device); ok {
				return v, nil
			}
		}
	}
	switch {
	case listErr != nil:
		return Variant{}, fmt.Errorf("foundrylocal: cannot look up %q in the catalogue: %w", name, listErr)
	case e.cli == nil && !e.legacy && !e.listsDownloaded && !strings.Contains(name, ":"):
		return Variant{Alias: strings.ToLower(name)}, nil
	case e.cli == nil && e.listsDownloaded:
		return Variant{}, fmt.Errorf("%w; without the CLI, this server lists only what is downloaded", unknownModel(name, variants))
	default:
		return Variant{}, unknownModel(name, variants)
	}
}

// variants lists the catalogue, and whatever else is loaded. Beside an error, it returns what it could learn.
func (e *endpoint) variants(ctx context.Context) ([]Variant, error) {
	loaded, err := e.loadedIDs(ctx)
	if unreachable(err) {
		return nil, err
	}
	var variants []Variant
	switch {
	case e.legacy:
		variants, err = e.legacyVariants(ctx)
	case e.cli != nil:
		variants, err = e.cliVariants(ctx)
	default:
		variants, err = e.servedVariants(ctx)
	}
	for _, id := range loaded {
		v := entryFor(&variants, id)
		v.ID, v.Loaded, v.Downloaded = id, true, true
	}
	return slices.DeleteFunc(variants, func(v Variant) bool { return !validName.MatchString(v.ID) }), err
}

// entryFor finds or adds a variant: a model that was added by hand is in no catalogue.
func entryFor(variants *[]Variant, id string) *Variant {
	i := slices.IndexFunc(*variants, func(v Variant) bool { return v.is(id) })
	if i < 0 {
		i, *variants = len(*variants), append(*variants, Variant{ID: id, Device: deviceOf(id)})
	}
	return &(*variants)[i]
}

func (e *endpoint) loadedIDs(ctx context.Context) (ids []string, err error) {
	err = e.get(ctx, e.base+e.loaded, &ids)
	return ids, err
}

func (e *endpoint) servedVariants(ctx context.Context) (variants []Variant, err error) {
	var list struct{ Data []struct{ ID, Parent string } }
	err = e.get(ctx, e.base+"/v1/models", &list)
	for _, m := range list.Data {
		variants = append(variants, Variant{ID: m.ID, Alias: m.Parent, Device: deviceOf(m.ID), Downloaded: e.listsDownloaded})
	}
	return variants, err
}

// cliModel is a model or a variant, in the output of "model list" or "model info".
type cliModel struct {
	ID, VariantID, Alias, Device string
	FileSizeMB                   float64
	Cached                       bool
	ContextLength                int
	Variants                     []cliModel
}

func (m *cliModel) variants() (variants []Variant) {
	for _, v := range m.Variants {
		id := cmp.Or(v.VariantID, v.ID)
		variants = append(variants, Variant{
			ID: id, Alias: cmp.Or(v.Alias, m.Alias), Device: cmp.Or(deviceNamed(v.Device), deviceOf(id)),
			SizeMB: int(v.FileSizeMB), Downloaded: v.Cached, ContextWindow: cmp.Or(v.ContextLength, m.ContextLength),
		})
	}
	return variants
}

func (e *endpoint) cliVariants(ctx context.Context) ([]Variant, error) {
	output, err := e.cli.runJSON(ctx, "model", "list", "--variants")
	var list cliModel
	decodeJSON(output, &list)
	return list.variants(), err
}

func (e *endpoint) cliInfo(ctx context.Context, name string) (*cliModel, error) {
	output, err := e.cli.runJSON(ctx, "model", "info", name)
	var info struct {
		Model         cliModel
		ContextLength int
	}
	decodeJSON(output, &info)
	info.Model.ContextLength = cmp.Or(info.Model.ContextLength, info.ContextLength)
	return &info.Model, err
}

// addWindow fills in the advertised window if the CLI knows it. Only the context's end is an error.
func (e *endpoint) addWindow(ctx context.Context, v *Variant) error {
	if v.ContextWindow == 0 && e.cli != nil && validName.MatchString(v.Alias) {
		if info, err := e.cliInfo(ctx, v.Alias); err == nil {
			own, _ := pick(info.variants(), v.ID, "")
			v.ContextWindow = cmp.Or(own.ContextWindow, info.ContextLength)
		}
	}
	return ctx.Err()
}
