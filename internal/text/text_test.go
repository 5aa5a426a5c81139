package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCapSplitsNoCharacter(t *testing.T) {
	s := "start" + strings.Repeat("é🙂", 200) + "end"
	for n := 20; n < 60; n++ {
		got := Cap(s, n)
		if !utf8.ValidString(got) || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || len(got) > n+70 {
			t.Errorf("Cap(%d) = %q", n, got)
		}
	}
}

func TestPrintable(t *testing.T) {
	if got, want := Printable("a\x1b[2J\r\n\tb\u009b\u202e"), "a\uFFFD[2J\n\tb\uFFFD\uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
