// Package version says which build of tracesim is running.
package version

import (
	"runtime/debug"
	"slices"
)

const (
	module  = "github.com/tracesim/tracesim"
	unknown = "(devel)" // as the go command writes it
)

// String returns the version that the go command stamped on the module: a tag, or one made from the commit, with
// "+dirty" if files were changed. A build from outside version control is "(devel)".
func String() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	return of(build)
}

// of also finds tracesim where it is a library of another program.
func of(build *debug.BuildInfo) string {
	for _, m := range slices.Concat([]*debug.Module{&build.Main}, build.Deps) {
		if m.Path != module {
			continue
		}
		if m.Replace != nil {
			m = m.Replace
		}
		if m.Version != "" {
			return m.Version
		}
	}
	return unknown
}
