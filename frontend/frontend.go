// Package frontend turns the text that nvdisasm and cuobjdump print into kernels that the rest of tracesim can run.
//
// Reading a listing only sorts its lines into functions and data sections. A kernel's instructions are
// parsed and linked when it is asked for, so a large listing costs little more than the kernel that is launched.
package frontend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/textfile"
)

// Listing is the disassembly of one or more modules.
type Listing struct {
	path    string
	entries []Entry
}

// Entry is a kernel of a listing that has not been parsed yet.
type Entry struct{ function *function }

// Load reads a listing of at most limit bytes, after decompression. A cubin or a program is disassembled first.
func Load(ctx context.Context, path string, limit int64) (*Listing, error) {
	if machine, isBinary := machineOf(path); isBinary {
		text, err := disassemble(ctx, path, machine, limit)
		if err != nil {
			return nil, &textfile.Error{Path: path, Err: err}
		}
		return Parse(path, text)
	}
	text, err := textfile.Read(path, limit)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads a listing from its text. The path is for messages.
func Parse(path, text string) (*Listing, error) {
	modules, err := scan(path, text)
	if err != nil {
		return nil, err
	}
	listing := &Listing{path: path}
	for _, m := range modules {
		for _, f := range m.functions {
			if !f.callee && len(f.lines) > 0 {
				listing.entries = append(listing.entries, Entry{f})
			}
		}
	}
	if len(listing.entries) == 0 {
		return nil, textfile.Errorf(path, 0, "no SASS kernel found; make a listing with `nvdisasm -hex -g FILE.cubin` or `cuobjdump -res-usage -sass FILE`")
	}
	return listing, nil
}

// Entries returns the kernels in the order of the listing. A fat binary has one entry for each architecture.
func (l *Listing) Entries() []Entry { return slices.Clone(l.entries) }

// Name returns the kernel's symbol.
func (e Entry) Name() string { return e.function.name }

// Arch returns the architecture that the kernel was compiled for, or zero if the listing does not say.
func (e Entry) Arch() machine.Arch { return e.function.module.arch }

// Instructions returns the number of instruction lines, padding included.
func (e Entry) Instructions() int { return len(e.function.lines) }

// Kernel parses the entry and links it with the functions that it calls.
func (e Entry) Kernel() (*sass.Kernel, error) { return link(e.function) }

// Find returns the kernel with a symbol or a demangled name, with or without its parameters. An empty name
// stands for the only kernel. Among the builds in a fat binary it takes the newest that is no newer than arch,
// as the driver does; if there is none, or arch is zero, it takes the newest.
func (l *Listing) Find(name string, arch machine.Arch) (Entry, error) {
	matches := l.filter(func(symbol string) bool { return symbol == name || name == "" })
	if len(matches) == 0 {
		matches = l.filter(func(symbol string) bool { return spells(name, symbol) })
	}
	switch {
	case len(matches) == 0:
		return Entry{}, fmt.Errorf("%s has no kernel %q; it has %s", l.path, name, names(l.entries))
	case slices.ContainsFunc(matches, func(e Entry) bool { return e.Name() != matches[0].Name() }):
		return Entry{}, fmt.Errorf("%s has several kernels that fit; name one of %s", l.path, names(matches))
	}
	if runnable := slices.DeleteFunc(slices.Clone(matches), func(e Entry) bool { return e.Arch() > arch }); len(runnable) > 0 {
		matches = runnable
	}
	return slices.MaxFunc(matches, func(a, b Entry) int { return int(a.Arch() - b.Arch()) }), nil
}

func (l *Listing) filter(keep func(symbol string) bool) []Entry {
	return slices.DeleteFunc(l.Entries(), func(e Entry) bool { return !keep(e.Name()) })
}

// spells reports whether name is a way to write a mangled symbol. Spacing does not count.
func spells(name, symbol string) bool {
	squeeze := func(s string) string { return strings.TrimPrefix(strings.Join(strings.Fields(s), ""), "void") }
	return slices.ContainsFunc([][]demangle.Option{nil, {demangle.NoParams}, {demangle.NoParams, demangle.NoTemplateParams}},
		func(options []demangle.Option) bool {
			return squeeze(demangle.Filter(symbol, options...)) == squeeze(name)
		})
}

func names(entries []Entry) string {
	var list []string
	for _, e := range entries {
		name := e.Name()
		if plain := demangle.Filter(name, demangle.NoParams); plain != name {
			name += " (" + plain + ")"
		}
		list = append(list, name)
	}
	slices.Sort(list)
	return strings.Join(slices.Compact(list), ", ")
}
