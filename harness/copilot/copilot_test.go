package copilot_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/reins/reins/harness/copilot"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/shell"
)

func Example() {
	model := providertest.NewScript(providertest.Say(`{"command":"Remove-Item ./logs -Recurse","explanation":"Clears the logs.",
		"risk":"low","riskReason":"They are only logs.","alternatives":["Get-ChildItem ./logs"]}`))
	sh, err := shell.New(&shell.Options{Language: risk.PowerShell})
	if err != nil {
		log.Fatal(err)
	}
	s, err := (&copilot.Copilot{Provider: model, Shell: sh}).Suggest(context.Background(), "tidy the logs")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.ModelRisk, s.Risk, s.RiskReason)
	fmt.Println(s.Alternatives[0].Risk)
	// Output:
	// low critical Remove-Item -recurse deletes many things at once; list them first.
	// low
}

func suggests(command, level string) providertest.Reply {
	return providertest.Say(fmt.Sprintf(`{"command":%q,"explanation":"Does it.","risk":%q,"riskReason":"Because.","alternatives":[""]}`, command, level))
}

func TestTheModelCanOnlyRaise(t *testing.T) {
	for _, c := range []struct {
		command, level string
		edit           func(*copilot.Suggestion)
		risk           risk.Level
		status         tools.Status
	}{
		{"echo hi", "low", nil, risk.Low, tools.Succeeded},
		{"echo hi", "high", nil, risk.High, tools.Refused},
		{"touch made", "low", nil, risk.Medium, tools.Refused},
		{"echo hi", "low", func(s *copilot.Suggestion) { s.Command = "touch made" }, risk.Low, tools.Refused},
		{"touch made", "medium", func(s *copilot.Suggestion) { s.Risk = 0 }, risk.Medium, tools.Refused},
		{"echo hi", "low", func(s *copilot.Suggestion) { s.Risk = 9 }, risk.Low, tools.Refused},
	} {
		sh := testkit.Must(shell.New(&shell.Options{Language: risk.POSIX, Dir: t.TempDir()}))
		script := providertest.NewScript(suggests("`"+c.command+"`", c.level), suggests(c.command+"\r\n", c.level))
		pilot := &copilot.Copilot{Provider: script, Shell: sh}
		s := testkit.Must(pilot.Suggest(t.Context(), "Do it."))
		if s.Risk != c.risk || s.Command != c.command || s.Alternatives != nil || !strings.Contains(script.Requests()[0].System, "bash") {
			t.Errorf("got %+v", s)
		}
		if c.edit != nil {
			c.edit(s)
		}
		if got := testkit.Must(pilot.Execute(t.Context(), s)); got.Status != c.status || len(testkit.Must(os.ReadDir(sh.Dir()))) > 0 {
			t.Errorf("%+v: %+v", s, got)
		}
		_ = sh.Close()
	}
}
