package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var aliases = map[string]string{
	"?": "where-object", "%": "foreach-object", "foreach": "foreach-object", "where": "where-object", "select": "select-object", "group": "group-object",
	"measure": "measure-object", "sort": "sort-object", "compare": "compare-object", "diff": "compare-object", "tee": "tee-object",
	"cd": "set-location", "chdir": "set-location", "sl": "set-location", "pushd": "push-location", "popd": "pop-location", "pwd": "get-location", "gl": "get-location",
	"dir": "get-childitem", "ls": "get-childitem", "gci": "get-childitem", "gi": "get-item", "gp": "get-itemproperty", "gpv": "get-itempropertyvalue",
	"cat": "get-content", "gc": "get-content", "type": "get-content", "sc": "set-content", "ac": "add-content", "clc": "clear-content",
	"cp": "copy-item", "copy": "copy-item", "cpi": "copy-item", "cpp": "copy-itemproperty", "mv": "move-item", "move": "move-item", "mi": "move-item", "mp": "move-itemproperty",
	"rm": "remove-item", "del": "remove-item", "erase": "remove-item", "rd": "remove-item", "rmdir": "remove-item", "ri": "remove-item", "rp": "remove-itemproperty",
	"ni": "new-item", "md": "mkdir", "ren": "rename-item", "rni": "rename-item", "rnp": "rename-itemproperty", "si": "set-item", "sp": "set-itemproperty",
	"cli": "clear-item", "clp": "clear-itemproperty", "ii": "invoke-item", "cvpa": "convert-path", "rvpa": "resolve-path",
	"ps": "get-process", "gps": "get-process", "kill": "stop-process", "spps": "stop-process", "start": "start-process", "saps": "start-process",
	"gsv": "get-service", "sasv": "start-service", "spsv": "stop-service", "sleep": "start-sleep", "echo": "write-output", "write": "write-output",
	"fl": "format-list", "ft": "format-table", "fw": "format-wide", "fc": "format-custom", "fhx": "format-hex", "oh": "out-host", "ogv": "out-gridview", "cls": "clear-host", "clear": "clear-host",
	"gm": "get-member", "gcm": "get-command", "gal": "get-alias", "gmo": "get-module", "gdr": "get-psdrive", "gu": "get-unique", "gv": "get-variable", "gjb": "get-job", "gsn": "get-pssession",
	"gcb": "get-clipboard", "scb": "set-clipboard", "gin": "get-computerinfo", "gtz": "get-timezone", "stz": "set-timezone", "gerr": "get-error", "man": "help",
	"h": "get-history", "history": "get-history", "ghy": "get-history", "clhy": "clear-history", "r": "invoke-history", "ihy": "invoke-history",
	"sls": "select-string", "iex": "invoke-expression", "icm": "invoke-command", "irm": "invoke-restmethod", "iwr": "invoke-webrequest", "curl": "invoke-webrequest", "wget": "invoke-webrequest",
	"ipcsv": "import-csv", "epcsv": "export-csv", "ipmo": "import-module", "rmo": "remove-module", "ipal": "import-alias", "sal": "set-alias", "nal": "new-alias",
	"set": "set-variable", "sv": "set-variable", "nv": "new-variable", "rv": "remove-variable", "clv": "clear-variable", "ndr": "new-psdrive", "mount": "new-psdrive", "rdr": "remove-psdrive",
	"sajb": "start-job", "rcjb": "receive-job", "wjb": "wait-job", "rjb": "remove-job", "spjb": "stop-job", "nsn": "new-pssession", "etsn": "enter-pssession", "rsn": "remove-pssession",
	"gwmi": "get-wmiobject", "iwmi": "invoke-wmimethod", "rwmi": "remove-wmiobject", "swmi": "set-wmiinstance", "trcm": "trace-command", "tnc": "test-netconnection",
	"gcim": "get-ciminstance", "icim": "invoke-cimmethod", "rcim": "remove-ciminstance", "scim": "set-ciminstance", "gcls": "get-cimclass", "glu": "get-localuser", "glg": "get-localgroup",
}

// alsoPrograms are aliases on some systems, and programs on the others.
var alsoPrograms = setOf("ls cat cp mv rm rmdir mkdir ps kill sort diff tee sleep man mount curl wget sc")

// cmdletOnly are parameters that those programs reject, and so do nothing with.
var cmdletOnly = fragmentsOf("-property -descending -unique -stable -force -verbose -confirm -erroraction -path -literalpath -filter -include -exclude -destination -recurse -filepath -variable -append -name")

// holdsSecrets are cmdlets among all of whose properties are passwords or recovery keys.
var holdsSecrets = setOf("Get-ADComputer Get-ADObject Get-ADServiceAccount")

// asCmdlet rates the call as a cmdlet, and reports whether it can be nothing else.
func (c *call) asCmdlet(name string, owned bool) bool {
	full, aliased := aliases[name]
	if !aliased {
		full = name
	}
	verb, noun, dashed := strings.Cut(full, "-")
	reading := *c
	switch n := c.rater.cmdlets.subs[full]; {
	case n != nil:
		reading.apply(n)
	case !dashed || c.rater.programs.subs[name] != nil && !aliased:
		return false
	default:
		reading.byVerb(verb, noun, owned)
	}
	for _, a := range reading.operands {
		switch lower := strings.ToLower(a.Text); {
		case full == "get-webconfiguration" && strings.Contains(lower, "connectionstring"), lower == "*" && holdsSecrets[full] && reading.has("-properties"):
			c.doesBy(reveals, a.Text)
		case a.Block || strings.ContainsAny(lower, `./\ `):
		case isSecretProperty(lower) && full != "select-string":
			c.doesBy(reveals, a.Text)
		case strings.HasSuffix(lower, "psdefaultparametervalues"), lower == "scriptblock":
			c.doesBy(redefines, a.Text)
		}
	}
	if !alsoPrograms[name] {
		return true
	}
	if name == "tee" && reading.has("-variable") {
		return true
	}
	c.Args = slices.DeleteFunc(slices.Clone(joinParameters(c.Args)), func(a effect.Arg) bool {
		option, _, _ := strings.Cut(strings.ToLower(a.Text), ":")
		return a.Block || a.Text == "-Bottom" || len(option) > len("-abc") && slices.ContainsFunc(cmdletOnly, func(full string) bool { return strings.HasPrefix(full, option) })
	})
	return false
}
