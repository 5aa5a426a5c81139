package foundrylocal

import (
	"context"
	"strings"
)

// generation holds all that differs between Foundry Local's servers, but for how
// the first one lists and downloads models, which is in legacy.go.
type generation struct {
	name string
	routes

	legacy            bool // it serves its own catalogue and downloads
	listsDownloaded   bool // /v1/models lists what is downloaded, not the whole catalogue
	flatDescriptions  bool // a line break in a description breaks its grammar
	hidesStreamErrors bool // a failed stream just breaks off
	dropsToolHistory  bool // calls and results never reach the prompt
	enforcesSchemas   bool // it constrains output to a schema given as json_schema itself
	ownCallForm       bool // it tells every model to write calls in a form of its own, on top of the template's
}

type routes struct {
	status, loaded, load, unload string // the last two take a model's name
	unloadQuery                  string
}

const localCatalog = "/catalogs/local"

var coreRoutes = routes{status: "/status", loaded: "/models/loaded", load: "/models/load/", unload: "/models/unload/"}

var (
	// CLI 0.8 and before.
	dotnetService = generation{
		name: "service", legacy: true, flatDescriptions: true, hidesStreamErrors: true,
		routes: routes{
			status: "/openai/status", loaded: "/openai/loadedmodels",
			load: "/openai/load/", unload: "/openai/unload/", unloadQuery: "?force=true",
		},
	}
	// CLI 0.10.
	core1 = generation{name: "core 1", routes: coreRoutes, listsDownloaded: true, hidesStreamErrors: true}
	// The first C++ core.
	core20 = generation{name: "core 2.0", routes: coreRoutes, dropsToolHistory: true}
	// Its successors, as in CLI 0.14.
	core2 = generation{name: "core 2", routes: coreRoutes, enforcesSchemas: true, ownCallForm: true}
)

// statusReply is what any generation answers on its status route.
type statusReply struct {
	Endpoints      []string
	ModelDirPath   *string
	ModelCachePath *string
	Artifacts      bool `json:"artifact_qualified_model_management"`
}

func (r *statusReply) isFoundry() bool {
	return r.Endpoints != nil || r.ModelDirPath != nil || r.ModelCachePath != nil
}

// identify tells which generation gave reply at /status.
func (e *endpoint) identify(ctx context.Context, reply *statusReply) *generation {
	var loaded []string
	switch {
	case reply.ModelCachePath == nil:
		return &core1
	case reply.Artifacts, strings.HasSuffix(e.base, localCatalog),
		e.unconfirmed().get(ctx, e.root+localCatalog+core2.loaded, &loaded) == nil: // no route gives the version, but 2.0 lacks this one
		return &core2
	default:
		return &core20
	}
}
