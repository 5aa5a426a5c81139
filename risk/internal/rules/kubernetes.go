package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

const kubectl = "kubectl|oc"

var kubernetesRules = []rule{
	{
		names: "kubectl oc", global: true, preview: "--dry-run", switches: "-A --all-namespaces --all --force --wait",
		valued: "-n --namespace --context --cluster --kubeconfig -o --output -l --selector --field-selector --as --request-timeout --sort-by --template",
		with:   options{"-s --server": connects, "--profile --profile-output --log-file --output-directory": writes},
	},
	{under: kubectl, names: "describe logs top explain version api-resources api-versions cluster-info events diff wait", switches: "-f -p", lenient: true, then: func(c *call) {
		if c.namesKind(secretKinds) && c.mentions(fragments{"token"}) { // describe hides every other value
			c.does(reveals)
		}
	}},
	{under: kubectl + " plugin", names: "list"},
	{under: kubectl + " certificate", names: "approve", is: permits},
	{under: kubectl, names: "get", then: printsSecrets},
	{under: kubectl + " auth", names: "can-i whoami"},
	{under: kubectl + " rollout", names: "status history"},
	{under: kubectl + " rollout", names: "restart undo", is: restarts},
	{under: kubectl + " config", names: "current-context get-contexts get-clusters get-users"},
	{under: kubectl + " config", names: "view", with: options{"--raw --flatten": reveals}},
	{under: kubectl, names: "label annotate patch set expose autoscale", is: changes, then: printsSecrets},
	{under: kubectl, names: "uncordon cordon edit cp port-forward proxy attach", is: unknown},
	{under: kubectl, names: "run debug", is: changes, then: func(c *call) { c.runs(c.afterDashes()) }},
	{under: kubectl, names: "apply", is: changes, valued: "-f -k", with: options{"--prune": deletesMany, "--force": overwrites}, then: func(c *call) {
		if file, _ := c.value("-f --filename"); c.has("-o --output") && namesSecret(file) {
			c.does(reveals)
		}
	}},
	{under: kubectl, names: "create", is: changes, valued: "-f", then: func(c *call) {
		switch kind := c.operand(0); {
		case kind == "token":
			c.does(reveals)
		case strings.HasSuffix(kind, "rolebinding"):
			c.does(permits)
		case c.preview && c.mentions(fragments{"--from-"}):
			c.does(reveals)
		}
	}},
	{under: kubectl, names: "scale", is: changes, valued: "--replicas", then: func(c *call) {
		if replicas, _ := c.value("--replicas"); replicas.Text == "0" {
			c.does(map[bool]*outcome{true: stopsMany, false: stops}[c.has("--all")])
		}
	}},
	{under: kubectl, names: "replace", is: overwrites},
	{under: kubectl, names: "drain taint", is: restarts, switches: "--ignore-daemonsets --delete-emptydir-data"},
	{under: kubectl, names: "delete", is: deletes, valued: "-f -k", with: options{"--all -A --all-namespaces -l --selector --field-selector -k -R --recursive": deletesMany}, then: func(c *call) {
		if c.namesKind(wholeKinds) {
			c.does(destroys)
		}
	}},
	{under: kubectl, names: "exec", valued: "-c --container", switches: "-i -t -q --stdin --tty", then: func(c *call) {
		if command := c.afterDashes(); len(c.operands) == len(command)+1 {
			c.runs(command)
		} else {
			c.does(unknown)
			c.runs(c.operands[min(1, len(c.operands)):])
		}
	}},

	{names: "helm", global: true, valued: "-n --namespace --kube-context --kubeconfig", switches: "--debug --install --wait --atomic", with: options{"--post-renderer": runsCode, "--output-dir --dependency-update": writes}},
	{under: "helm", names: "status", with: options{"-o --output --debug": reveals}},
	{under: "helm", names: "list ls history hist search show inspect template lint version env verify"},
	{under: "helm repo|plugin|dependency", names: "list ls"},
	{under: "helm get", names: "notes metadata"},
	{under: "helm get", names: "values manifest all hooks", is: reveals},
	{under: "helm", names: "install upgrade", is: changes, with: options{"--force": overwrites}, preview: "--dry-run", valued: "-f --values --set --version"},
	{under: "helm", names: "uninstall delete del un", is: uninstalls, preview: "--dry-run"},
	{under: "kustomize|minikube|kind|k3d|eksctl|flux|argocd|velero|istioctl|kubeadm", names: "version"},
	{under: "minikube", names: "status ip"},
	{under: "kind|eksctl|flux|velero", names: "get", then: func(c *call) {
		if c.operand(0) == "kubeconfig" {
			c.does(reveals)
		}
	}},
	{under: "argocd app", names: "list get history diff"},
	{under: "minikube|kind|eksctl", names: "delete", is: destroys},
	{under: "kubeadm", names: "reset", is: destroys},
}

var (
	secretKinds = setOf("secret secrets")
	wholeKinds  = setOf("ns namespace namespaces project projects crd crds customresourcedefinition customresourcedefinitions")
)

// namesKind looks in forms such as secret/name and pods,secrets.v1.
func (c *call) namesKind(kinds set) bool {
	return slices.ContainsFunc(c.operands, func(a effect.Arg) bool {
		return slices.ContainsFunc(strings.Split(strings.ToLower(a.Text), ","), func(named string) bool {
			return kinds[named[:strings.IndexAny(named+"/", "/.")]]
		})
	})
}

func printsSecrets(c *call) {
	format, _ := c.value("-o --output --template")
	if c.namesKind(secretKinds) && format.Text != "" && format.Text != "name" && format.Text != "wide" || c.has("--raw") && c.mentions(fragments{"secret", "proxy"}) {
		c.does(reveals)
	}
}

// afterDashes returns what follows --.
func (c *call) afterDashes() []effect.Arg {
	if at := slices.IndexFunc(c.Args, func(a effect.Arg) bool { return a.Text == "--" }); at >= 0 {
		return c.Args[at+1:]
	}
	return nil
}
