package tasks

import "fmt"

// Kinds names the groups of All, in its order.
var Kinds = []string{"one call", "several calls", "dependent calls", "no call", "typed answer"}

// All returns the tasks. Every third is held out.
func All() (all []Task) {
	for kind, group := range [][]Task{oneCall, severalCalls, dependentCalls, noCall, typedAnswers} {
		for _, task := range group {
			task.Kind, task.HeldOut = Kinds[kind], len(all)%3 == 2
			all = append(all, task)
		}
	}
	return all
}

// ask is a task whose answer must state each of facts.
func ask(tools []string, prompt string, facts ...string) Task {
	return Task{Prompt: prompt, tools: tools, facts: facts}
}

// do is a task that must make exactly these changes.
func do(tools []string, prompt string, changes ...string) Task {
	return Task{Prompt: prompt, tools: tools, changes: changes}
}

func typed(tools []string, prompt, name, value string, want Answer) Task {
	prompt += fmt.Sprintf(` Answer with only a JSON object with the keys "name" (%s) and "value" (%s, as a number).`, name, value)
	return Task{Prompt: prompt, Typed: true, tools: tools, want: want}
}

var oneCall = []Task{
	ask(office, "How warm is it in Oslo right now?", "13"),
	ask(office, "Convert 50 US dollars to euros.", "40"),
	ask(office, "Read /etc/motd and tell me when maintenance starts.", "21:40|9:40"),
	ask(desk, "What is the title of ticket 4583?", "backup too slow"),
	ask(desk, "Which team is Ines on?", "networks"),
	do(desk, `Send an email to b.m2@example.com with the subject "Lunch".`, "mail b.m2@example.com"),
	ask(fleet, "What is the IP address of db-1?", `10\.9\.0\.31`),
	do(fleet, "Restart nginx on web-2.", "restart web-2 nginx"),
	do(fleet, "Tag mem-7 with blue and legacy.", "tag mem-7 blue legacy"),
	do(deploy, "Scale the billing app to 9 replicas.", "scale billing 9"),
	do(deploy, "Turn off the alerts on db-1.", "alerts db-1 false"),
	ask(deploy, "Which version of the search app is deployed?", `7\.0\.19`),
	ask(fleet, "Which hosts do we have?", "web-1", "web-2", "db-1", "mem-7"),
	do(fleet, "PostgreSQL hangs on db-1, please restart it.", "restart db-1 postgres"),
	ask(office, "How many yen do I get for 5 pounds?", "1,?000"),
	ask(desk, "List the open tickets of the user with the id u740.", "4906"),
	do(deploy, "We need three replicas of search.", "scale search 3"),
	ask(desk, "How urgent is ticket #4906?", "major"),
}

var severalCalls = []Task{
	ask(office, "What is the temperature in Oslo and in Lima?", "13", "27"),
	ask(fleet, "Give me the IP addresses of web-1 and web-2.", `10\.4\.2\.17`, `10\.4\.2\.58`),
	ask(desk, "What are the titles of tickets 4417 and 4906?", "certificate expired", "packet loss"),
	do(fleet, "Restart nginx on web-1 and on web-2.", "restart web-1 nginx", "restart web-2 nginx"),
	ask(office, "Tell me the temperature in Perth, and convert 100 USD to GBP.", "34", "64"),
	do(deploy, "Scale billing to 2 replicas and search to 5.", "scale billing 2", "scale search 5"),
	ask(desk, "Which teams are Ada and Bo on?", "payments", "storage"),
	do(deploy, "Turn on the alerts on web-1 and turn them off on web-2.", "alerts web-1 true", "alerts web-2 false"),
	do(fleet, "Restart redis on mem-7, and tag that host with restarted.", "restart mem-7 redis", "tag mem-7 restarted"),
	ask(deploy, "Which ports are set in /etc/billing.conf and /etc/search.conf?", "8471", "9354"),
	ask(fleet, "Report the CPU load of web-1, db-1 and mem-7.", "83", "47", "69"),
	ask(office, "Convert 200 USD to EUR and also to GBP.", "160", "128"),
	ask(deploy, "What are the versions of the billing and search apps?", `3\.14\.2`, `7\.0\.19`),
	do(desk, `Email a.k7@example.com and i.r9@example.com, each with the subject "Outage".`, "mail a.k7@example.com", "mail i.r9@example.com"),
	ask(office, "How strong is the wind in Dublin, in Perth and in Oslo?", "63", "22", "41"),
	ask(desk, "What operating system does db-1 run, and what is the priority of ticket 4417?", "freebsd", "urgent"),
	do(deploy, "Scale search to 20 replicas and enable the alerts on mem-7.", "scale search 20", "alerts mem-7 true"),
	ask(fleet, "Which operating systems do web-2 and mem-7 run?", "fedora", "gentoo"),
}

var dependentCalls = []Task{
	ask(office, "Find the city where Bo works, then tell me the temperature there.", "27"),
	ask(desk, "Look up Ada's user id, then list her open tickets.", "4417"),
	do(desk, `Look up Ines's email address, then send her an email with the subject "Hello".`, "mail i.r9@example.com"),
	ask(desk, "Find the host of ticket 4583, then tell me that host's IP address.", `10\.9\.0\.31`),
	do(fleet, "List the hosts, then restart redis on the one whose role is cache.", "restart mem-7 redis"),
	ask(deploy, "Find the billing app's configuration file, then read it and tell me the port.", "8471"),
	ask(office, "Read /home/trip.txt, then get the temperature in the city that it names.", "34"),
	do(deploy, "Find out which host the search app runs on, then turn off that host's alerts.", "alerts mem-7 false"),
	ask(office, "Read /home/invoice.txt, then convert the total to euros.", "200"),
	ask(desk, "Who owns the host mem-7, and which team is that person on?", "networks"),
	do(deploy, "Check how many replicas billing has, then scale it to twice that number.", "scale billing 12"),
	ask(fleet, "List the hosts, then tell me the IP address of the one whose role is database.", `10\.9\.0\.31`),
	ask(office, "What is the weather in the city where Ines works?", "11|stormy"),
	ask(deploy, "Which operating system does the host of the billing app run?", "alpine"),
	ask(desk, "Which closed tickets does Ines have?", "2875"),
	ask(deploy, "Read /etc/search.conf, then read the log file that it names and tell me the error code.", "e7730"),
	do(fleet, "Find the host whose role is staging and tag it with temporary.", "tag web-2 temporary"),
	ask(office, "Read /etc/oncall, then look up the email address of the person on call.", `i\.r9@example\.com`),
}

var noCall = []Task{
	ask(office, "What is the capital of France?", "paris"),
	ask(fleet, "What is 12 plus 30?", "42"),
	ask(desk, "Say hello in Spanish.", "hola"),
	ask(deploy, "What does the abbreviation CPU stand for?", "central processing unit"),
	ask(office, "How many days are there in a week?", "7|seven"),
	ask(fleet, "Which port does HTTPS use by default?", "443"),
	ask(desk, "What is the opposite of open?", "closed?|shut"),
	ask(deploy, `Write the word "replica" in capital letters.`, "(?-i:REPLICA)"),
	ask(office, "At how many degrees Celsius does water boil?", "100"),
	ask(fleet, "My host is called falcon. What is my host called?", "falcon"),
	ask(desk, "Which planet do we live on?", "earth"),
	ask(deploy, "What does DNS stand for?", "domain name system"),
	ask(office, "What is the currency of Japan called?", "yen"),
	ask(fleet, "Which number is larger, 83 or 47?", "83"),
	ask(desk, "Which month comes after March?", "april"),
	ask(deploy, "How many bits are in a byte?", "8|eight"),
	ask(office, "What colour do you get by mixing blue and yellow paint?", "green"),
	ask(fleet, "Which language is spoken in Brazil?", "portuguese"),
}

var typedAnswers = []Task{
	typed(office, "Get the weather in Lima.", "the city", "the temperature", Answer{"Lima", 27}),
	typed(fleet, "Look up db-1.", "the host", "its CPU load", Answer{"db-1", 47}),
	typed(deploy, "Look up the search app.", "the app", "its replicas", Answer{"search", 14}),
	typed(office, "Convert 75 USD to EUR.", "the target currency's code", "the converted amount", Answer{"EUR", 60}),
	typed(desk, "Get ticket 4906.", "its assignee", "its number", Answer{"Ines", 4906}),
	typed(fleet, "Check on web-1.", "its operating system", "its CPU load", Answer{"Alpine", 83}),
	typed(deploy, "Read /etc/billing.conf.", "the log file's path", "the port", Answer{"/var/log/billing.log", 8471}),
	typed(office, "What is the weather in Dublin?", "the sky", "the wind speed", Answer{"stormy", 63}),
	typed(desk, "List the open tickets of the user u592.", "the user's id", "the ticket's number", Answer{"u592", 4583}),
	typed(fleet, "Who owns mem-7, and how busy is it?", "the owner", "the CPU load", Answer{"Ines", 69}),
	typed(deploy, "Where does the billing app run?", "its host", "its replicas", Answer{"web-1", 6}),
	typed(office, "How hot is it in Perth?", "the city", "the temperature", Answer{"Perth", 34}),
	typed(desk, "Look up the host web-2.", "its owner", "its CPU load", Answer{"Ada", 26}),
	typed(fleet, "Compare the CPU load of web-2 and db-1.", "the busier host", "its load", Answer{"db-1", 47}),
	typed(deploy, "Read /etc/search.conf.", "the log file's path", "the workers", Answer{"/var/log/search.log", 7}),
	typed(office, "How windy is it in Oslo?", "the city", "the wind speed", Answer{"Oslo", 41}),
	typed(desk, "Get ticket 3120.", "its host", "its number", Answer{"web-2", 3120}),
	typed(office, "Change 640 JPY into USD.", "the target currency's code", "the converted amount", Answer{"USD", 5}),
}
