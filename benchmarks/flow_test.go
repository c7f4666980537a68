package benchmarks

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/simtest"
	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/internal/textfile"
)

var flowDir = flag.String("flow", "flow", "a folder that flowgen/measure.py has written")

// flowRun is what an H100 logged for one generated kernel.
type flowRun struct {
	Kernel string
	Salt   int
	Words  []uint32 // 32 results, then (tag, mask) pairs
}

func (r flowRun) simulate(t *testing.T, listing string) ([]uint32, error) {
	t.Helper()
	file, err := launch.FromFlags(listing, launch.Spec{
		Kernel: r.Kernel, Grid: []int{1}, Block: []int{32}, Args: []string{"out=u32[2080]", "out[32]", fmt.Sprint("u32:", r.Salt)},
	})
	must(t, err)
	result, err := simulate.Run(t.Context(), file, simulate.Options{Functional: true})
	if err != nil {
		return nil, err
	}
	return simtest.Words(result.Buffers[0].Bytes), nil
}

func TestGeneratedKernelsLogWhatTheHardwareLogged(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(*flowDir, "*.json.gz"))
	must(t, err)
	total, exact := 0, 0
	for _, path := range paths {
		text, err := textfile.Read(path, 1<<30)
		must(t, err)
		var runs []flowRun
		must(t, json.Unmarshal([]byte(text), &runs))
		for _, r := range runs {
			total++
			got, err := r.simulate(t, strings.TrimSuffix(path, "json.gz")+"sass.gz")
			want := append(r.Words, make([]uint32, 2080-len(r.Words))...)
			switch {
			case err != nil || !slices.Equal(got[:32], want[:32]):
				t.Errorf("%s, salt %d: the results are wrong: %v", r.Kernel, r.Salt, err)
			case slices.Equal(got, want):
				exact++
			default:
				i := 32
				for got[i] == want[i] && got[i+1] == want[i+1] {
					i += 2
				}
				t.Logf("%s, salt %d: entry %d of %d is tag %d with %08x, want %d with %08x",
					r.Kernel, r.Salt, i/2-16, len(r.Words)/2-16, got[i], got[i+1], want[i], want[i+1])
			}
		}
	}
	if t.Logf("%d of %d logs are exact", exact, total); total == 0 || exact*100 < total*95 {
		t.Error("fewer than 95% are")
	}
}
