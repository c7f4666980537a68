package frontend

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/textfile"
)

// scanner sorts the lines of a listing into modules, functions and data sections.
type scanner struct {
	path    string
	number  int
	modules []*module

	module   *module
	function *function // the code being read, if any
	section  *section  // the data being read, if any
	skipping bool      // inside PTX, an ELF dump or a section that execution does not need
	inPTX    bool      // which has directives of the same names
	source   sass.SourceLine
	inlined  bool   // the previous line was line info too
	usageOf  string // the function that the next resource line describes
}

var (
	archPattern     = regexp.MustCompile(`(?i)(?:\bsm_|EF_CUDA_SM)(\d{2,3})`)
	linePattern     = regexp.MustCompile(`(?i)^//##\s*File\s+"(.*?)",\s*line\s+(\d+)`)
	functionPattern = regexp.MustCompile(`(?i)^Function\s*:\s*(.+)$`)
	usagePattern    = regexp.MustCompile(`(?i)^Function\s+(.+):$`)
	headerPattern   = regexp.MustCompile(`(?i)^(code\s+for\s+sm_|Fatbin\s+\w+\s+code|Resource\s+usage)`)
	barePattern     = regexp.MustCompile(`^(\{\s*)?(@!?U?P\w\s+)?[A-Z][A-Z0-9_]+(\.\w+)*(\s.*)?;|^(@!?U?P\w\s+)?[A-Z][\w.]+\s+!?U?[RP](\d+|Z|T)\b`)
)

func scan(path, text string) ([]*module, error) {
	s := scanner{path: path}
	s.startModule()
	for line := range strings.Lines(text) {
		s.number++
		if err := s.line(strings.TrimSpace(line)); err != nil {
			return nil, &textfile.Error{Path: path, Line: s.number, Err: err}
		}
	}
	return s.modules, nil
}

func (s *scanner) line(line string) error {
	if line == "" {
		return nil
	}
	inlined := s.inlined
	s.inlined = false
	if strings.HasPrefix(line, "//") {
		s.lineInfo(line, inlined)
		return nil
	}
	if comment, rest, ok := leadingComment(line); ok {
		return s.addressed(comment, rest)
	}
	line = withoutComment(line)
	if s.header(line) {
		return nil
	}
	if name, ok := strings.CutSuffix(line, ":"); ok {
		s.label(name)
		return nil
	}
	switch {
	case line[0] == '.':
		return s.directive(line)
	case s.function != nil, !s.skipping && s.section == nil && barePattern.MatchString(line):
		return s.instruction(line, -1)
	}
	return nil
}

// lineInfo notes the source line. Of several in a row, the first is the innermost.
func (s *scanner) lineInfo(line string, continued bool) {
	if !strings.HasPrefix(line, "//##") {
		return
	}
	if m := linePattern.FindStringSubmatch(line); m != nil && !strings.HasPrefix(m[1], ".nv_debug") {
		if number, err := strconv.Atoi(m[2]); err == nil && !continued {
			s.source = sass.SourceLine{File: m[1], Line: number}
		}
		s.inlined = true
	}
}

// addressed reads a line that starts with an address or an encoding.
func (s *scanner) addressed(comment, rest string) error {
	if word, ok := encoding(comment); ok {
		if s.function != nil {
			s.function.words = append(s.function.words, word)
		}
		if rest = withoutComment(rest); rest == "" {
			return nil
		}
		return s.line(rest)
	}
	pc, err := strconv.ParseUint(comment, 16, 31)
	switch {
	case rest == "":
		return nil
	case err != nil:
		return s.line(rest) // an ordinary comment
	case rest[0] == '.':
		return s.directive(withoutComment(rest))
	}
	return s.instruction(rest, int(pc))
}

// instruction files an instruction and the encodings beside it. A negative pc means that the line has no address.
func (s *scanner) instruction(text string, pc int) error {
	if s.function == nil {
		s.startFunction("kernel")
	}
	f := s.function
	for {
		open := strings.Index(text, "/*")
		if open < 0 {
			break
		}
		comment, rest, closed := leadingComment(text[open:])
		if !closed {
			return fmt.Errorf("the line ends inside a comment; is the file cut short?")
		}
		if word, ok := encoding(comment); ok {
			f.words = append(f.words, word)
		}
		if text = text[:open]; rest != "" {
			text += rest
		}
	}
	if pc < 0 {
		pc = int(f.pcOf(len(f.lines)))
	}
	if n := len(f.lines); n > 0 && uint32(pc) <= f.lines[n-1].pc {
		return fmt.Errorf("address %#04x does not follow %#04x; is a function's header missing?", pc, f.lines[n-1].pc)
	}
	f.lines = append(f.lines, codeLine{text: text, number: s.number, pc: uint32(pc), source: s.source})
	return nil
}

// header reads the lines with which cuobjdump separates modules and functions.
func (s *scanner) header(line string) bool {
	switch first := line[0] | ' '; {
	case strings.HasPrefix(line, "...."):
		s.function = nil
	case first != 'f' && first != 'c' && first != 'r':
		return false
	case functionPattern.MatchString(line):
		s.startFunction(functionPattern.FindStringSubmatch(line)[1])
	case usagePattern.MatchString(line):
		s.usageOf = usagePattern.FindStringSubmatch(line)[1]
	case s.usageOf != "" && strings.EqualFold(line[:min(4, len(line))], "REG:"):
		s.module.usage[s.usageOf], s.usageOf = strings.ToUpper(line), ""
	case headerPattern.MatchString(line):
		s.startModule()
		s.skipping, s.inPTX = first == 'f', strings.Contains(strings.ToLower(line), "ptx")
		s.setArch(line)
	default:
		return false
	}
	return true
}

func (s *scanner) startModule() {
	if s.module == nil || len(s.module.functions) > 0 {
		s.module = newModule(s.path)
		s.modules = append(s.modules, s.module)
	}
	s.function, s.section = nil, nil
}

func (s *scanner) startFunction(name string) {
	s.function = &function{module: s.module, name: name, labels: map[string]int{}}
	s.module.functions = append(s.module.functions, s.function)
	s.module.labels[name] = label{function: s.function}
	s.section, s.skipping, s.source = nil, false, sass.SourceLine{}
}

func (s *scanner) setArch(line string) {
	if m := archPattern.FindStringSubmatch(line); m != nil {
		number, _ := strconv.Atoi(m[1]) // the pattern admits only digits
		s.module.arch = machine.Arch(number)
	}
}

func (s *scanner) label(name string) {
	switch {
	case s.section != nil:
		s.module.labels[name] = label{section: s.section, at: s.section.size}
	case s.function != nil:
		s.function.labels[name] = len(s.function.lines)
		s.module.labels[name] = label{function: s.function, at: len(s.function.lines)}
	}
}

// leadingComment splits "/* comment */ rest".
func leadingComment(line string) (comment, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(line, "/*"); ok {
		comment, rest, ok = strings.Cut(rest, "*/")
	}
	return strings.TrimSpace(comment), strings.TrimSpace(rest), ok
}

func withoutComment(line string) string {
	before, _, _ := strings.Cut(line, "//")
	return strings.TrimSpace(before)
}

func encoding(comment string) (uint64, bool) {
	if len(comment) < 3 || comment[1]|' ' != 'x' {
		return 0, false
	}
	word, err := strconv.ParseUint(comment[2:], 16, 64)
	return word, err == nil
}
