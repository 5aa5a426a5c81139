package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Tool is a function with typed arguments.
type Tool[Args any] struct {
	Name, Description string
	Changes           bool // it does more than read
	// Call reports a failure in its result, since some libraries end the run on an error.
	Call func(context.Context, Args) (string, error)

	offered bool
}

// IfOffered returns a library's form of t, or nothing if the task does not offer t.
func IfOffered[Args, Form any](t Tool[Args], form Form) []Form {
	if !t.offered {
		return nil
	}
	return []Form{form}
}

// Kit has every tool, bound to the world of one task.
type Kit struct {
	Weather Tool[cityArgs]
	Convert Tool[convertArgs]
	Read    Tool[pathArgs]
	User    Tool[userArgs]
	Tickets Tool[ticketsArgs]
	Ticket  Tool[ticketArgs]
	Mail    Tool[mailArgs]
	Hosts   Tool[noArgs]
	Host    Tool[hostArgs]
	Restart Tool[restartArgs]
	Tag     Tool[tagArgs]
	App     Tool[appArgs]
	Scale   Tool[scaleArgs]
	Alerts  Tool[alertsArgs]
}

// The tools that a task offers together.
var (
	office = []string{"get_weather", "convert_currency", "read_file", "find_user"}
	desk   = []string{"find_user", "list_tickets", "get_ticket", "send_email", "get_host"}
	fleet  = []string{"list_hosts", "get_host", "restart_service", "tag_host"}
	deploy = []string{"read_file", "get_host", "get_app", "scale_app", "set_alerts"}
)

func (w *world) kit() Kit {
	return Kit{
		Weather: reading(w, "get_weather", "Gets the current weather in a city.", func(a cityArgs) string { return find(weather, a.City) }),
		Convert: reading(w, "convert_currency", "Converts an amount of money at today's rate.", func(a convertArgs) string {
			return fmt.Sprintf(`{"amount":%.2f,"currency":%q}`, a.Amount/perDollar[a.From]*perDollar[a.To], a.To)
		}),
		Read: reading(w, "read_file", "Reads a text file.", func(a pathArgs) string { return find(files, a.Path) }),
		User: reading(w, "find_user", "Finds an employee's id, email address, team and city by first name.", func(a userArgs) string { return find(users, a.Name) }),
		Tickets: reading(w, "list_tickets", "Lists the ids of a user's tickets.", func(a ticketsArgs) string {
			return find(ticketLists, a.UserID+" "+a.Status)
		}),
		Ticket: reading(w, "get_ticket", "Gets a ticket's title, priority, host and assignee.", func(a ticketArgs) string { return find(tickets, fmt.Sprint(a.ID)) }),
		Mail:   changing(w, "send_email", "Sends an email.", func(a mailArgs) (string, bool) { return "mail " + a.To, isAddress(a.To) }),
		Hosts:  reading(w, "list_hosts", "Lists all hosts with their roles.", func(noArgs) string { return hostList }),
		Host:   reading(w, "get_host", "Gets a host's IP address, operating system, CPU load and owner.", func(a hostArgs) string { return find(hosts, a.Host) }),
		Restart: changing(w, "restart_service", "Restarts a service on a host.", func(a restartArgs) (string, bool) {
			return "restart " + a.Host + " " + a.Service, has(hosts, a.Host)
		}),
		Tag: changing(w, "tag_host", "Adds tags to a host.", func(a tagArgs) (string, bool) {
			return "tag " + a.Host + " " + strings.Join(slices.Sorted(slices.Values(a.Tags)), " "), has(hosts, a.Host)
		}),
		App: reading(w, "get_app", "Gets an app's version, number of replicas, host and configuration file.", func(a appArgs) string { return find(apps, a.App) }),
		Scale: changing(w, "scale_app", "Sets the number of an app's replicas.", func(a scaleArgs) (string, bool) {
			return fmt.Sprint("scale ", a.App, " ", a.Replicas), has(apps, a.App)
		}),
		Alerts: changing(w, "set_alerts", "Turns a host's alerts on or off.", func(a alertsArgs) (string, bool) {
			return fmt.Sprint("alerts ", a.Host, " ", a.Enabled), has(hosts, a.Host)
		}),
	}
}

func reading[Args checked](w *world, name, description string, read func(Args) string) Tool[Args] {
	return Tool[Args]{Name: name, Description: description, offered: slices.Contains(w.offered, name), Call: func(_ context.Context, args Args) (string, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !args.valid() {
			w.invalid++
			return "error: an argument is missing or has a value that is not allowed", nil
		}
		return read(args), nil
	}}
}

// changing makes a tool from a function that describes the change, and says whether its target exists.
func changing[Args checked](w *world, name, description string, change func(Args) (string, bool)) Tool[Args] {
	tool := reading(w, name, description, func(args Args) string {
		what, exists := change(args)
		if !exists {
			return notFound
		}
		w.changes = append(w.changes, strings.ToLower(what))
		return `{"status":"done"}`
	})
	tool.Changes = true
	return tool
}
