package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	sweepRuns = 16
	sweepFile = `inputs = ["collatz.toml"]
[vary]
l2.kib = 1024
sm.count = [1, 2]
grid = [1, 2]
block = [1, 2, 3, 4]
`
)

// sweeper runs one sweep as a user does.
type sweeper struct {
	*testing.T
	dir string
}

type sweepSummary struct {
	Job       string
	Counts    map[string]int
	Simulated int
	Runs      []struct{ Reason string }
}

func newSweeper(t *testing.T, folder string) sweeper {
	t.Parallel()
	s := sweeper{t, filepath.Join(t.TempDir(), folder)}
	s.must(exec.Command("tracesim", "examples", s.dir).Run())
	s.must(os.WriteFile(filepath.Join(s.dir, "sweep.toml"), []byte(sweepFile), 0o666))
	return s
}

func (s sweeper) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

// command has the shell run a line, in the project's folder.
func (s sweeper) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), "sh", "-c", line)
	cmd.Dir = s.dir
	return cmd
}

// sweep runs `tracesim sweep --json` with more arguments, and expects an exit status.
func (s sweeper) sweep(status int, arguments string) (summary sweepSummary) {
	s.Helper()
	var stderr strings.Builder
	cmd := s.command("exec tracesim sweep " + strings.Replace(arguments, " ", " --json ", 1))
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &summary); err != nil || cmd.ProcessState.ExitCode() != status {
		s.Fatalf("sweep %s: %v, want %d\n%s%s", arguments, cmd.ProcessState, status, out, &stderr)
	}
	return summary
}

// tables returns every file that **/*.parquet matches, hidden or not, by its path from its run's ID on.
func (s sweeper) tables(out string) map[string]string {
	tables, root := map[string]string{}, os.DirFS(filepath.Join(s.dir, out))
	s.must(fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".parquet") {
			var data []byte
			data, err = fs.ReadFile(root, path)
			tables[strings.TrimLeft(strings.TrimPrefix(path, "runs"), "/.")] = string(data)
		}
		return err
	}))
	return tables
}

func (s sweeper) unbroken() map[string]string {
	if summary := s.sweep(0, "sweep.toml --out unbroken"); summary.Simulated != sweepRuns {
		s.Fatalf("got %+v", summary)
	}
	return s.tables("unbroken")
}

func TestAKilledSweepResumesToEqualAnUnbrokenOne(t *testing.T) {
	s := newSweeper(t, "project")
	want := s.unbroken()
	for _, done := range []int{2, 5} {
		cmd := s.command("exec tracesim sweep sweep.toml --out out --workers 2")
		s.must(cmd.Start())
		for runs, start := []string{}, time.Now(); len(runs) < done && time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
			runs, _ = filepath.Glob(filepath.Join(s.dir, "out/runs/[^.]*"))
		}
		_, _ = cmd.Process.Kill(), cmd.Wait()
		for path, table := range s.tables("out") {
			if table != want[path] {
				t.Errorf("%s is not whole", path)
			}
		}
	}
	if summary := s.sweep(0, "sweep.toml --out out"); summary.Simulated > sweepRuns-5 || !maps.Equal(s.tables("out"), want) {
		t.Errorf("the tables differ, or too many runs were simulated: %+v", summary)
	}
}

func TestASweepThatCannotWriteStopsAndResumes(t *testing.T) {
	s := newSweeper(t, "project")
	want := s.unbroken()
	// The index and a cached run fit in 16 blocks of 512 bytes, and a table of launches does not.
	out, err := s.command("ulimit -f 16 && exec tracesim sweep sweep.toml --out out").CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || !strings.Contains(string(out), "the same command does the rest") {
		t.Fatalf("%v: %s", err, out)
	}
	if summary := s.sweep(0, "status out"); summary.Counts["to-do"] != sweepRuns || len(s.tables("out")) > 0 {
		t.Errorf("got %+v", summary)
	}
	if s.sweep(0, "sweep.toml --out out"); !maps.Equal(s.tables("out"), want) {
		t.Error("the tables differ")
	}
}

func needSlurm(t *testing.T) {
	if os.Getenv("TRACESIM_TEST_SLURM") == "" {
		t.Skip("needs the cluster that .ci/slurm starts")
	}
}

func TestASweepThroughSlurmEqualsALocalOne(t *testing.T) {
	needSlurm(t)
	s := newSweeper(t, "it's $(touch pwned) \"%j\"\n#SBATCH --hold")
	summary := s.sweep(0, "sweep.toml --out out --slurm --wait -- --comment 'two words'")
	if summary.Counts["done"] != sweepRuns || !maps.Equal(s.tables("out"), s.unbroken()) {
		t.Errorf("the tables differ: %+v", summary)
	}
	if comments, err := s.command("squeue --noheader --states=all --format=%k --jobs=" + summary.Job).Output(); !strings.HasPrefix(string(comments), "two words\n") {
		t.Errorf("the job's comment is %q: %v", comments, err)
	}
	if again := s.sweep(0, "sweep.toml --out out --slurm"); again.Job != "" {
		t.Errorf("job %s was submitted with nothing to do", again.Job)
	}
}

func TestSlurmIsGivenAgainOnlyWhatFailed(t *testing.T) {
	needSlurm(t)
	s := newSweeper(t, "project")
	held := s.sweep(0, "sweep.toml --out out --slurm --max-tasks 2 -- --hold")
	if again := s.sweep(0, "sweep.toml --out out --slurm"); again.Job != "" || again.Counts["queued"] != sweepRuns {
		t.Fatalf("got %+v", again)
	}
	s.must(s.command("scancel " + held.Job + "_0 && scontrol release " + held.Job + "_1").Run())
	ended := s.sweep(2, "wait out")
	if ended.Counts["done"] != sweepRuns/2 || ended.Counts["failed"] != sweepRuns/2 {
		t.Fatalf("got %+v", ended)
	}
	for _, run := range ended.Runs {
		if run.Reason != "" && !strings.Contains(run.Reason, "task "+held.Job+"_0 ended") {
			t.Errorf("the reason is %q", run.Reason)
		}
	}
	if faulted := s.sweep(1, "sweep.toml --out out --slurm --wait --max-instructions 2"); faulted.Counts["failed"] != sweepRuns/2 {
		t.Fatalf("got %+v", faulted)
	}
	if s.command("tracesim sweep sweep.toml --out out --slurm -- --partition=none").Run() == nil {
		t.Error("Slurm's refusal is not passed on")
	}
	s.sweep(1, "wait out") // the kernel's faults are still on record
	if s.sweep(0, "sweep.toml --out out --slurm --wait"); !maps.Equal(s.tables("out"), s.unbroken()) {
		t.Error("the tables differ")
	}
}
