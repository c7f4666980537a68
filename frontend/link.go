package frontend

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/textfile"
)

// link parses a kernel and the device functions that it can reach, and resolves their references.
func link(entry *function) (*sass.Kernel, error) {
	m := entry.module
	data, err := m.load()
	if err != nil {
		return nil, err
	}
	k := &sass.Kernel{Name: entry.name, Arch: m.arch, Path: m.path, Data: data, Encoded: true, Constants: map[int][]byte{}}
	parsed, err := parseReachable(entry)
	if err != nil {
		return nil, err
	}
	callees := slices.SortedFunc(maps.Keys(parsed), func(a, b *function) int { return cmp.Compare(a.address, b.address) })
	callees = slices.DeleteFunc(callees, func(f *function) bool { return f == entry })
	origin := uint32(0)
	for _, f := range append([]*function{entry}, callees...) {
		encoded, err := f.addControlCodes(parsed[f])
		if err != nil {
			return nil, err
		}
		for i := range parsed[f] {
			parsed[f][i].PC += origin
		}
		k.Code, k.Encoded = append(k.Code, parsed[f]...), k.Encoded && encoded
		origin += f.pcOf(len(f.lines))
	}
	for i := range k.Code {
		resolveTargets(k, &k.Code[i])
	}
	for _, sec := range m.sections {
		if bank, owner, ok := sec.bank(); ok && owner == entry.name {
			k.Constants[bank] = sec.padded()
		}
	}
	describe(k, entry)
	return k, nil
}

func parseReachable(entry *function) (map[*function][]sass.Instruction, error) {
	m := entry.module
	parsed := map[*function][]sass.Instruction{}
	for queue := []*function{entry}; len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		if _, done := parsed[f]; done {
			continue
		}
		code, err := f.parse()
		if err != nil {
			return nil, err
		}
		parsed[f] = code
		for _, in := range code {
			if !slices.Contains([]string{"CALL", "JCAL", "JMX", "JMP"}, in.Opcode) || in.Has("REL") || len(in.Operands) == 0 {
				continue
			}
			// A call through a pointer may reach any device function.
			to := in.Operands[0]
			for _, g := range m.functions {
				if g.callee && (to.Kind != sass.Target || uint64(to.Value)-g.address < uint64(g.pcOf(len(g.lines)))) {
					queue = append(queue, g)
				}
			}
		}
	}
	return parsed, nil
}

// parse returns the function's instructions, with addresses in place of the references that the module defines.
// Their Targets hold addresses too, until resolveTargets runs.
func (f *function) parse() ([]sass.Instruction, error) {
	code := make([]sass.Instruction, len(f.lines))
	for i, line := range f.lines {
		in, targets, err := parseStatement(line.text)
		if err != nil {
			return nil, &textfile.Error{Path: f.module.path, Line: line.number, Err: err}
		}
		in.PC, in.Address, in.Function, in.Line, in.Source = line.pc, f.address+uint64(line.pc), f.name, line.number, line.source
		for j := range in.Operands {
			f.resolve(&in.Operands[j], j == len(in.Operands)-1 && in.Info().Jumps)
		}
		for _, name := range targets {
			if at, ok := f.labels[strings.TrimSpace(name)]; ok {
				in.Targets = append(in.Targets, int(f.address)+int(f.pcOf(at)))
			}
		}
		code[i] = in
	}
	return code, nil
}

func (f *function) resolve(o *sass.Operand, isTarget bool) {
	m, name := f.module, strings.Trim(o.Name, "`() ")
	if at, local := f.labels[name]; local && (o.Kind == sass.Reference || o.Kind == sass.Word && isTarget) {
		o.Kind, o.Value = sass.Target, int64(f.address)+int64(f.pcOf(at))
		return
	}
	switch at, defined := m.labels[name]; {
	case o.Kind == sass.Integer && isTarget:
		o.Kind, o.Value = sass.Target, o.Value+int64(f.address)
	case o.Kind == sass.Word && isTarget:
		o.Kind = sass.Reference
	case o.Kind == sass.Word:
		o.Name = strings.ToUpper(o.Name)
	case o.Kind != sass.Reference:
	case defined && at.function != nil:
		o.Kind, o.Value = sass.Target, at.value(false)
	case strings.HasPrefix(name, "c[`"):
		if at, defined = m.labels[strings.Trim(name[1:], "[]`()")]; defined && at.section != nil {
			if bank, _, ok := at.section.bank(); ok {
				o.Kind, o.Index, o.Value = sass.Constant, bank, int64(at.at)
			}
		}
	default:
		if value, ok := m.evaluate(o.Name); ok {
			o.Kind, o.Value = sass.Integer, value
		} else {
			o.Name = name
		}
	}
}

// resolveTargets turns code addresses into indices. An address with no instruction becomes a dangling reference.
func resolveTargets(k *sass.Kernel, in *sass.Instruction) {
	for i := range in.Operands {
		if o := &in.Operands[i]; o.Kind == sass.Target {
			var found bool
			if o.Index, found = k.IndexOf(uint64(o.Value)); !found {
				o.Kind, o.Name = sass.Reference, in.Text[strings.LastIndexAny(in.Text, " ,")+1:]
			}
		}
	}
	for i, address := range in.Targets {
		in.Targets[i], _ = k.IndexOf(uint64(address))
	}
}

// addControlCodes decodes the scheduling fields, and reports whether the listing has them.
// It assigns the words by their order, since some releases print them beside the wrong line.
func (f *function) addControlCodes(code []sass.Instruction) (bool, error) {
	arch, n := f.module.arch, len(code)
	bundled := arch >= 50 && !arch.HasITS()
	switch {
	case len(f.words) == 0 || len(f.words) == n && n > 1 || arch != 0 && arch < machine.Arch(50):
		return false, nil
	case !bundled && len(f.words) == 2*n:
		for i := range code {
			code[i].Control, code[i].Payload = sass.DecodeControl(f.words[2*i+1]>>41), uint32(f.words[2*i]>>32)
		}
	case bundled && len(f.words) == n+(n+2)/3:
		for i := range code {
			code[i].Control = sass.DecodeControl(f.words[i/3*4] >> (21 * (i % 3)))
		}
	case arch == 0:
		return false, nil
	default:
		return false, textfile.Errorf(f.module.path, f.lines[n-1].number,
			"%s has %d instructions but %d words of encoding; is the listing cut short?", f.name, n, len(f.words))
	}
	return true, nil
}
