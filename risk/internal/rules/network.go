package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var networkRules = []rule{
	{names: "netstat nstat ipcalc getmac"},
	{names: "ping ping6 traceroute traceroute6 tracepath tracert pathping mtr dig host nslookup whois", then: probes, with: options{"-f --flood": connects}},
	{names: "ss", with: options{"-K --kill": stops, "-D --diag": writes}},
	{names: "arp", with: options{"-d --delete /d": deletes, "-s --set -f --file /s": changes}},
	{names: "ifconfig iwconfig", only: true, switches: "-a -s -v", most: 1, beyond: changes, then: func(c *call) { c.guess(c.operands) }},
	{names: "route", then: func(c *call) {
		if c.has("-f") || len(c.operands) > 0 && c.operand(0) != "print" && c.operand(0) != "get" {
			c.does(changes)
			c.guess(c.operands)
		}
	}},
	{names: "ethtool", most: 1, beyond: changes, only: true, switches: "-i -S -k -g -a -c -l -m"},
	{names: "ip", style: words, only: true, switches: "-4 -6 -s -d -o -c -j -p -h -br -brief -json -color -stats -details -oneline", then: func(c *call) {
		if action := c.operand(1); !ipReads[action] && (action != "s" || !strings.HasPrefix(c.operand(0), "a")) {
			c.does(changes)
			c.guess(c.operands[1:])
		}
	}},
	{names: "nmcli", only: true, switches: "-t -p -a --terse --active --pretty", valued: "-f -g --fields", with: options{"-s --show-secrets": reveals}, then: func(c *call) {
		if action := c.operand(1); !ipReads[action] && action != "status" && (action != "wifi" || !ipReads[c.operand(2)]) {
			c.does(changes)
			c.guess(c.operands[1:])
		}
		if c.mentionsExactly("off") || c.mentionsExactly("disconnect") {
			c.does(stops)
		}
	}},
	{names: "iptables ip6tables", is: weakens, reads: "-L -S -C --list --list-rules --check", valued: "-t --table", switches: "-n -v -x -w --line-numbers --numeric --verbose", only: true,
		with: options{"-F -X --flush --delete-chain": deletesMany}},
	{names: "iptables-save ip6tables-save", with: options{"-f --file": writes}},
	{names: "iptables-restore", is: weakens},
	{names: "nft", with: options{"-f --file": weakens, "-i": interacts}, switches: "-a -n -j"},
	{under: "nft", names: "list", then: oneCommand},
	{under: "nft", names: "flush", is: deletesMany},
	{under: "ufw", names: "status show version"},
	{under: "ufw app", names: "list info"},
	{under: "ufw", names: "disable reset default", is: weakens},
	{names: "firewall-cmd", only: true, valued: "--zone", with: options{"--panic-on --remove-service --remove-port": weakens},
		switches: "--state --permanent --list-all --list-all-zones --list-ports --list-services --list-rich-rules --get-zones --get-active-zones --get-default-zone --get-services --query-port --query-service"},

	{under: "wg", names: "show", most: 1, beyond: reveals},
	{under: "fail2ban-client", names: "status"},

	{names: "curl", is: connects, valued: "-X --request -o --output -H -d -u -A -F -T -w -x", then: func(c *call) {
		method, _ := c.value("-X --request")
		c.requests(method)
		c.savesAt("-o --output")
	}},
	{names: "wget aria2c http https xh", is: connects, valued: "--method -O", then: func(c *call) {
		c.savesAt("-O")
		method, _ := c.value("--method")
		c.requests(method)
		c.requests(effect.Arg{Text: c.operand(0)})
	}},
	{names: "scp sftp ftp telnet socat nmap tcpdump tshark iperf3 ab mail sendmail ssh-keyscan bitsadmin", is: connects},
	{names: "nc ncat netcat", is: connects, with: options{"-e -c --exec --sh-exec": runsCode}},
	{names: "ssh-keygen", is: changes, reads: "-l -F", valued: "-f -E -F", switches: "-v", only: true},
	{names: "ssh-add", is: changes, reads: "-l -L", only: true, with: options{"-d -D": deletes}},
	{names: "gpg gpg2", is: changes, only: true, reads: "-k -K --list-keys --list-secret-keys --list-sigs --fingerprint --verify --show-keys", valued: "--keyid-format",
		with: options{"-d --decrypt --export-secret-keys": reveals, "--delete-key --delete-keys --delete-secret-key --delete-secret-keys": deletes}},
	{names: "openssl", style: words, global: true, with: options{"-out -keyout -writerand -CAcreateserial -CAserial -new -newkey": writes, "-crl_download": connects, "-engine -provider -provider-path -config": builds}},
	{under: "openssl", names: "version x509 verify dgst sha1 sha256 sha512 md5 ciphers crl rand list prime"},
	{under: "openssl", names: "req", is: changes, reads: "-in"},
	{under: "openssl", names: "base64 asn1parse", shows: true},
	{under: "openssl", names: "rsa ec pkey pkcs12 pkcs8 enc", is: reveals},
	{under: "openssl", names: "s_client", is: connects},
	{names: "keytool", style: words, is: changes, reads: "-list -printcert", valued: "-keystore -file -alias -storepass", switches: "-v -cacerts", only: true, with: options{"-delete": deletes}},
}

var ipReads = set{"": true, "show": true, "sh": true, "list": true, "ls": true, "get": true}

// oneCommand is for programs that take several commands with semicolons between.
func oneCommand(c *call) {
	if c.mentions(fragments{";", "\n"}) {
		c.does(runsCode)
	}
}

// probes asks about a host, which is harmless unless the name can carry data.
func probes(c *call) {
	if slices.ContainsFunc(c.operands, func(a effect.Arg) bool {
		return a.Computed && (strings.ContainsAny(a.Text, "(`") || a.Steerable && !a.Splits && strings.Contains(a.Text, ".") && !strings.HasPrefix(a.Text, "$_"))
	}) {
		c.does(connects)
	}
}

func (c *call) requests(method effect.Arg) {
	if strings.EqualFold(method.Text, "delete") {
		c.rater.report(map[bool]*outcome{true: deletesMany, false: deletes}[c.Repeated], c.label+" with DELETE", c.at.span(c.Span))
	}
}
