package rules

import (
	"path"
	"slices"
	"strings"
)

var cloudRules = []rule{
	{names: "az", then: az, valued: "-o --output --query -n --name -g --resource-group -m --method", switches: "--debug --verbose --only-show-errors --id --ids --show-details --all"},
	{names: "aws", then: aws, valued: "--profile --region --output --query --endpoint-url --color --cli-read-timeout", switches: "--no-cli-pager --no-paginate --debug --no-sign-request --recursive",
		preview: "--dry-run --dryrun", with: options{"--with-decryption --include-value --include-values": reveals, "--endpoint-url": connects}},
	{names: "gcloud", then: gcloud, valued: "--project --format --filter --account --zone --region", switches: "-q --quiet", with: options{"--log-http": reveals}},
	{names: "gsutil", switches: "-m -q"},
	{under: "gsutil|azcopy|rclone|s3cmd", names: "ls list lsd lsl du stat size version listremotes", only: true, switches: "-l -L -r -R -h -s -b --recursive", local: true, then: func(c *call) {
		if c.mentions(fragments{"http"}) && c.label != "azcopy list" {
			c.does(connects)
		}
	}},
	{under: "gsutil", names: "iam acl", is: permits},
	{under: "gsutil|azcopy|s3cmd", names: "rm remove del", is: deletes, with: options{"-r -R --recursive": deletesMany}},
	{under: "gsutil|azcopy", names: "rsync sync", is: changes, with: options{"-d --delete-destination": deletesMany}},
	{under: "gsutil|s3cmd", names: "rb", is: deletes},
	{under: "rclone", names: "sync purge delete", is: deletesMany, preview: "-n --dry-run", only: true, switches: "-v -P --progress"},
	{under: "rclone", names: "move deletefile cleanup", is: deletes},
	{under: "azd", names: "down", is: destroys},

	{names: "terraform tofu terragrunt", style: words, global: true, switches: "-chdir -no-color -version -v"},
	{under: terraform, names: "version validate graph"},
	{under: terraform, names: "providers", beyond: writes},
	{under: terraform, names: "show", with: options{"-json": reveals}},
	{under: terraform, names: "output", beyond: reveals, with: options{"-json -raw": reveals}},
	{under: terraform, names: "fmt", is: changes, reads: "-check", switches: "-recursive -diff", only: true},
	{under: terraform, names: "plan init get import refresh console test", is: builds},
	{under: terraform, names: "apply", is: builds, with: options{"-destroy": destroys, "-auto-approve -replace": overwrites}},
	{under: terraform, names: "destroy", is: destroys},
	{under: terraform, names: "taint force-unlock", is: overwrites},
	{under: terraform + " state|workspace", names: "list show"},
	{under: terraform + " state", names: "pull", is: reveals},
	{under: terraform + " state", names: "push", is: overwrites},
	{under: "pulumi", names: "version whoami"},
	{under: "vault", names: "status version"},
}

const terraform = "terraform|tofu|terragrunt"

var (
	cloudReads = setOf("list show get describe exists query wait version ls lookup search filter head scan what-if validate tail info read summarize")
	// Of a reading command's last words, these mean that it gives a secret, or writes a file.
	cloudSecrets = fragmentsOf(`secret key token credential cred password connection-string sas publishing appsettings app-settings callback-url login wallet
		kubeconfig registration-info access-uri auth signed-url shared-access instance-access-details session-url function-configuration pool-client get-connection config-script remote-connection webhook.get user-data admin-url`)
	cloudAccess = fragmentsOf("role-assignment role-definition iam-policy policy-binding permission set-policy access-key user-to-group group-member password acl login-profile public-access open-port")
	cloudWholes = setOf(`group account.subscription account.management-group storage.account storage.container aks disk sql.server keyvault cosmosdb acr
		projects container.clusters compute.disks sql.instances storage.buckets resource-manager.folders`)
	cloudChanges = setOf(`create add set unset update put apply build run start exec execute invoke import export upload download copy cp mv move deploy enable
		attach resize scale submit install upgrade login activate ssh scp connect call publish send sign tag promote restore patch replace pack sync rsync
		pause resume clone snapshot undelete seek pull proxy rename ack trigger approve`)
)

// leadingWords returns the operands that stand together at the start, in lower case.
func (c *call) leadingWords() (words []string) {
	for i, a := range c.operands {
		between := func(g given) bool { return g.value.Start > c.operands[0].Start && g.value.Start < a.Start }
		if i >= 8 || a.Computed || slices.ContainsFunc(c.given, between) {
			break
		}
		words = append(words, strings.ToLower(a.Text))
	}
	if len(c.given) > 0 && len(words) > 0 && !c.given[0].known && c.given[0].value.Start < c.operands[0].Start {
		c.doesBy(unknown, c.given[0].name)
	}
	return words
}

func firstPart(verb string) string {
	head, _, _ := strings.Cut(verb, "-")
	return head
}

// cloudChange rates a command that does not only read. group is its words before the verb.
func (c *call) cloudChange(group []string, verb string) {
	o := verbOutcome(verb)
	switch {
	case o == deletes && verb == "delete" && cloudWholes[strings.Join(group, ".")]:
		o = destroys
	case o == nil && cloudAccess.within(strings.Join(group, "-")+"-"+verb):
		o = permits
	case o == deletes && (c.hasExactly("--recursive") || verb == "purge"):
		o = deletesMany
	case o == nil && verb == "create-for-rbac":
		o = permits
	case o == nil && verb == "renew":
		o = overwrites
	case o == nil:
		o = changes
	}
	c.does(o)
}

var (
	azPublicReads = fragmentsOf("keyvault.secret.list keyvault.key.list keyvault.key.show sshkey. ad.app.credential.list ad.sp.credential.list acr.token.list acr.token.show")
	azSecretReads = fragmentsOf("iot.hub.policy. iot.hub.device-identity.show appconfig.kv.")
	azSaves       = fragmentsOf("download export get-credentials .blob.query bicep. .message.get logs.stream apim.api.get")
	azFileOptions = "--file --file-path --output-file --output-path --output-folder --output-dir --result-file --destination --dest --save --out-file --outfile --log-file"
	azSecretFlags = "--show-values --show-secrets --include-secrets --expose-token --with-secret --include-key --populate-secrets --resolve-keyvault --keys"
)

func az(c *call) {
	words := c.leadingWords()
	if len(words) == 0 {
		if len(c.operands) > 0 {
			c.does(unknown)
		}
		return
	}
	c.label += " " + strings.Join(words, " ")
	if c.endsInHelp(len(words)) {
		return
	}
	// An operand may follow the verb.
	at := slices.IndexFunc(words, func(w string) bool {
		return w == "create" || w == "delete" || w == "set" || w == "unset" || w == "build" || w == "exec" || w == "pack"
	})
	if at < 0 {
		at = len(words) - 1
	}
	if !c.hasExactly("--query --filter") {
		fetches(c)
	}
	group, verb, whole := words[:at], words[at], strings.Join(words, ".")
	switch method, _ := c.value("-m --method"); {
	case words[0] == "rest":
		c.does(connects)
		c.requests(method)
	case strings.Contains(whole, "run-command") && !cloudReads[verb], strings.HasSuffix(whole, "command.invoke"), verb == "exec":
		c.does(runsCode)
	case strings.HasPrefix(whole, "deployment.") && verb == "create" && c.mentionsExactly("Complete"):
		c.does(deletesMany)
	case !cloudReads[firstPart(verb)] && verb != "what-if" && !strings.HasPrefix(verb, "check-name") && whole != "find" || azSaves.within(whole) && verb != "list" && verb != "show" || c.hasExactly(azFileOptions):
		c.cloudChange(group, verb)
	case c.hasExactly(azSecretFlags), c.queriesSecret(), azSecretReads.begin(whole), cloudSecrets.within(strings.ReplaceAll(strings.Join(words[max(at-1, 0):], "."), "keyvault", "")) && !azPublicReads.begin(whole),
		strings.Contains(whole, "connection.list-configuration"):
		c.does(reveals)
	}
}

func (c *call) queriesSecret() bool {
	query, _ := c.value("--query")
	return secretProperties.within(strings.ToLower(query.Text))
}

func (c *call) endsInHelp(words int) bool {
	return len(c.Args) == words+1 && (c.Args[words].Text == "--help" || c.Args[words].Text == "-h")
}

var (
	awsPublicReads = fragmentsOf("list- describe-secret describe-key get-key- get-public-key get-account-password-policy get-credential-report get-access-key-last get-login-profile get-account-authorization")
	awsSaves       = setOf("get-object get-object-torrent get-job-output get-export get-sdk get-media get-clip get-snapshot-block get-package-version-asset get-configuration get-latest-configuration get-thing-shadow get-raw-message-content get-read-set")
	awsWholes      = setOf("delete-stack delete-cluster delete-db-cluster delete-db-instance delete-volume delete-file-system delete-table delete-objects close-account delete-organization purge-queue")
	awsSecretReads = setOf("get-function describe-vpn-connections describe-launch-template-versions")
	awsRunsCode    = setOf("send-command execute-command start-session")
)

// endsInFile reports a last operand that is no option's value, and looks like a file to save to.
func (c *call) endsInFile() bool {
	last := len(c.Args) - 1
	return c.operand(0) != "s3" && last > 2 && !strings.HasPrefix(c.Args[last-1].Text, "-") && path.Ext(c.Args[last].Text) != "" && !strings.Contains(c.Args[last].Text, "=")
}

func aws(c *call) {
	words := c.leadingWords()
	if len(words) < 2 {
		if len(c.operands) > 0 && c.operand(0) != "help" {
			c.does(unknown)
		}
		return
	}
	service, operation := words[0], words[1]
	c.label += " " + service + " " + operation
	switch reads := cloudReads[firstPart(strings.TrimPrefix(operation, "batch-"))] || strings.HasPrefix(operation, "simulate-"); {
	case len(c.Args) == 3 && c.operand(2) == "help":
	case service == "s3" && (operation == "rb" || operation == "rm"):
		c.does(map[bool]*outcome{true: deletesMany, false: deletes}[c.has("--recursive --force")])
	case service == "s3" && c.has("--delete"):
		c.does(deletesMany)
	case awsWholes[operation]:
		c.does(destroys)
	case awsRunsCode[operation]:
		c.does(runsCode)
	case reads && (awsSaves[operation] || c.endsInFile()):
		c.does(writes)
	case !reads && (service == "iam" && strings.Contains(operation, "policy") || strings.HasSuffix(operation, "bucket-policy")) && verbOutcome(operation) == nil:
		c.does(permits)
	case !reads:
		c.cloudChange(words[:1], operation)
	case service == "configure" && operation == "get" && cloudSecrets.within(c.operand(2)), cloudSecrets.within(operation) && !awsPublicReads.begin(operation), c.queriesSecret(),
		awsSecretReads[operation], c.mentionsExactly("userData"):
		c.does(reveals)
	}
}

var gcloudSecrets = setOf("access print-access-token print-identity-token print-refresh-token config-helper get-key-string decrypt")

// gcloudReads is narrow, since a resource's name follows the verb and may look like one.
func gcloudReads(word string) bool {
	return slices.Contains([]string{"list", "describe", "ls", "info", "version", "read", "get", "tail"}, word) || gcloudReadPrefixes.begin(word)
}

var gcloudReadPrefixes = fragmentsOf("list- get- describe- search-all-")

func gcloud(c *call) {
	words := c.leadingWords()
	if len(words) > 0 && (words[0] == "alpha" || words[0] == "beta") {
		words = words[1:]
	}
	at := slices.IndexFunc(words, func(w string) bool {
		head := firstPart(w)
		return (gcloudReads(w) || cloudChanges[head] || verbs[head] != nil || gcloudSecrets[w]) && (w != words[0] || len(words) == 1)
	})
	if at < 0 {
		if len(c.operands) > 0 {
			c.does(unknown)
		}
		return
	}
	group, verb := words[:at], words[at]
	c.label += " " + strings.Join(words[:at+1], " ")
	switch script, remote := c.value("--command"); {
	case gcloudSecrets[verb], verb != "list" && len(group) > 0 && group[0] == "auth" && cloudReads[verb], verb == "get-auth-string":
		c.does(reveals)
	case verb == "rm" && c.has("-r --recursive"), c.has("--delete-unmatched-destination-objects"):
		c.does(deletesMany)
	case !gcloudReads(verb) || verb == "get-credentials":
		if c.cloudChange(group, verb); remote {
			c.runsPOSIX(script)
		}
	}
}
