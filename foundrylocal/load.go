package foundrylocal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/provider"
)

type loadReply struct {
	ModelID       string `json:"model_id"`
	ContextLength int    `json:"context_length"`
}

// command loads or unloads. Some servers take only an alias on these routes; the
// CLI then does it, being exact, and without it the alias has to do.
func (e *endpoint) command(ctx context.Context, verb, route, query string, v *Variant) (reply loadReply, err error) {
	name, _ := splitID(v.ID)
	for _, name := range slices.Compact([]string{v.ID, v.Alias, name}) {
		if !validName.MatchString(name) {
			continue
		}
		err = e.get(ctx, e.base+route+name+query, &reply)
		if failed, ok := errors.AsType[*provider.Error](err); !ok || failed.Status != http.StatusNotFound {
			return reply, err
		}
		if e.cli != nil {
			_, err = e.cli.runJSON(ctx, "model", verb, v.ID)
			return reply, err
		}
	}
	if v.ID != "" {
		return reply, fmt.Errorf("%w: this server will %s %s only by its alias", ErrUnknownModel, verb, v.ID)
	}
	listed, _ := e.servedVariants(ctx) // only for the message
	return reply, unknownModel(v.Alias, listed)
}

// loadVariant loads v and completes it. The caller holds the whole server.
func (e *endpoint) loadVariant(ctx context.Context, v *Variant) error {
	before, err := e.loadedIDs(ctx)
	if unreachable(err) {
		return err
	}
	if !slices.Contains(before, v.ID) { // or another caller has just loaded it
		reply, err := e.command(ctx, "load", e.load, v.legacy.loadQuery(), v)
		if said(err, "not cached", "not downloaded", "must be downloaded", "No OpenAIService provider") {
			return notDownloaded(v)
		}
		if err != nil {
			return fmt.Errorf("foundrylocal: loading %s: %w", cmp.Or(v.ID, v.Alias), err)
		}
		if v.ContextWindow = cmp.Or(reply.ContextLength, v.ContextWindow); !strings.Contains(v.ID, ":") {
			if v.ID, err = e.loadedAs(ctx, v, reply, before); err != nil {
				return err
			}
		}
	}
	v.Loaded, v.Downloaded, v.Device = true, true, cmp.Or(v.Device, deviceOf(v.ID))
	return nil
}

// loadedAs finds the exact id, which chat needs, of what was just loaded by a looser name.
func (e *endpoint) loadedAs(ctx context.Context, v *Variant, reply loadReply, before []string) (string, error) {
	if reply.ModelID != "" {
		return reply.ModelID, nil
	}
	after, err := e.loadedIDs(ctx)
	if v.ID != "" {
		if i := slices.IndexFunc(after, v.is); i >= 0 {
			return after[i], nil
		}
		return v.ID, nil
	}
	for _, fits := range [...]func(string) bool{
		func(id string) bool { return !slices.Contains(before, id) },
		func(string) bool { return true },
		func(id string) bool { return strings.HasPrefix(strings.ToLower(id), v.Alias+"-") },
	} {
		if ids := slices.DeleteFunc(slices.Clone(after), func(id string) bool { return !fits(id) }); len(ids) == 1 {
			return ids[0], nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("%w: the server does not say which of %q is %s, so name one of them", ErrUnknownModel, after, v.Alias))
}

// said reports whether err holds one of the phrases. Foundry Local's errors have no codes.
func said(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(strings.ToLower(err.Error()), strings.ToLower(phrase))
	})
}

func (e *endpoint) download(ctx context.Context, v *Variant, report func(string, float64)) (err error) {
	switch {
	case v.Downloaded:
		return nil
	case !e.legacy && e.cli == nil:
		return fmt.Errorf("%w: this server downloads only through the CLI, which Options.URL turns off", ErrNotDownloaded)
	}
	p := progress{id: v.ID, report: report, last: -1}
	p.set(0)
	if e.legacy {
		err = e.legacyDownload(ctx, v, p.watch)
	} else {
		_, err = e.cli.run(ctx, p.watch, "model", "download", v.ID)
	}
	if err == nil {
		p.set(100)
		v.Downloaded = true
	}
	return err
}

// progress reads percentages from a download's output, which comes in arbitrary pieces.
type progress struct {
	id     string
	report func(string, float64)
	line   string // the end of the unfinished line
	last   float64
}

var percentage = regexp.MustCompile(`(\d+(?:[.,]\d+)?) ?%`)

func (p *progress) watch(output string) {
	for line := range strings.SplitSeq(plain(p.line+output), "\n") {
		p.line = line[max(0, len(line)-200):]
		if all := percentage.FindAllStringSubmatch(line, -1); all != nil && !strings.Contains(line, "ExecutionProvider") {
			percent, _ := strconv.ParseFloat(strings.Replace(all[len(all)-1][1], ",", ".", 1), 64)
			if percent < 100 { // that is for when it has succeeded
				p.set(percent)
			}
		}
	}
}

func (p *progress) set(percent float64) {
	if percent > p.last && p.report != nil {
		p.last = percent
		p.report(p.id, percent)
	}
}
