package staged

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// started returns a folder with one file, which is yet to be committed.
func started(t *testing.T, dir, kind, name string) *Folder {
	t.Helper()
	f, err := Create(dir, kind)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	must(t, f.AddLines(name, nil))
	return f
}

func TestOnlyAFolderOfTheSameKindIsReplaced(t *testing.T) {
	dir := t.TempDir()
	must(t, started(t, dir, "result 1", "deep/a").Commit())
	must(t, Check(dir, "result 1"))
	if err := Check(dir, "trace 1"); err == nil || !strings.Contains(err.Error(), "not part of a trace;") {
		t.Errorf("got %v", err)
	}
}

func TestFileThatArrivesDuringTheWritingIsKept(t *testing.T) {
	dir := t.TempDir()
	f := started(t, dir, "result", "a")
	must(t, os.WriteFile(filepath.Join(dir, "mine"), nil, 0o666))
	if err := f.Commit(); err == nil || !strings.Contains(err.Error(), "holds mine") {
		t.Errorf("got %v", err)
	}
}

func TestLinkToAFolderStaysALink(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	must(t, started(t, link, "result", "a").Commit())
	_, err := os.Stat(filepath.Join(dir, "a"))
	must(t, err)
}
