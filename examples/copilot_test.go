package examples

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider/providertest"
)

func TestCopilots(t *testing.T) {
	bin := build(t, "./aicommand", "./aiterminal", "./classify")
	suggests := func(command, level string) providertest.Reply {
		return providertest.Say(fmt.Sprintf(`{"command":"%s","explanation":"Does it.\u001b[8m","risk":%q,"riskReason":"Because.","alternatives":["rm -r other"]}`, command, level))
	}
	low, medium, high := suggests("echo $((6 * 7))", "low"), suggests("touch made", "low"), suggests("touch made", "high")
	for name, c := range map[string]struct {
		args, input string
		replies     []providertest.Reply
		says        []string
		made, fails bool
	}{
		"only suggests":   {args: "aicommand go", replies: []providertest.Reply{medium}, says: []string{"touch made", "MEDIUM", "rm -r other [CRITICAL]", `\u{1B}[8m`}},
		"low runs":        {args: "aicommand -execute go", replies: []providertest.Reply{low}, says: []string{"\n42\n"}},
		"medium agreed":   {args: "aicommand -execute go", input: " Y\r\n", replies: []providertest.Reply{medium}, says: []string{"(y/N)"}, made: true},
		"medium declined": {args: "aicommand -execute go", input: "\n", replies: []providertest.Reply{medium}, says: []string{"skipped"}, fails: true},
		"nobody there":    {args: "aicommand -execute go", replies: []providertest.Reply{medium}, says: []string{"skipped"}, fails: true},
		"high refused":    {args: "aicommand -execute go", input: "y\n", replies: []providertest.Reply{high}, says: []string{"-force"}, fails: true},
		"high forced":     {args: "aicommand -execute -force go", replies: []providertest.Reply{high}, says: []string{"Warning"}, made: true},
		"force alone":     {args: "aicommand -force go", replies: []providertest.Reply{high}},
		"failure":         {args: "aicommand -execute go", replies: []providertest.Reply{suggests("exit 3", "low")}, says: []string{"exit code 3"}, fails: true},
		"hidden text":     {args: "aicommand go", replies: []providertest.Reply{suggests(`ls \u202e\u200b\nls`, "low")}, says: []string{`ls \u{202E}\u{200B}\u{A}ls`}},
		"terminal": {
			args: "aiterminal", input: "!run\n!history\nfirst\n!RUN\nsecond\n!run\nn\n!run\ny\n!history\n Exit \nunread\n", replies: []providertest.Reply{low, high},
			says: []string{"no command yet", "No history", "> 42\n", "skipped", "[2] second\n    touch made [HIGH]", "suggested: 2"}, made: true,
		},
		"auto-execute": {args: "aiterminal -auto-execute", input: "first\nsecond\nfails\n!run\ny\n", replies: []providertest.Reply{low, medium}, says: []string{"\n42\n", "no command yet"}},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("bash"); err != nil {
				testkit.Missing(t, "install bash to run this test")
			}
			url, words := testkit.Serve(t, providertest.ChatHandler(providertest.NewScript(c.replies...))), strings.Fields(c.args)
			cmd := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), append([]string{"-provider=openai", "-model=m", "-base-url", url, "-shell=POSIX"}, words[1:]...)...)
			cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(c.input)
			output, err := cmd.CombinedOutput()
			if _, missing := os.Stat(filepath.Join(cmd.Dir, "made")); (err != nil) != c.fails || (missing == nil) != c.made || strings.Contains(string(output), "\x1b") {
				t.Errorf("got %v, %v: %s", err, missing, output)
			}
			testkit.Contains(t, string(output), c.says...)
		})
	}
	t.Run("classify", func(t *testing.T) {
		output := testkit.Must(exec.CommandContext(t.Context(), filepath.Join(bin, "classify"), "-shell", "powershell", "ls | Remove-Item").Output())
		testkit.Contains(t, string(output), "CRITICAL\n", "list them first", "in: Remove-Item")
	})
}
