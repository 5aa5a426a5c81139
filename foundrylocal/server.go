package foundrylocal

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/reins/reins/internal/text"
)

// Server is a Foundry Local server. It is safe for concurrent use, and follows
// the server to a new port. The server itself outlives the program.
//
// Its methods take a model's name as [Open] does.
type Server struct {
	opts        Options
	current     atomic.Pointer[endpoint]
	discovering *semaphore.Weighted // a mutex that a context can give up on
	rediscovery repair
}

// Connect finds the server, and starts it unless [Options].NoStart is set.
func Connect(ctx context.Context, opts *Options) (*Server, error) {
	s := &Server{discovering: semaphore.NewWeighted(1)}
	if opts != nil {
		s.opts = *opts
	}
	s.opts.URL, s.opts.CLI, s.opts.Device = text.Trim(s.opts.URL), text.Trim(s.opts.CLI), deviceNamed(string(s.opts.Device))
	if s.opts.Device != "" && !slices.Contains(devicesByRank, s.opts.Device) {
		return nil, fmt.Errorf("foundrylocal: Options.Device is %q, not CPU, GPU or NPU", s.opts.Device)
	}
	if s.opts.Parallel < 0 || s.opts.Parallel > 1000 {
		return nil, fmt.Errorf("foundrylocal: Options.Parallel is %d, not 0 to 1000", s.opts.Parallel)
	}
	if err := s.rediscover(ctx, nil); err != nil {
		return nil, err
	}
	return s, nil
}

// rediscover replaces lost, unless another caller already has, or has just failed to.
func (s *Server) rediscover(ctx context.Context, lost *endpoint) error {
	seen := s.rediscovery.last.Load()
	if err := s.discovering.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.discovering.Release(1)
	if s.current.Load() != lost {
		return nil
	}
	return s.rediscovery.once(ctx, seen, func() error {
		found, err := s.discover(ctx)
		if err != nil {
			return err
		}
		if s.current.Store(found); lost != nil {
			lost.client.CloseIdleConnections()
		}
		return nil
	})
}

// follow calls fn, and once more if the server has moved.
func follow[T any](ctx context.Context, s *Server, fn func(*endpoint) (T, error)) (T, error) {
	e := s.current.Load()
	result, err := fn(e)
	if !unreachable(err) {
		return result, err
	}
	if failed := s.rediscover(ctx, e); failed != nil {
		return result, fmt.Errorf("%w: %w", err, failed)
	}
	return fn(s.current.Load())
}

// Status describes a running server.
type Status struct {
	URL        string   // what comes before "/v1"
	Generation string   // "service" (CLI 0.8 and before), "core 1" (0.10), "core 2.0" or "core 2"
	Loaded     []string // the ids of the models in memory
}

// Status asks the server how it is.
func (s *Server) Status(ctx context.Context) (Status, error) {
	return follow(ctx, s, func(e *endpoint) (Status, error) {
		loaded, err := e.loadedIDs(ctx)
		return Status{URL: e.base, Generation: e.name, Loaded: loaded}, err
	})
}

// List returns every variant in the catalogue.
func (s *Server) List(ctx context.Context) ([]Variant, error) {
	return follow(ctx, s, func(e *endpoint) ([]Variant, error) { return e.variants(ctx) })
}

// withVariant resolves name and calls fn with the variant.
func (s *Server) withVariant(ctx context.Context, name string, fn func(*endpoint, *Variant) error) (Variant, error) {
	return follow(ctx, s, func(e *endpoint) (Variant, error) {
		v, err := e.resolve(ctx, name, s.opts.Device)
		if err == nil {
			err = fn(e, &v)
		}
		return v, err
	})
}

// Info returns the variant that a name stands for: of those on [Options].Device,
// a loaded one, else a downloaded one, else the best for this machine.
func (s *Server) Info(ctx context.Context, name string) (Variant, error) {
	return s.withVariant(ctx, name, func(e *endpoint, v *Variant) error {
		if v.ID == "" {
			return fmt.Errorf("%w: %q is no variant's name, and without the CLI an alias is known only by loading it", ErrUnknownModel, v.Alias)
		}
		return e.addWindow(ctx, v)
	})
}

// Download fetches a model unless it is already here. It needs no [Options].Download.
func (s *Server) Download(ctx context.Context, name string) error {
	_, err := s.withVariant(ctx, name, func(e *endpoint, v *Variant) error { return e.download(ctx, v, s.opts.Progress) })
	return err
}

// Load puts a model in memory, and returns its variant.
func (s *Server) Load(ctx context.Context, name string) (Variant, error) {
	return s.withVariant(ctx, name, func(e *endpoint, v *Variant) error {
		if v.Loaded {
			return nil
		}
		if !v.Downloaded && (e.cli != nil || e.legacy) { // elsewhere only the load itself can tell
			if !s.opts.Download {
				return notDownloaded(v)
			}
			if err := e.download(ctx, v, s.opts.Progress); err != nil {
				return err
			}
		}
		return e.hold(ctx, wholeServer, func() error { return e.loadVariant(ctx, v) })
	})
}

// Unload takes a model out of memory, once the requests under way have ended.
func (s *Server) Unload(ctx context.Context, name string) error {
	_, err := s.withVariant(ctx, name, func(e *endpoint, v *Variant) error {
		if v.ID != "" && !v.Loaded {
			return nil
		}
		return e.hold(ctx, wholeServer, func() error {
			_, err := e.command(ctx, "unload", e.unload, e.unloadQuery, v)
			return err
		})
	})
	return err
}

// Open is the package's [Open] on this server.
func (s *Server) Open(ctx context.Context, name string) (*Model, error) {
	v, err := s.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := s.current.Load().addWindow(ctx, &v); err != nil {
		return nil, err
	}
	m := &Model{server: s, variant: v}
	m.window.Store(int64(v.ContextWindow))
	m.prompted.Store(s.opts.PromptedTools || s.current.Load().ownCallForm && failsOwnCallForm.MatchString(v.ID))
	return m, nil
}
