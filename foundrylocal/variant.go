package foundrylocal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/text"
)

// Device is the hardware that a variant is built for.
type Device string

// The devices.
const (
	CPU Device = "CPU"
	GPU Device = "GPU"
	NPU Device = "NPU"
)

var devicesByRank = []Device{CPU, GPU, NPU}

func deviceNamed(name string) Device { return Device(strings.ToUpper(text.Trim(name))) }

// Variant is one build of a model. What the server does not tell is zero.
type Variant struct {
	ID         string // such as "qwen2.5-0.5b-instruct-generic-cpu:4"
	Alias      string // such as "qwen2.5-0.5b"
	Device     Device
	SizeMB     int
	Downloaded bool
	Loaded     bool
	// ContextWindow is the advertised window, which [Server.Info] fills in. The enforced one can be smaller.
	ContextWindow int

	legacy *legacyEntry
}

// A name goes into URLs and command lines, where it must not read as a path or a flag.
var validName = regexp.MustCompile(`^\w[\w.:+-]{0,199}$`)

func cleanName(name string) (string, error) {
	if name = text.Trim(name); !validName.MatchString(name) {
		return "", fmt.Errorf(`%w: %q is not a name such as "qwen3.5-4b"`, ErrUnknownModel, text.Excerpt(name, 200))
	}
	return name, nil
}

func splitID(id string) (name string, version int) {
	name, suffix, _ := strings.Cut(id, ":")
	version, _ = strconv.Atoi(suffix)
	return name, version
}

// is reports whether id is this variant's. One generation lists ids without their version.
func (v *Variant) is(id string) bool {
	name, _ := splitID(id)
	return strings.EqualFold(v.ID, id) || strings.EqualFold(v.ID, name)
}

// deviceOf reads the device from the end of an id, for listings that give nothing else.
func deviceOf(id string) Device {
	name, _ := splitID(id)
	if device := deviceNamed(name[strings.LastIndexByte(name, '-')+1:]); slices.Contains(devicesByRank, device) {
		return device
	}
	return ""
}

// pick returns the variant that name stands for.
func pick(variants []Variant, name string, device Device) (Variant, bool) {
	for _, matches := range [...]func(Variant) bool{
		func(v Variant) bool { return strings.EqualFold(v.ID, name) },
		func(v Variant) bool { bare, _ := splitID(v.ID); return strings.EqualFold(bare, name) },
		func(v Variant) bool { return strings.EqualFold(v.Alias, name) },
	} {
		found := slices.DeleteFunc(slices.Clone(variants), func(v Variant) bool { return !matches(v) })
		if len(found) > 0 {
			return slices.MaxFunc(found, func(a, b Variant) int { return slices.Compare(a.merit(device), b.merit(device)) }), true
		}
	}
	return Variant{}, false
}

// merit orders variants as Foundry Local does, after the caller's device.
func (v *Variant) merit(preferred Device) []int {
	score := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	name, version := splitID(strings.ToLower(v.ID))
	build := 2 - score(strings.Contains(name, "-cuda-")) - 2*score(strings.Contains(name, "-generic-"))
	return []int{
		score(preferred != "" && v.Device == preferred), score(v.Loaded), score(v.Downloaded),
		slices.Index(devicesByRank, v.Device), build, version,
	}
}

func unknownModel(name string, variants []Variant) error {
	if len(variants) == 0 {
		return fmt.Errorf("%w: cannot look up %q, because the catalogue is empty; the server needs the network to fetch it", ErrUnknownModel, name)
	}
	var names []string
	for _, v := range variants {
		names = append(names, cmp.Or(v.Alias, v.ID))
	}
	slices.Sort(names)
	family := strings.ToLower(text.Head(name, 3))
	if alike := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return !strings.HasPrefix(strings.ToLower(n), family) }); len(alike) > 0 {
		names = alike
	}
	return fmt.Errorf("%w: %q is not in the catalogue, which has %s", ErrUnknownModel, name, text.Line(strings.Join(slices.Compact(names), ", "), 600))
}

func notDownloaded(v *Variant) error {
	size := ""
	if v.SizeMB > 0 {
		size = fmt.Sprintf(" (%d MB)", v.SizeMB)
	}
	return fmt.Errorf(`%w: run "foundry model download %s"%s, or set Options.Download`, ErrNotDownloaded, cmp.Or(v.ID, v.Alias), size)
}
