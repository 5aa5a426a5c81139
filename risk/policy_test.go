package risk_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins/risk"
)

func Example() {
	policy := risk.Policy{Ask: risk.High}
	for level := risk.Low; level <= risk.Critical; level++ {
		fmt.Println(level, policy.Decide(level))
	}
	// Output:
	// low run
	// medium ask
	// high ask
	// critical refuse
}

func TestDecide(t *testing.T) {
	for policy, want := range map[risk.Policy]string{
		{}:                                     "run ask refuse refuse",
		{Run: risk.High}:                       "run run run refuse",
		{Run: risk.High, Ask: risk.Low}:        "run run run refuse",
		{Run: risk.Nothing}:                    "ask ask refuse refuse",
		{Ask: risk.Nothing}:                    "run refuse refuse refuse",
		{Run: risk.Nothing, Ask: risk.Nothing}: "refuse refuse refuse refuse",
		{Ask: risk.Critical}:                   "run ask ask ask",
		{Run: 99}:                              "refuse refuse refuse refuse",
		{Ask: -7}:                              "refuse refuse refuse refuse",
	} {
		var got []string
		for level := risk.Low; level <= risk.Critical; level++ {
			got = append(got, policy.Decide(level).String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v decides %v, want %s", policy, got, want)
		}
	}
	for _, invalid := range []risk.Level{0, risk.Nothing, 5} {
		if got := (risk.Policy{Run: risk.Critical}).Decide(invalid); got != risk.Refuse {
			t.Errorf("%v gives %v", invalid, got)
		}
	}
}

func TestLevelText(t *testing.T) {
	for text, want := range map[string]risk.Level{"low": risk.Low, " HIGH\r\n": risk.High, "Nothing": risk.Nothing, "": 0} {
		got := risk.Critical
		err := got.UnmarshalText([]byte(text))
		back, _ := got.MarshalText()
		if err != nil || got != want || !strings.EqualFold(string(back), strings.TrimSpace(text)) {
			t.Errorf("%q reads as %v, %v and writes as %q", text, got, err, back)
		}
	}
	if _, err := risk.Level(9).MarshalText(); err == nil || new(risk.Level).UnmarshalText([]byte("safe")) == nil {
		t.Error("an unknown level was accepted")
	}
}
