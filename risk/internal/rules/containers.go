package rules

import "strings"

const (
	engines  = "docker|podman|nerdctl"
	composes = "docker-compose|podman-compose"
)

var containerRules = append([]rule{
	{names: "docker podman nerdctl crictl", valued: "--context -c -H --host --config", switches: "-v -D", with: options{"--config": builds}},
	{under: engines + "|crictl", names: "ps images logs inspect stats top port diff history version info events search pods", lenient: true, then: inspects},
	{under: engines + " container|image|volume|network|system|node|service|stack|context|plugin|secret|config|manifest|buildx|builder|pod", names: "ls list ps inspect logs stats top port diff history df info events show services du",
		with: options{"--bootstrap": changes, "--showsecret": reveals}, then: inspects},
	{under: engines + " container|image|volume|network|system|buildx|builder|pod", names: "prune", is: deletesMany},
	{under: engines + " container|image|network|node|service|context|plugin|secret|config|pod", names: "rm remove", is: deletes},
	{under: engines + " volume", names: "rm remove", is: deletes},
	{under: engines + " stack", names: "rm remove down", is: deletesMany},
	{under: engines + " system", names: "reset", is: destroys},
	{under: engines + " swarm", names: "join-token unlock-key", is: reveals},
	{under: engines + " swarm", names: "leave", is: stops},
	{under: engines + "|crictl", names: "rm rmi", is: deletes, with: options{"-a --all --prune": deletesMany}},
	{under: engines, names: "stop kill pause", is: stops, with: options{"-a --all": stopsMany}},
	{under: engines, names: "restart", is: restarts},
	{under: engines, names: "build pull push tag create start cp commit save load login logout rename update unpause", is: changes},
	{under: engines, names: "run", is: builds, with: options{"--privileged": permits}, wraps: 2, valued: runValued, switches: runSwitches},
	{under: engines, names: "exec", wraps: 2, valued: execValued, switches: execSwitches, with: options{"-e --env": changes}},
	{under: engines + " container", names: "exec", wraps: 2, valued: execValued, switches: execSwitches, with: options{"-e --env": changes}},
}, append(composeRules(engines, "compose"), composeRules("", composes)...)...)

func inspects(c *call) {
	if c.mentions(fragments{".env"}) {
		c.does(reveals)
	}
}

const (
	runValued    = execValued + " -v -p -m -h -l --volume --publish --name --network --restart --mount --env-file --entrypoint --platform --memory --cpus --label"
	runSwitches  = execSwitches + " --rm --detach"
	execValued   = "-u -w -e --user --workdir --env"
	execSwitches = "-i -t -T -d --interactive --tty"
)

func composeRules(under, names string) []rule {
	compose := strings.TrimSpace(under + " " + names)
	return []rule{
		{under: under, names: strings.ReplaceAll(names, "|", " "), valued: "-f -p --file --project-name --profile --env-file --project-directory"},
		{under: compose, names: "ps ls logs top images version port events stats"},
		{under: compose, names: "config", is: reveals, reads: "-q --quiet --services --volumes --images --profiles", with: options{"-o --output": writes}},
		{under: compose, names: "up build pull start create", is: builds},
		{under: compose, names: "run", is: builds, wraps: 2, valued: runValued, switches: runSwitches},
		{under: compose, names: "down", is: stops, with: options{"-v --volumes --rmi": deletesMany}},
		{under: compose, names: "exec", wraps: 2, valued: execValued, switches: execSwitches, with: options{"-e --env": changes}},
	}
}
