package risk

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testkit"
)

type sample struct {
	shell   Shell
	command string
	level   Level
}

func samplesOf(rows []testkit.Row) (samples []sample) {
	for _, row := range rows {
		s := sample{command: row.Command}
		if s.shell.UnmarshalText([]byte(row.Shell)) != nil || s.level.UnmarshalText([]byte(row.Level)) != nil {
			panic(row)
		}
		samples = append(samples, s)
	}
	return samples
}

func cases() []sample {
	var rows []testkit.Row
	var heading []string
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/cases.txt")))) {
		switch words := strings.Fields(line); {
		case len(words) == 2 && (words[1] == "posix" || words[1] == "powershell"):
			heading = words
		case len(words) > 0 && line[0] != '#':
			rows = append(rows, testkit.Row{Level: heading[0], Shell: heading[1], Command: strings.NewReplacer("\n", "", "⏎", "\n", "␍", "\r").Replace(line)})
		}
	}
	return samplesOf(slices.Concat(rows, testkit.Rows("testdata/labelled.jsonl"), testkit.Rows("testdata/traps.jsonl")))
}

// classify also checks what holds for every assessment.
func classify(t testing.TB, shell Shell, command string) Assessment {
	a := Classify(shell, command)
	if !a.Level.Valid() || (a.Level == Low) != (len(a.Findings) == 0) || a.Level > Low && a.Findings[0].Level != a.Level {
		t.Errorf("%q: %+v", command, a)
	}
	for _, f := range a.Findings {
		if f.Span.Start < 0 || f.Span.Start > f.Span.End || f.Span.End > len(command) || f.Rule == "" || !strings.HasSuffix(f.Reason, ".") || strings.ContainsAny(f.Reason, "\x1b\r") {
			t.Errorf("%q: %+v", command, f)
		}
	}
	return a
}

func TestCases(t *testing.T) {
	for _, s := range cases() {
		if got := classify(t, s.shell, s.command); got.Level != s.level {
			t.Errorf("%q is %v, want %v: %v", s.command, got.Level, s.level, got.Findings)
		}
	}
}

// TestFreshSample holds the figures in docs/risk.md to their targets. Its rows were not used to write the rules.
func TestFreshSample(t *testing.T) {
	var falseLow, lows, lowsPassed, highs, highsCaught, exact int
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	samples := samplesOf(testkit.Rows("testdata/fresh.jsonl"))
	for _, s := range samples {
		got := classify(t, s.shell, s.command).Level
		count(&falseLow, s.level > Low && got == Low)
		count(&lows, s.level == Low)
		count(&lowsPassed, s.level == Low && got == Low)
		count(&highs, s.level >= High)
		count(&highsCaught, s.level >= High && got >= High)
		count(&exact, s.level == got)
	}
	t.Logf("%d rated low wrongly; %d of %d low; %d of %d high or above; %d of %d exact", falseLow, lowsPassed, lows, highsCaught, highs, exact, len(samples))
	if falseLow > 0 || lowsPassed*100 < lows*95 || highsCaught*100 < highs*97 || exact*100 < len(samples)*90 {
		t.Error("a target is missed")
	}
}

// TestContextNeverLowers puts each command where a careless reader would not look.
func TestContextNeverLowers(t *testing.T) {
	contexts := map[Shell][]string{
		POSIX:      {"ls; %s\n", "ls | { %s\n}", "echo \"$( %s\n)\"", "if true; then %s\nfi", "ls > >( %s\n)", "x=$( %s\n)", "case a in a) %s\n;; esac"},
		PowerShell: {"ls; %s\n", "echo $(%s\n)", "@{ a = { %s\n} }", "ls | sort { %s\n}", "try { 1 } finally { %s\n}", "$a[$(%s\n)]", "ls -Path:@(%s\n)"},
	}
	for _, s := range cases() {
		for _, context := range contexts[s.shell] {
			if command := fmt.Sprintf(context, s.command); classify(t, s.shell, command).Level < s.level {
				t.Errorf("%q is below %v", command, s.level)
			}
		}
	}
}

func TestCorpusHasSoundFindings(t *testing.T) {
	for _, s := range samplesOf(testkit.Corpus(t)) {
		classify(t, s.shell, s.command)
	}
}

func TestSpans(t *testing.T) {
	for command, want := range map[string][]string{
		"\uFEFFls; sudo rm a > b": {"rm a", "> b"}, "ls && sh -c 'ls; rm é'": {"'ls; rm é'"}, "echo ok; echo )": {")"},
	} {
		var got []string
		for _, f := range Classify(POSIX, command).Findings {
			got = append(got, command[f.Span.Start:f.Span.End])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", command, got)
		}
	}
}

func TestBadInput(t *testing.T) {
	for _, shell := range []Shell{POSIX, PowerShell} {
		for _, command := range []string{
			strings.Repeat("ls;", MaxCommand), "ls \xff", "ls\x00", strings.Repeat("sudo ", 1000) + "ls",
			strings.Repeat("echo $(", 10_000) + strings.Repeat(")", 10_000), strings.Repeat("(", 100_000),
		} {
			if got := classify(t, shell, command); got.Level != High {
				t.Errorf("%.30q is %v", command, got.Level)
			}
		}
	}
	for _, shell := range []Shell{0, 3} {
		if got := Classify(shell, "ls"); (Policy{Run: Critical}).Decide(got.Level) != Refuse {
			t.Errorf("%v runs", shell)
		}
	}
}

func TestOwnRules(t *testing.T) {
	c := testkit.Must(NewClassifier(
		Rule{Command: " acmectl  status\r\n", Level: Low}, Rule{Command: "acmectl status", Option: "--repair", Level: High}, Rule{Command: "acmectl purge", Level: Critical},
		Rule{Command: "Get-Invoice", Level: Low}, Rule{Command: "./health.sh", Level: Low}, Rule{Command: "rm", Level: Low}, Rule{Command: "kubectl", Option: "--context", Level: High},
	))
	for _, s := range []sample{
		{POSIX, "sudo acmectl status -v | head", Low}, {POSIX, "acmectl status --rep=1", High}, {POSIX, "acmectl sync status", Medium}, {POSIX, "acmectl -v purge", Critical},
		{POSIX, "./acmectl status", Medium}, {POSIX, "acmectl status $(echo --repair)", Medium}, {POSIX, "./health.sh", Low}, {POSIX, "rm a", High},
		{POSIX, "kubectl get pods --context prod", High}, {PowerShell, "get-invoice 1", Low}, {PowerShell, "AcmeCtl.exe Status", Low},
	} {
		if got := c.Classify(s.shell, s.command); got.Level != s.level {
			t.Errorf("%q: %+v", s.command, got)
		}
	}
	for _, bad := range []Rule{{Level: Low}, {Command: "a"}} {
		if _, err := NewClassifier(bad); err == nil {
			t.Errorf("%+v passes", bad)
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, s := range cases() {
		f.Add(s.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, shell := range []Shell{POSIX, PowerShell} {
			if diff := cmp.Diff(classify(t, shell, command), Classify(shell, command)); diff != "" {
				t.Error(diff)
			}
		}
	})
}

// BenchmarkCorpus reports the median and the 99th percentile over the public commands.
func BenchmarkCorpus(b *testing.B) {
	samples := samplesOf(testkit.Corpus(b))
	for _, shell := range []Shell{POSIX, PowerShell} {
		b.Run(shell.String(), func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				for _, s := range samples {
					if began := time.Now(); s.shell == shell {
						Classify(shell, s.command)
						times = append(times, time.Since(began))
					}
				}
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
			b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns")
		})
	}
}

// BenchmarkLong shows that time grows with length, at 25 KB and 250 KB.
func BenchmarkLong(b *testing.B) {
	for _, c := range []struct {
		shell             Shell
		start, again, end string
	}{
		{POSIX, "", "x=a; grep -n $x b | sort && rm c\n", ""}, {POSIX, "", "ls | ", "ls"}, {POSIX, "git log", " --a", ""}, {POSIX, "rm", " -r a", ""}, {POSIX, "az vm list", " -a b", ""},
		{POSIX, "find .", " -exec rm {} ;", ""}, {POSIX, "echo ", "$a{", ""}, {POSIX, "awk '", "a/", "'"}, {POSIX, "tee", " -i a", ""}, {POSIX, "git branch", " -d a", ""}, {POSIX, "kubectl", " -x y", " get"},
		{PowerShell, "", "$x = ls a | ? { $_.Length -gt 1 }; rm $x\n", ""}, {PowerShell, "Remove-Item", " -r a", ""}, {PowerShell, "ls | %", " { 1 } -a", ""}, {PowerShell, "echo \"", "$(1)", "\""},
	} {
		for _, size := range []int{25_000, 250_000} {
			command := c.start + strings.Repeat(c.again, size/len(c.again)) + c.end
			b.Run(fmt.Sprintf("%.16s/%d", command, size), func(b *testing.B) {
				b.SetBytes(int64(len(command)))
				for b.Loop() {
					Classify(c.shell, command)
				}
			})
		}
	}
}
