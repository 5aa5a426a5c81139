package rules

// Level has the values of risk.Level.
type Level int

// The levels.
const (
	Low Level = iota + 1
	Medium
	High
	Critical
)

// outcome is what a command does. A nil outcome only reads.
type outcome struct {
	level Level
	rule  string
	says  string // follows the command's name
	// many is the outcome when it is done to many things at once.
	many *outcome
	// previewable means that a dry run prevents it.
	previewable bool
}

var (
	changes   = &outcome{level: Medium, rule: "change", says: "creates or changes something; check its target", previewable: true}
	writes    = &outcome{level: Medium, rule: "write", says: "writes a file; check that it replaces nothing that you need"}
	installs  = &outcome{level: Medium, rule: "install", says: "installs or updates software; check that you trust its source", previewable: true}
	builds    = &outcome{level: Medium, rule: "project-code", says: "runs a script or a project's own code; check that you trust it"}
	connects  = &outcome{level: Medium, rule: "network", says: "talks to another machine, and can send it data; check the address"}
	reveals   = &outcome{level: Medium, rule: "secret", says: "can print a secret; check who will see the output"}
	interacts = &outcome{level: Medium, rule: "interactive", says: "opens a program in which anything can be done"}
	unknown   = &outcome{level: Medium, rule: "unknown", says: "is not known to only read; check what it does"}
	steered   = &outcome{level: Medium, rule: "computed-argument", says: "has an argument that is known only when it runs, and could change what it does"}

	deletes     = &outcome{level: High, rule: "delete", says: "deletes something; check that it is no longer needed", many: deletesMany, previewable: true}
	empties     = &outcome{level: High, rule: "empty", says: "discards what something holds; check that it is no longer needed", many: deletesMany, previewable: true}
	stops       = &outcome{level: High, rule: "stop", says: "stops or disables something; check what depends on it", many: stopsMany, previewable: true}
	restarts    = &outcome{level: High, rule: "restart", says: "interrupts something that is running; check who is using it", previewable: true}
	uninstalls  = &outcome{level: High, rule: "uninstall", says: "removes software; check what depends on it", many: deletesMany, previewable: true}
	overwrites  = &outcome{level: High, rule: "overwrite", says: "replaces or discards existing data; check that there is a copy", previewable: true}
	permits     = &outcome{level: High, rule: "permissions", says: "changes who may do what; check who gains or loses access", previewable: true}
	weakens     = &outcome{level: High, rule: "protection", says: "changes a protection of the machine; check that it is meant", previewable: true}
	runsCode    = &outcome{level: High, rule: "unread-code", says: "runs code that cannot be read beforehand; write the commands out instead"}
	redefines   = &outcome{level: High, rule: "redefinition", says: "changes what later commands run, so they cannot be rated"}
	deletesMany = &outcome{level: Critical, rule: "bulk-delete", says: "deletes many things at once; list them first", previewable: true}
	stopsMany   = &outcome{level: Critical, rule: "bulk-stop", says: "stops many things at once; list them first", previewable: true}
	destroys    = &outcome{level: Critical, rule: "destroy", says: "destroys a whole disk, store or group of resources; check the name and the backups", previewable: true}
)
