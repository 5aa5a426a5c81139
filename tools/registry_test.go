package tools_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func echo(_ context.Context, arguments json.RawMessage) (string, error) {
	return string(arguments), nil
}

func TestBadTools(t *testing.T) {
	good := tools.Func("good", "", risk.Low, status)
	for _, c := range []struct {
		tool tools.Tool
		want string
	}{
		{good, "duplicate"},
		{tools.Tool{}, "Func or Raw"},
		{tools.Func("a.b", "", risk.Low, status), "a name is"},
		{tools.Func(strings.Repeat("a", 65), "", risk.Low, status), "a name is"},
		{tools.Func("f", "", 0, status), "level"},
		{tools.Func("f", "", risk.Nothing, status), "level"},
		{tools.Func[machine, string]("f", "", risk.Low, nil), "nil"},
		{tools.Rate[machine](tools.Func("f", "", risk.Low, status), nil), "nil"},
		{tools.Func("f", "", risk.Low, func(context.Context, string) (int, error) { return 0, nil }), "must be a struct"},
		{tools.Func("f", "", risk.Low, func(context.Context, struct{ F func() }) (int, error) { return 0, nil }), "no JSON Schema"},
		{tools.Raw("f", "", risk.Low, []byte(`{"type":`), echo), "not JSON"},
		{tools.Raw("f", "", risk.Low, []byte(`{"type":"objekt"}`), echo), "invalid schema"},
	} {
		if _, err := tools.NewRegistry(good, c.tool); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
