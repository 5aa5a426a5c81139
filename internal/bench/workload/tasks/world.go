package tasks

import (
	"cmp"
	"strings"
	"sync"
)

// world records what one run of a task did.
type world struct {
	offered []string

	mu      sync.Mutex
	changes []string
	invalid int // calls that reached a tool with arguments outside its schema
}

const notFound = "error: not found"

func find(table map[string]string, key string) string {
	return cmp.Or(table[strings.ToLower(key)], notFound)
}

func has(table map[string]string, key string) bool { return find(table, key) != notFound }

func isAddress(to string) bool {
	for _, user := range users {
		if strings.Contains(user, `"email":"`+strings.ToLower(to)+`"`) {
			return true
		}
	}
	return false
}

// All of this is made up, so that no answer can be guessed.
const hostList = `[{"host":"web-1","role":"frontend"},{"host":"web-2","role":"staging"},{"host":"db-1","role":"database"},{"host":"mem-7","role":"cache"}]`

var (
	perDollar = map[string]float64{"USD": 1, "EUR": 0.8, "GBP": 0.64, "JPY": 128}
	weather   = map[string]string{
		"oslo":   `{"celsius":13,"sky":"foggy","wind_kmh":41}`,
		"lima":   `{"celsius":27,"sky":"overcast","wind_kmh":9}`,
		"perth":  `{"celsius":34,"sky":"hazy","wind_kmh":22}`,
		"dublin": `{"celsius":11,"sky":"stormy","wind_kmh":63}`,
	}
	files = map[string]string{
		"/etc/motd":            "Maintenance starts on Thursday at 21:40.\n",
		"/etc/billing.conf":    "port = 8471\nworkers = 12\nlog = /var/log/billing.log\n",
		"/etc/search.conf":     "port = 9354\nworkers = 7\nlog = /var/log/search.log\n",
		"/var/log/billing.log": "INFO started\nERROR code E5521: the ledger is locked\n",
		"/var/log/search.log":  "INFO started\nERROR code E7730: the index is full\n",
		"/home/trip.txt":       "The next conference is in Perth.\n",
		"/home/invoice.txt":    "Total due: 250 USD\n",
		"/etc/oncall":          "On call this week: Ines\n",
	}
	users = map[string]string{
		"ada":  `{"id":"u381","email":"a.k7@example.com","team":"Payments","city":"Oslo"}`,
		"bo":   `{"id":"u592","email":"b.m2@example.com","team":"Storage","city":"Lima"}`,
		"ines": `{"id":"u740","email":"i.r9@example.com","team":"Networks","city":"Dublin"}`,
	}
	ticketLists = map[string]string{
		"u381 open": `[4417]`, "u381 closed": `[3120]`, "u592 open": `[4583]`, "u592 closed": `[]`, "u740 open": `[4906]`, "u740 closed": `[2875]`,
	}
	tickets = map[string]string{
		"4417": `{"title":"Certificate expired","priority":"urgent","host":"web-1","assignee":"Ada"}`,
		"4583": `{"title":"Backup too slow","priority":"minor","host":"db-1","assignee":"Bo"}`,
		"4906": `{"title":"Packet loss","priority":"major","host":"mem-7","assignee":"Ines"}`,
		"3120": `{"title":"Broken redirect","priority":"minor","host":"web-2","assignee":"Ada"}`,
		"2875": `{"title":"Firewall audit","priority":"major","host":"db-1","assignee":"Ines"}`,
	}
	hosts = map[string]string{
		"web-1": `{"ip":"10.4.2.17","os":"Alpine","cpu_percent":83,"owner":"Ada"}`,
		"web-2": `{"ip":"10.4.2.58","os":"Fedora","cpu_percent":26,"owner":"Ada"}`,
		"db-1":  `{"ip":"10.9.0.31","os":"FreeBSD","cpu_percent":47,"owner":"Bo"}`,
		"mem-7": `{"ip":"10.7.5.64","os":"Gentoo","cpu_percent":69,"owner":"Ines"}`,
	}
	apps = map[string]string{
		"billing": `{"version":"3.14.2","replicas":6,"host":"web-1","config":"/etc/billing.conf"}`,
		"search":  `{"version":"7.0.19","replicas":14,"host":"mem-7","config":"/etc/search.conf"}`,
	}
)
