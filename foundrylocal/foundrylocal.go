// Package foundrylocal runs models on this machine through Microsoft Foundry Local.
//
// [Open] is all that most programs need: it finds the server through the foundry
// command, starts it if need be, picks and loads a variant of the model, and
// returns a [provider.Provider]. [Connect] gives the [Server] itself, to list,
// download, load and unload models.
//
// The CLI's three generations (up to 0.8, 0.10, and 0.11 on) are told apart by
// how they behave, not by their version.
package foundrylocal

import (
	"context"
	"errors"
)

// The errors of setting up. Those of a request are in package provider.
var (
	ErrNotInstalled  = errors.New("foundrylocal: Foundry Local is not installed")
	ErrNotRunning    = errors.New("foundrylocal: the server is not running")
	ErrUnknownModel  = errors.New("foundrylocal: unknown model")
	ErrNotDownloaded = errors.New("foundrylocal: the model is not downloaded")
)

// Options adjust [Open] and [Connect]. Nil means the defaults.
type Options struct {
	// URL is the server's address, which may have a path prefix such as
	// "/catalogs/local". If it is set, the CLI is never used.
	URL string
	// CLI is the path of the foundry command. By default it is looked up in PATH.
	CLI string
	// NoStart makes a stopped server an error, where by default it is started.
	NoStart bool

	// Device picks among the variants of an alias, if it has one for that device.
	Device Device

	// Download allows a model that is not on this machine to be downloaded, which can take gigabytes.
	Download bool
	// Progress, if set, is told how far a download has come, from 0 to 100.
	Progress func(id string, percent float64)

	// PromptedTools describes tools in the prompt from the start. By default that
	// happens only once the server's own tool calling has failed for the model, or
	// is known to: for Granite 4 on runtime 2.2.
	PromptedTools bool

	// Parallel is how many requests may run at once. The default is one for each
	// server, across the process, since parallel requests have crashed the server on a GPU.
	Parallel int
}

// Open returns a model that is ready for requests. The name is an alias such as
// "qwen3.5-4b", a variant's name, or its id with a version, in any letter case.
// The context bounds only the opening.
func Open(ctx context.Context, name string, opts *Options) (*Model, error) {
	if _, err := cleanName(name); err != nil { // before a server is started for nothing
		return nil, err
	}
	s, err := Connect(ctx, opts)
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, name)
}
