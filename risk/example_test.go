package risk_test

import (
	"fmt"
	"log"

	"github.com/reins/reins/risk"
)

func ExampleClassify() {
	command := `Get-ChildItem *.log | Remove-Item`
	rated := risk.Classify(risk.PowerShell, command)
	fmt.Println(rated.Level)
	for _, f := range rated.Findings {
		fmt.Printf("%s: %s\n", command[f.Span.Start:f.Span.End], f.Reason)
	}
	// Output:
	// critical
	// Remove-Item: Remove-Item deletes many things at once; list them first.
}

func ExampleNewClassifier() {
	classifier, err := risk.NewClassifier(
		risk.Rule{Command: "acmectl status", Level: risk.Low},
		risk.Rule{Command: "acmectl", Option: "--wipe", Level: risk.Critical, Reason: "It erases the tenant."},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, command := range []string{"acmectl status | head", "acmectl sync", "sudo acmectl sync --wipe"} {
		fmt.Println(classifier.Classify(risk.POSIX, command).Level)
	}
	// Output:
	// low
	// medium
	// critical
}
