package rules

import (
	"regexp"
	"strings"
)

// A database's client is never low: even a SELECT can call a function that writes.
var dataRules = []rule{
	{names: "psql mysql mariadb sqlite3 sqlcmd mongosh mongo cqlsh clickhouse-client", raw: true, then: statements},
	{names: "pg_dump pg_dumpall mysqldump mongodump createdb createuser", is: changes},
	{names: "pg_restore mongorestore", is: changes, with: options{"-c --clean --drop": overwrites}},
	{names: "dropdb", is: destroys},
	{names: "dropuser", is: deletes},
	{names: "pg_isready"},
	{names: "redis-cli valkey-cli", valued: "-h -p -n -a -u", only: true, switches: "--scan --pattern --bigkeys --raw"},
	{under: "redis-cli|valkey-cli", names: "ping info dbsize keys ttl type exists llen"},
	{under: "redis-cli|valkey-cli", names: "flushall flushdb", is: destroys},
	{under: "redis-cli|valkey-cli", names: "eval", is: runsCode},
}

var (
	dropsAll   = regexp.MustCompile(`\b(?:drop\s+(?:database|schema|keyspace|table)|truncate)\b|dropdatabase|deletemany|\.drop\(`)
	removesAny = regexp.MustCompile(`\b(?:delete\s+from|drop\s+\w+|grant|revoke|alter\s+(?:user|role)|update\s+\S+\s+set)\b|deleteone|\.remove\(`)
)

func statements(c *call) {
	if c.does(unknown); c.Piped {
		c.does(runsCode)
	}
	for _, a := range c.Args {
		switch text := strings.ToLower(a.Text); {
		case dropsAll.MatchString(text), strings.Contains(text, "delete from") && !strings.Contains(text, "where"):
			c.does(destroys)
		case removesAny.MatchString(text):
			c.does(overwrites)
		}
	}
}
