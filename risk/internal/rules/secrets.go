package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var (
	secretFiles = setOf(`shadow shadow- gshadow gshadow- master.passwd opasswd .env .envrc .netrc _netrc .pgpass pgpass.conf .my.cnf debian.cnf .npmrc .pypirc
		.htpasswd .boto .s3cfg .dockercfg .yarnrc.yml .terraformrc wp-config.php environ kubeconfig admin.conf k3s.yaml rclone.conf unattend.xml autounattend.xml
		sysprep.inf ntds.dit local.settings.json auth.json key.json sa.json key.pem token tokens.json wpa_supplicant.conf wg0.conf sssd.conf nuget.config kubelet.conf database.yml secrets.py id_rsa id_ed25519`)
	secretEndings = fragmentsOf(`.key .pfx .p12 .ppk .jks .keystore .keytab .kdbx .ovpn .env .tfstate .tfvars .tfvars.json -admin.conf .publishsettings .pubxml .nmconnection
		_key -key.pem _key.pem .key.pem -key.json _history _history.txt -token _token .token token.txt .pass .pwd`)
	secretParts = fragmentsOf(`secret credential privkey private-key private_key privatekey password apikey api_key api-key token_cache tokencache accesstokens
		service-account service_account serviceaccount`)
	secretPaths = fragmentsOf(`.kube/config .docker/config.json gh/hosts.yml .m2/settings.xml .gradle/gradle.properties system32/config/sam /winlogon /.aws/sso
		/.aws/cli/cache ssl/private /run/secrets /etc/wireguard system-connections .gnupg .password-store`)
	secretFolders = fragmentsOf(`.ssh .aws .azure .kube .docker gcloud`)
	publicEndings = fragmentsOf(`.pub .example .sample .template .md .log .go .py .js .ts .cs .ps1 .java common-password pwquality.conf known_hosts authorized_keys .ssh/config`)

	secretWords      = fragmentsOf(`secret token password passwd passphrase credential apikey api_key _key key_id accesskey aws_access connectionstring connection_string conn_str database_url db_url redis_url mongo_url amqp_url webhook jwt _dsn private_`)
	secretWordEnds   = fragmentsOf(`pass _pwd _pw _pat _sas _auth _uri key`)
	secretProperties = fragmentsOf(`admpwd laps-password laps-encrypted recoverypassword recoverykey keyprotector defaultpassword secretvalue secrettext clientsecret sharedkey primarykey historysavepath managedpassword
		msfve- unicodepwd tokencache accesstoken connectionstring appsettings productkey
		apikey instrumentationkey environmentvariables startinfo siteconfig`)
)

// namesSecret reports whether a is the path of a file that usually holds secrets, or of a folder of them.
func namesSecret(a effect.Arg) bool {
	if len(a.Text) < 2 || len(a.Text) > 1024 || a.Block || a.Parameter {
		return false
	}
	name := strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(a.Text), `\`, "/"), "/")
	if a.Glob && isSecretGlob(name) {
		return true
	}
	name = strings.TrimSuffix(strings.TrimRight(name, "*"), "/")
	for _, suffix := range copySuffixes {
		name = strings.TrimSuffix(name, suffix)
	}
	base := name[strings.LastIndexAny(name, "/:=")+1:]
	if publicEndings.end(name) && !secretFiles[base] {
		return false
	}
	return secretFiles[base] || secretEndings.end(base) || secretParts.within(name) || secretPaths.within(name) || secretFolders.end(name) ||
		strings.HasPrefix(base, ".env.") || strings.Contains(name, ".ssh/") || strings.Contains(name, ".kube/") ||
		strings.HasSuffix(base, ".pem") && !publicCertificates.within(name) || strings.HasPrefix(base, "id_") && path.Ext(base) == ""
}

var copySuffixes = fragmentsOf("~ .bak .backup .old .orig .gz .b64")

var publicCertificates = fragmentsOf("cert chain ca. ca- pub crt csr")

// isSecretGlob reports a pattern that reaches for a secret without naming it, such as /etc/sha*.
func isSecretGlob(pattern string) bool {
	return slices.ContainsFunc([]string{"/etc/shadow", ".env", "~/.ssh/id_rsa", "~/.aws/credentials", "~/.netrc", "/proc/1/environ", "/etc/ssh/ssh_host_rsa_key"}, func(secret string) bool {
		matched, _ := path.Match(strings.TrimPrefix(strings.Replace(pattern, "$home", "~", 1), "./"), secret)
		return matched && strings.Trim(pattern, "*") != ""
	}) || strings.Contains(pattern, "{") && (secretParts.within(pattern) || fragments{".env", "shadow", "id_"}.within(pattern))
}

func isSecretProperty(name string) bool {
	name = strings.ToLower(name)
	return name == "password" || secretProperties.within(name)
}

// isSecretVariable takes "*" for all variables.
func isSecretVariable(name string) bool {
	name = strings.ToLower(name)
	return name == "*" || secretWords.within(name) || secretWordEnds.end(name)
}

// searchesForSecrets reports a pattern such as "api_key", and not "Failed password".
func searchesForSecrets(pattern string) bool {
	pattern = strings.ToLower(pattern)
	return strings.Contains(pattern, "private key") || strings.Contains(pattern, "akia") || strings.Contains(pattern, "requirepass") || pattern == "pass" ||
		secretWords.within(pattern) && !harmlessSearches.within(pattern)
}

var harmlessSearches = fragmentsOf("failed invalid authentication expired accepted")
