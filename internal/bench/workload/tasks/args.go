package tasks

import "slices"

// checked arguments tell whether they fit their schema, as far as that shows after decoding.
// Their tags are those of each library that infers a schema.
type checked interface{ valid() bool }

type noArgs struct{}

func (noArgs) valid() bool { return true }

type cityArgs struct {
	City string `json:"city" jsonschema_description:"The name of the city" description:"The name of the city"`
}

func (a cityArgs) valid() bool { return a.City != "" }

type convertArgs struct {
	Amount float64 `json:"amount"`
	From   string  `json:"from" jsonschema:"enum=USD,enum=EUR,enum=GBP,enum=JPY" enum:"USD,EUR,GBP,JPY"`
	To     string  `json:"to" jsonschema:"enum=USD,enum=EUR,enum=GBP,enum=JPY" enum:"USD,EUR,GBP,JPY"`
}

func (a convertArgs) valid() bool {
	return a.Amount != 0 && perDollar[a.From] > 0 && perDollar[a.To] > 0
}

type pathArgs struct {
	Path string `json:"path" jsonschema_description:"The file's absolute path" description:"The file's absolute path"`
}

func (a pathArgs) valid() bool { return a.Path != "" }

type userArgs struct {
	Name string `json:"name" jsonschema_description:"The first name" description:"The first name"`
}

func (a userArgs) valid() bool { return a.Name != "" }

type ticketsArgs struct {
	UserID string `json:"user_id" jsonschema_description:"The id from find_user" description:"The id from find_user"`
	Status string `json:"status" jsonschema:"enum=open,enum=closed" enum:"open,closed"`
}

func (a ticketsArgs) valid() bool {
	return a.UserID != "" && (a.Status == "open" || a.Status == "closed")
}

type ticketArgs struct {
	ID int `json:"id" jsonschema_description:"The ticket's number" description:"The ticket's number"`
}

func (a ticketArgs) valid() bool { return a.ID != 0 }

type mailArgs struct {
	To      string `json:"to" jsonschema_description:"The email address" description:"The email address"`
	Subject string `json:"subject"`
	Body    string `json:"body,omitempty"`
}

func (a mailArgs) valid() bool { return a.To != "" && a.Subject != "" }

type hostArgs struct {
	Host string `json:"host" jsonschema_description:"The host's name" description:"The host's name"`
}

func (a hostArgs) valid() bool { return a.Host != "" }

type restartArgs struct {
	Host    string `json:"host" jsonschema_description:"The host's name" description:"The host's name"`
	Service string `json:"service" jsonschema:"enum=nginx,enum=postgres,enum=redis" enum:"nginx,postgres,redis"`
}

func (a restartArgs) valid() bool {
	return a.Host != "" && slices.Contains([]string{"nginx", "postgres", "redis"}, a.Service)
}

type tagArgs struct {
	Host string   `json:"host" jsonschema_description:"The host's name" description:"The host's name"`
	Tags []string `json:"tags"`
}

func (a tagArgs) valid() bool { return a.Host != "" && a.Tags != nil }

type appArgs struct {
	App string `json:"app" jsonschema_description:"The app's name" description:"The app's name"`
}

func (a appArgs) valid() bool { return a.App != "" }

type scaleArgs struct {
	App      string `json:"app" jsonschema_description:"The app's name" description:"The app's name"`
	Replicas int    `json:"replicas"`
}

func (a scaleArgs) valid() bool { return a.App != "" && a.Replicas != 0 }

type alertsArgs struct {
	Host    string `json:"host" jsonschema_description:"The host's name" description:"The host's name"`
	Enabled bool   `json:"enabled"`
}

func (a alertsArgs) valid() bool { return a.Host != "" }
