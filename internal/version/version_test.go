package version

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsTracesimsOwn(t *testing.T) {
	other := debug.Module{Path: "example.com/kernels", Version: "v9.0.0"}
	for want, build := range map[string]debug.BuildInfo{
		"v1.2.0":  {Main: debug.Module{Path: module, Version: "v1.2.0"}},
		"v1.3.0":  {Main: other, Deps: []*debug.Module{{Path: module, Version: "v1.3.0"}}},
		"(devel)": {Main: other, Deps: []*debug.Module{{Path: module, Version: "v1.3.0", Replace: &debug.Module{Path: "../tracesim"}}}},
	} {
		if got := of(&build); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
