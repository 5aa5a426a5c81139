package powershell

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

var (
	mutants = flag.Int("mutants", 60_000, "how many changed scripts to compare with PowerShell")
	seed    = flag.Uint64("seed", 1, "the seed for those")
)

// seen lists what the oracle lists.
func seen(n *Node, all []string) []string {
	name := func(n *Node) string {
		if n.Kind == Word || n.Kind == String {
			return n.Text
		}
		return ""
	}
	switch n.Kind {
	case Command:
		all = append(all, "command "+name(n.Kids[0]))
	case Invoke:
		all = append(all, "method "+name(n.Kids[1]))
	case Redirect:
		all = append(all, "redirect")
	case Assign:
		all = append(all, "assign")
	}
	for _, kid := range n.Kids {
		all = seen(kid, all)
	}
	return all
}

// compare fails for each script in which PowerShell sees something that Parse does not. It returns how many both could read.
func compare(t *testing.T, scripts []string) (read int) {
	var lines bytes.Buffer
	for _, script := range scripts {
		lines.Write(append(testkit.Must(json.Marshal(script)), '\n'))
	}
	file := filepath.Join(t.TempDir(), "scripts")
	if err := os.WriteFile(file, lines.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	oracle := exec.CommandContext(t.Context(), testkit.PowerShell(t), "-NoProfile", "-File", "testdata/oracle.ps1", file)
	oracle.Stderr = os.Stderr
	answers, missed := json.NewDecoder(bytes.NewReader(testkit.Must(oracle.Output()))), 0
	for _, script := range scripts {
		var want []string
		if err := answers.Decode(&want); err != nil {
			t.Fatal(err)
		}
		tree, err := Parse(script)
		if err != nil || want == nil { // PowerShell runs nothing of a script that it cannot parse
			continue
		}
		read++
		got := seen(tree, nil)
		for _, thing := range want {
			at := slices.Index(got, thing)
			if at < 0 { // a name that we do not know is worse than any that we do
				at = slices.Index(got, strings.SplitAfter(thing, " ")[0])
			}
			if at < 0 {
				if missed++; missed <= 30 {
					t.Errorf("%q: missed %q", script, thing)
				}
				break
			}
			got = slices.Delete(got, at, at+1)
		}
	}
	return read
}

func TestCorpusAgainstPowerShell(t *testing.T) {
	var scripts []string
	for _, row := range testkit.Corpus(t) {
		if row.Shell == "powershell" {
			scripts = append(scripts, row.Command)
			if _, err := Parse(row.Command); err != nil {
				t.Logf("%v: %.150s", err, row.Command[max(err.Offset-40, 0):])
			}
		}
	}
	read := compare(t, scripts)
	if t.Logf("read %d of %d", read, len(scripts)); len(scripts) < 11_400 || read*1000 < len(scripts)*995 {
		t.Error("that is under 99.5%")
	}
}

var readable = []string{
	`a -b:$c.D(1) e,f 2>&1 | g { h } > i`, `$a.b = c; $d[0] += (e)`, `& a b; . { c }; &"d" $e\f`, `a "b $(c 'd') $e.f" 'g''h' i"j"k`,
	"a @'\nb\n'@ ; c @\"\n$(d)\n\"@ | e", `@{a = b; 'c' = { d }}.Where{ e }.F()`, `[a.b[c]]::D([e]$f, 1kb) -as [g]`, "a `\n -b c # d\ne <# f #> g",
	`if (a) { b } elseif ($c -eq 1) { d } else { e }`, `foreach ($a in b) { c }; for ($i = 0; $i -lt 1; $i++) { d }`, `try { a } catch [b] { c } finally { d }`,
	`switch -Regex (a) { b { c } { d } { e } }`, `function a([b]$c = (d)) { e }; { param([f(g = { h })]$i) j }`, `do { a } until (b); while (c) { return & d }`,
	`a && b || c &`, `$a ? (b) : (c); ${d}?.E(); $f ??= g`, `1..2 | % { -not $_ } | ? a -gt 0x1F`, "a\n| b –c ‘d’ “e”", `a --b=c -d.e -f="g" @h $i.j/k (l).M() @(n)[0]`,
	`7z a; .\b.ps1; ..\c; 1 + 2 > d`,
}

func TestReadable(t *testing.T) {
	for _, script := range readable {
		if _, err := Parse(script); err != nil {
			t.Errorf("%s: %v at %d", script, err, err.Offset)
		}
	}
	if read := compare(t, readable); read != len(readable) {
		t.Errorf("PowerShell reads %d of %d", read, len(readable))
	}
}

// TestMutantsAgainstPowerShell looks for text that the two tokenizers split differently.
func TestMutantsAgainstPowerShell(t *testing.T) {
	pieces := append(strings.Split("` ' \" # $ @ ( ) { } [ ] ; , . : - | & < > = + ! ? * % / \\ 1 x e – ‘ “ \u00a0 \u2028 \u0085 \x00 \r \n \t", " "),
		" ", " ", "$(", "${", "<#", "#>", "::", "--", "@'\n", "\n'@", "@\"\n", "\n\"@", "`\n", "\r\n", "; z ", "$v", ".Y()", ".Y(1)", "(z)", " -p", "''", `""`, "2>", " if ", "1.", "--%")
	random := rand.New(rand.NewPCG(*seed, 0))
	var scripts []string
	for len(scripts) < *mutants {
		script := []rune(readable[random.IntN(len(readable))])
		edits := 1 + random.IntN(4)
		if random.IntN(2) == 0 {
			script, edits = []rune([]string{"a b; z", "$a; z", "a -b; z", "1; z", "a $b; z"}[random.IntN(5)]), edits+2
		}
		for range edits {
			at := random.IntN(len(script) + 1)
			script = slices.Replace(script, at, min(at+random.IntN(4)/2, len(script)), []rune(pieces[random.IntN(len(pieces))])...)
		}
		if _, err := Parse(string(script)); err == nil {
			scripts = append(scripts, string(script))
		}
	}
	t.Logf("both read %d of %d", compare(t, scripts), len(scripts))
}

func TestRefused(t *testing.T) {
	for _, script := range []string{
		"a --% b", "#Requires -Modules a", "using module a", "class a {}", "a 'b", "a (b", "a }", "a | $b", "a <b", "trap { a }", "a \"`u{72}m\"",
		strings.Repeat("(", 1e6), strings.Repeat("!", 1e6), "$a" + strings.Repeat(".b", 1e6), strings.Repeat("$a=", 1e6), strings.Repeat("@{a=", 1e6),
	} {
		if _, err := Parse(script); err == nil {
			t.Errorf("%.40q was read", script)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range readable {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		var check func(*Node)
		check = func(n *Node) {
			if n.Start < 0 || n.Start > n.End || n.End > len(script) {
				t.Fatalf("a node is at %d to %d", n.Start, n.End)
			}
			for _, kid := range n.Kids {
				check(kid)
			}
		}
		if tree, err := Parse(script); err == nil {
			check(tree)
		}
	})
}
