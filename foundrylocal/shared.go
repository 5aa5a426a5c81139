package foundrylocal

import (
	"context"
	"sync/atomic"
)

// repair lets callers who hit the same fault share one attempt to mend it, failed or not.
type repair struct{ last atomic.Pointer[attempt] }

type attempt struct{ err error }

// once runs mend, unless another attempt has ended since the caller saw seen. Callers take turns.
func (r *repair) once(ctx context.Context, seen *attempt, mend func() error) error {
	if last := r.last.Load(); last != seen {
		return last.err
	}
	err := mend()
	if ctx.Err() == nil { // one caller's cancel says nothing to the others
		r.last.Store(&attempt{err})
	}
	return err
}
