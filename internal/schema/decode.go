package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// Decode reads what Check returned into a Go value. A number that lands in an
// interface keeps its digits, as a json.Number.
func Decode[T any](checked []byte) (value T, err error) {
	if holdsInterface(reflect.TypeFor[T]()) {
		decoder := json.NewDecoder(bytes.NewReader(checked))
		decoder.UseNumber()
		err = decoder.Decode(&value)
	} else { // a Decoder would copy its input
		err = json.Unmarshal(checked, &value)
	}
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s: %s does not fit the type %s", misfit.Field, misfit.Value, misfit.Type.Kind())
	}
	return value, err
}

var withInterface sync.Map // reflect.Type to bool

func holdsInterface(t reflect.Type) bool {
	holds, known := withInterface.Load(t)
	if !known {
		holds = reachesInterface(t, map[reflect.Type]bool{})
		withInterface.Store(t, holds)
	}
	return holds.(bool)
}

func reachesInterface(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return t.Kind() == reflect.Interface || slices.ContainsFunc(parts(t), func(part reflect.Type) bool { return reachesInterface(part, seen) })
}
