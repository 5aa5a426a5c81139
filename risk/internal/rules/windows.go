package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

const remoteOptions = "/s /u /p /fo /fi"

var windowsRules = []rule{
	{style: windows, names: "systeminfo tasklist driverquery quser qwinsta qprocess query winver ver vol"},
	{style: windows, names: "ipconfig", only: true, switches: "/all /displaydns /allcompartments", with: options{"/release /release6": stops}},
	{style: windows, names: "nbtstat", raw: true, then: func(c *call) {
		if c.mentions(fragments{"-r", "/r"}) {
			c.does(changes)
		}
	}},
	{style: windows, names: "gpresult", only: true, switches: "/r /v /z", valued: "/scope /user /s"},
	{style: windows, names: "taskkill tskill logoff rwinsta", is: stops, with: options{"/fi": stopsMany}},
	{style: windows, names: "iisreset", is: restarts, reads: "/status", only: true},
	{style: windows, names: "format diskpart", is: destroys},
	{style: windows, names: "cipher", only: true, beyond: changes, with: options{"/w": overwrites}},
	{style: windows, names: "sdelete sdelete64", is: deletes, with: options{"/s /r": deletesMany}},
	{style: windows, names: "chkdsk", only: true, with: options{"/f /r /x /b": changes}},
	{style: windows, names: "sfc", is: changes, reads: "/verifyonly", only: true},
	{style: windows, names: "dism", raw: true, then: dism},
	{style: windows, names: "icacls cacls", only: true, switches: "/t /c /q /l /verify", valued: "/findsid", with: options{"/grant /deny /remove /reset /setowner /inheritance /restore /setintegritylevel /substitute /g /p /e": permits}},
	{style: windows, names: "takeown", is: permits},
	{style: windows, names: "attrib", raw: true, then: func(c *call) {
		if slices.ContainsFunc(c.Args, func(a effect.Arg) bool {
			return a.Steerable || strings.HasPrefix(a.Text, "+") || strings.HasPrefix(a.Text, "-")
		}) {
			c.does(changes)
		}
	}},
	{style: windows, names: "robocopy", is: changes, preview: "/l", switches: "/e /s /z /mt /r /w /copyall /np /nfl /ndl", with: options{"/mir /purge": deletesMany, "/mov /move": deletes, "/log /log+ /unilog /unilog+ /save": writes}},
	{style: windows, names: "xcopy", is: changes, with: options{"/y": overwrites}},
	{style: windows, names: "setx gpupdate mklink subst compact defrag clip msg runas", is: changes},
	{style: windows, names: "forfiles", valued: "/c /p /m /d", then: func(c *call) {
		if script, ok := c.value("/c"); ok {
			c.Repeated = true
			c.does(unknown)
			c.runsScript(effect.Cmd, script)
		}
	}},
	{style: windows, names: "reg sc net net1 wevtutil vssadmin wbadmin fsutil winrm klist"},
	{under: "reg", names: "query compare", shows: true, then: func(c *call) {
		if c.mentions(secretWords) {
			c.does(reveals)
		}
	}},
	{under: "reg", names: "add export copy load", is: changes},
	{under: "reg", names: "save", is: reveals},
	{under: "reg", names: "import restore", is: overwrites},
	{under: "reg", names: "delete", is: deletes, then: func(c *call) {
		if !c.has("/v /ve") {
			c.does(deletesMany)
		}
	}},
	{under: "sc", names: "query queryex qc qdescription qfailure qtriggerinfo sdshow enumdepend getdisplayname getkeyname"},
	{under: "sc", names: "sdset", is: permits},
	{under: "sc", names: "config", is: changes, then: func(c *call) {
		if c.mentions(fragments{"disabled"}) {
			c.does(stops)
		}
	}},
	{under: "net|net1", names: "view statistics config", only: true, switches: "/domain /all"},
	{under: "net|net1", names: "user users localgroup group", most: 1, beyond: permits, only: true, switches: "/domain", with: options{"/delete /del": deletes, "/active": permits}},
	{under: "net|net1", names: "share", most: 1, beyond: changes, only: true, with: options{"/delete": deletes, "/grant": permits}, then: func(c *call) {
		if c.mentions(fragments{"="}) {
			c.does(changes)
		}
	}},
	{under: "net|net1", names: "use start accounts session file time", beyond: changes, only: true, switches: "/domain", with: options{"/delete /d /close": deletes}},
	{under: "wevtutil", names: "qe query-events el enum-logs gl get-log gli get-loginfo ep gp", with: options{"/sbm /savebookmark": writes}},
	{under: "wevtutil", names: "cl clear-log", is: empties},
	{under: "vssadmin", names: "list"},
	{under: "vssadmin|wbadmin", names: "delete", is: deletesMany},
	{under: "wbadmin|winrm", names: "get enumerate"},
	{under: "fsutil", names: "fsinfo"},
	{style: windows, names: "wusa mountvol", is: changes, with: options{"/uninstall": uninstalls, "/d /p": stops}},
	{style: windows, names: "chcp fltmc", beyond: changes},
	{under: "fsutil volume|dirty|behavior", names: "diskfree query list"},
	{under: "klist", names: "tickets tgt sessions"},
	{style: windows, names: "schtasks", only: true, switches: "/query /v /nh /xml", valued: remoteOptions + " /tn /tr", with: options{"/delete": deletes, "/end /disable": stops}},
	{style: windows, names: "netsh", raw: true, then: netsh},
	{style: windows, names: "wmic", raw: true, then: wmic},
	{style: windows, names: "bcdedit", only: true, switches: "/enum /v", with: options{"/set /delete /deletevalue /import /default": weakens}},
	{style: windows, names: "manage-bde", only: true, switches: "/status", with: options{"/protectors /get": reveals, "/off /disable /delete /forcerecovery /lock": weakens}},
	{style: windows, names: "powercfg", only: true, switches: "/l /list /q /query /a /availablesleepstates /getactivescheme /lastwake /requests /waketimers /devicequery"},
	{style: windows, names: "w32tm", only: true, switches: "/query /status /source /peers /configuration /verbose /tz /monitor"},
	{style: windows, names: "tzutil", only: true, switches: "/g /l"},
	{style: windows, names: "auditpol", only: true, switches: "/get /list /category /subcategory /r", with: options{"/set /clear /remove /restore": weakens}},
	{style: windows, names: "pnputil", only: true, switches: "/enum-drivers /enum-devices /connected /problem /class /e", with: options{"/delete-driver /remove-device /d": uninstalls, "/disable-device": stops}},
	{style: windows, names: "nltest", only: true, switches: "/dsgetdc /dclist /dsgetsite /sc_query /domain_trusts /server"},
	{style: windows, names: "dsregcmd", only: true, switches: "/status", with: options{"/leave": stops}},
	{style: windows, names: "repadmin dcdiag", only: true, switches: "/replsummary /showrepl /queue /v /q /test /s"},
	{style: windows, names: "setspn", only: true, reads: "/l /q /x", is: changes},
	{style: windows, names: "cmdkey", only: true, switches: "/list", with: options{"/delete": deletes}},
	{style: windows, names: "reagentc", only: true, switches: "/info", with: options{"/disable": stops}},
	{style: windows, names: "certutil", is: changes, only: true, reads: "/hashfile /dump /verify", with: options{"/urlcache": connects, "/delstore": deletes, "/exportpfx": reveals}},
	{style: windows, names: "dsquery dsget"},
	{style: windows, names: "dsrm", is: deletes, with: options{"/subtree": deletesMany}},
	{style: windows, names: "netdom"},
	{under: "netdom", names: "query", with: options{"/reset": changes}},
}

// cmdRules are the commands inside cmd.exe.
var cmdRules = []rule{
	{names: "dir echo echo. cd chdir pushd popd cls ver vol title rem exit pause"},
	{names: "type", shows: true},
	{names: "date time", is: changes, reads: "/t"},
	{names: "assoc ftype path", beyond: changes},
	{names: "set", raw: true, then: func(c *call) {
		if len(c.Args) == 0 {
			c.does(reveals)
		} else if len(c.afterAssignments(c.Args)) > 0 {
			c.does(reveals)
		}
	}},
	{names: "md mkdir ren rename mklink", is: changes},
	{names: "copy move", is: changes, with: options{"/y": overwrites}},
	{names: "del erase rd rmdir", is: deletes, with: options{"/s": deletesMany}},
	{names: "for if call start goto", is: runsCode},
}

func (c *call) words() (words []string) {
	for _, a := range c.Args {
		if words = append(words, strings.ToLower(a.Text)); a.Steerable {
			c.does(steered)
		}
	}
	return words
}

var netshContexts = setOf(`interface int ip ipv4 ipv6 tcp udp portproxy wlan lan advfirewall firewall monitor http winhttp winsock dnsclient namespace branchcache`)

func netsh(c *call) {
	words := c.words()
	at := slices.IndexFunc(words, func(w string) bool { return !netshContexts[w] })
	switch {
	case at < 0:
		c.does(interacts)
	case c.mentions(fragments{"clear"}):
		c.does(reveals)
	case words[at] == "show" && !c.mentions(fragments{"report"}) || words[at] == "dump":
	case strings.HasSuffix(words[0], "firewall") && (words[at] == "set" || words[at] == "reset"):
		c.does(weakens)
	default:
		c.does(changes)
		c.guess(c.Args[at:])
	}
}

func wmic(c *call) {
	words := c.words()
	at := slices.IndexFunc(words, func(w string) bool { return w == "call" || w == "delete" || w == "set" || w == "create" })
	switch {
	case at >= 0 && words[at] == "delete":
		c.does(map[bool]*outcome{true: deletes, false: deletesMany}[slices.Contains(words, "where")])
	case at >= 0 && at+1 < len(words) && words[at] == "call":
		c.does(changes)
		c.does(methodOutcome(strings.Replace(words[at+1], "create", "invoke", 1)))
	case at >= 0 || c.mentions(fragments{"/output", "/append", "/record", "://", ".xsl", "productkey"}) || slices.Contains(words, "product") || !slices.Contains(words, "get") && !slices.Contains(words, "list"):
		c.does(changes)
	}
}

var dismReads = fragmentsOf("/online /english /format: /get- /featurename: /cleanup-image /checkhealth /analyzecomponentstore /wimfile: /imagefile: /index:")

func dism(c *call) {
	for _, word := range c.words() {
		switch {
		case strings.HasPrefix(word, "/disable-"), strings.HasPrefix(word, "/remove-"), word == "/resetbase":
			c.doesBy(uninstalls, word)
		case !dismReads.begin(word):
			c.doesBy(changes, word)
		}
	}
}
