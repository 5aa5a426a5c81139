package openai

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/provider"
)

// change is a set of departures from the request as it would first be sent.
type change uint16

const (
	otherLimitName change = 1 << iota // max_tokens for max_completion_tokens, or the reverse
	noStreamOptions
	noTemperature
	noTopP
	noSeed
	effortNone
	noEffort
	noSummary
	noEncryptedReasoning
	noPastReasoning
	looseSchema
	badSchema
	noSchema
)

func (c change) has(other change) bool { return c&other != 0 }

// An adaptation answers one kind of rejection. A deployment's name does not tell
// which model is behind it, so the server's word is all there is to go by.
type adaptation struct {
	change change
	// blamed matches the error's parameter, code and message, in lower case. The pattern is
	// compiled on use, which is rare, since every garbage collection would have to scan it.
	blamed string
	// applies reports whether the request has what would be changed. Nil means always.
	applies func(*provider.Request) bool
	// scope names the requests for which the lesson holds. Nil means all.
	scope func(*provider.Request) string
	// warning is for a change that loses something. It may return "".
	warning func(*provider.Request) string
}

// unsupported matches a rejection of the parameter itself, and not of a value that no model takes.
func unsupported(name string) string {
	const words = `(?:unsupported|unrecognized|unknown parameter|not supported|does not support)`
	return `(?s)\b(?:` + name + `)\b.*` + words + `|` + words + `.*\b(?:` + name + `)\b`
}

const effortNames = `reasoning[._]effort`

const invalidSchema = `invalid schema for response_format`

var adaptations = []adaptation{
	{change: otherLimitName, blamed: unsupported(`max_(?:completion_)?tokens`), applies: func(r *provider.Request) bool { return r.MaxOutputTokens > 0 }},
	{change: noStreamOptions, blamed: unsupported(`stream_options`), applies: func(r *provider.Request) bool { return r.OnDelta != nil }},
	sampling(noTemperature, "temperature", func(s provider.Sampling) bool { return s.Temperature != nil }),
	sampling(noTopP, "top_p", func(s provider.Sampling) bool { return s.TopP != nil }),
	sampling(noSeed, "seed", func(s provider.Sampling) bool { return s.Seed != nil }),
	{
		change: effortNone, blamed: `(?s)` + effortNames + `.*/v1/responses`, scope: effortAndTools,
		applies: func(r *provider.Request) bool { return len(r.Tools) > 0 && r.Sampling.ReasoningEffort != "none" },
		warning: says(`this model takes tools on chat only without reasoning, so reasoning_effort is "none" or left out; use Responses to have both`),
	},
	{change: noSummary, blamed: `reasoning\.summary`, applies: hasEffort},
	{
		change: noEffort, blamed: unsupported(effortNames), scope: effortAndTools,
		applies: func(r *provider.Request) bool { return hasEffort(r) || len(r.Tools) > 0 },
		warning: func(r *provider.Request) string {
			if !hasEffort(r) {
				return ""
			}
			return fmt.Sprintf("reasoning_effort %q was left out, because this model does not take it", r.Sampling.ReasoningEffort)
		},
	},
	{
		change: noPastReasoning, blamed: `invalid_encrypted_content`, // learnt of each message
		warning: says("earlier reasoning was left out, because the server cannot decrypt it"),
	},
	{change: noEncryptedReasoning, blamed: `encrypted.content`},
	{
		change: looseSchema, blamed: invalidSchema, applies: hasSchema, scope: schemaOf,
		warning: says("the output schema is not enforced strictly, because the server rejects its strict form"),
	},
	{change: badSchema, blamed: invalidSchema, applies: hasSchema, scope: schemaOf, warning: says("the output schema was left out, because the server rejects it")},
	{
		change: noSchema, blamed: unsupported(`json_schema|response_format`), applies: hasSchema,
		warning: func(r *provider.Request) string {
			if len(r.OutputSchema) == 0 {
				return ""
			}
			return "the output schema was left out, because this model does not take one"
		},
	},
}

// sampling is scoped by effort, since some models take these values only while they do not reason.
func sampling(c change, name string, set func(provider.Sampling) bool) adaptation {
	return adaptation{
		change: c, blamed: unsupported(name), scope: func(r *provider.Request) string { return r.Sampling.ReasoningEffort },
		applies: func(r *provider.Request) bool { return set(r.Sampling) },
		warning: says(name + " was left out, because this model does not take it"),
	}
}

func says(warning string) func(*provider.Request) string {
	return func(*provider.Request) string { return warning }
}

func hasEffort(r *provider.Request) bool { return r.Sampling.ReasoningEffort != "" }
func hasSchema(r *provider.Request) bool { return len(r.OutputSchema)+len(r.OutputHint) > 0 }

func effortAndTools(r *provider.Request) string {
	return fmt.Sprint(r.Sampling.ReasoningEffort, len(r.Tools) > 0)
}

func schemaOf(r *provider.Request) string { return string(r.OutputSchema) + string(r.OutputHint) }

func (a *adaptation) fits(req *provider.Request) bool { return a.applies == nil || a.applies(req) }

// adapt returns the change that answers a rejection, or zero.
func adapt(req *provider.Request, made change, err error) change {
	failed, ok := errors.AsType[*provider.Error](err)
	if !ok || failed.Status != http.StatusBadRequest || !failed.Is(provider.ErrRejected) {
		return 0
	}
	said := strings.ToLower(failed.Param + " " + failed.Code + " " + failed.Message)
	if strings.Contains(said, "invalid schema") { // the rest quotes the schema, which may have any word in it
		said = regexp.MustCompile(invalidSchema).FindString(said)
	}
	for _, a := range adaptations {
		if !made.has(a.change) && a.fits(req) && regexp.MustCompile(a.blamed).MatchString(said) {
			return a.change
		}
	}
	return 0
}

func warnings(req *provider.Request, made change) (all []string) {
	for _, a := range adaptations {
		if made.has(a.change) && a.warning != nil {
			if warning := a.warning(req); warning != "" {
				all = append(all, warning)
			}
		}
	}
	return all
}

// lessons are the changes that got a request accepted.
type lessons struct {
	mu    sync.Mutex // for writers
	known atomic.Pointer[map[lesson]bool]
}

type lesson struct {
	change change
	scope  uint64
}

// maxLessons bounds the memory, since schemas and conversations are without number.
const maxLessons = 1024

var scopeSeed = maphash.MakeSeed()

func (a *adaptation) lesson(req *provider.Request) lesson {
	if a.scope == nil {
		return lesson{change: a.change}
	}
	return lesson{a.change, maphash.String(scopeSeed, a.scope(req))}
}

func (l *lessons) recall(req *provider.Request) (changes change) {
	if known := l.known.Load(); known != nil {
		for _, a := range adaptations {
			if a.fits(req) && (*known)[a.lesson(req)] {
				changes |= a.change
			}
		}
	}
	return changes
}

func (l *lessons) learn(req *provider.Request, changes change) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := map[lesson]bool{}
	if old := l.known.Load(); old != nil && len(*old) < maxLessons {
		known = maps.Clone(*old)
	}
	for _, a := range adaptations {
		if a.change != noPastReasoning && a.fits(req) {
			known[a.lesson(req)] = changes.has(a.change)
		}
	}
	for i := 0; changes.has(noPastReasoning) && i < len(req.Messages); i++ {
		known[stateLesson(&req.Messages[i])] = true
	}
	l.known.Store(&known)
}

func stateLesson(m *provider.Message) lesson {
	return lesson{noPastReasoning, maphash.String(scopeSeed, m.State.Data)}
}

// rejects reports whether m was in a request whose reasoning the server could not decrypt.
func (l *lessons) rejects(m *provider.Message) bool {
	known := l.known.Load()
	return known != nil && (*known)[stateLesson(m)]
}
