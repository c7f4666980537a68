package frontend

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/textfile"
)

// scanner sorts the lines of a listing into modules, functions and data sections.
type scanner struct {
	path    string
	number  int // of the line; zero in JSON
	modules []*module

	module    *module
	function  *function // the code being read, if any
	section   *section  // the data being read, if any
	skipping  bool      // inside PTX, an ELF dump or a section that execution does not need
	inPTX     bool      // which has directives of the same names
	source    sass.SourceLine
	inlined   bool   // the previous line was line info too
	usageOf   string // the function that the next resource line describes
	unnamed   int    // functions so far that had no header
	table     table
	constants constants

	lastCode int   // the latest line with an instruction or its encoding
	cut      int   // the line of a "..." since then
	prose    []int // the lines since then that were passed over
	doubtful []int // those of all such lines that lie within code, or quote an instruction
}

func scan(path, text string) (*scanner, error) {
	s := &scanner{path: path}
	s.startModule()
	text = tidy(text)
	read := s.line
	switch start := strings.TrimSpace(text); {
	case jsonStart.MatchString(start):
		return s, s.placed(s.json(start))
	case strings.HasPrefix(start, "digraph"):
		read = s.graphLine
	}
	for line := range strings.Lines(text) {
		s.number++
		if err := read(trim(line)); err != nil {
			return nil, s.placed(err)
		}
	}
	return s, s.placed(s.sortedRows())
}

func (s *scanner) placed(err error) error {
	if err == nil {
		return nil
	}
	return &textfile.Error{Path: s.path, Line: s.number, Err: err}
}

func (s *scanner) line(line string) error {
	switch {
	case line == "":
		return nil
	case s.inPTX:
		s.header(line)
		return nil
	case line[0] == '.' || line[0] == '/': // the common lines, which no rule below is about
	case s.header(line), s.constants.read(line):
		return nil
	case s.table.holds(line):
		return s.row(line)
	default:
		if err := refusal(line); err != nil {
			return err
		}
	}
	m, rest := readMargin(withoutEmphasis(line))
	if m.encoded {
		s.encoding(m.word)
	}
	inlined := s.inlined
	s.inlined = false
	switch {
	case rest == "" || rest[0] == ';':
	case rest[0] == '#' || strings.HasPrefix(rest, "//"):
		s.comment(rest, inlined)
	case isEllipsis(rest):
		s.cut = s.number
	case m.certain && rest[0] != '.' || m.addressed && !s.skipping && startsWithOpcode(rest):
		return s.instruction(m, rest)
	default:
		return s.unmarked(m, withoutComment(rest), len(rest) < len(line))
	}
	return nil
}

// unmarked reads a line that has no address or control code to show that it is an instruction.
func (s *scanner) unmarked(m margin, text string, hadMargin bool) error {
	if hadMargin && s.header(text) {
		return nil
	}
	if name, ok := strings.CutSuffix(text, ":"); ok && !strings.ContainsAny(name, ";@") {
		s.label(name)
		return nil
	}
	if name, rest := cutField(text); strings.HasSuffix(name, ":") && isName(name[:len(name)-1]) && !s.skipping {
		if inner, code := readMargin(rest); code != "" && (inner.certain || s.isInstruction(code)) {
			s.label(name[:len(name)-1])
			return s.instruction(inner, code)
		}
	}
	switch {
	case text[0] == '.':
		return s.directive(text)
	case s.skipping:
	case s.isInstruction(text):
		return s.instruction(m.withBareAddress(s.function), text)
	default:
		s.passOver(text)
	}
	return nil
}

// passOver keeps track of prose, so that the user can be told of any that might have been meant as code.
func (s *scanner) passOver(text string) {
	switch {
	case s.section != nil:
	case quotedInstruction.MatchString(text):
		s.doubtful = append(s.doubtful, s.number)
	case s.function != nil && len(s.function.lines) > 0 && !strings.HasPrefix(text, "```"):
		s.prose = append(s.prose, s.number)
	}
}

func (s *scanner) encoding(word uint64) {
	if s.function != nil {
		s.function.words, s.lastCode = append(s.function.words, word), s.number
	}
}

// instruction files an instruction and the encodings beside it.
func (s *scanner) instruction(m margin, text string) error {
	pc, err := s.locate(m)
	if err != nil {
		return err
	}
	f, word := s.function, noWord
	for text = withoutComment(s.constants.expand(text)); ; {
		open := strings.Index(text, "/*")
		if open < 0 {
			break
		}
		comment, rest, closed := leadingComment(text[open:])
		if !closed {
			return errors.New("the line ends inside a comment; is the file cut short?")
		}
		if value, ok := encoding(comment); ok {
			if word == noWord {
				word = len(f.words)
			}
			s.encoding(value)
		}
		if text = text[:open]; rest == "" {
			break
		}
		if text += " " + rest; len(text) > maxCommentedBytes {
			return errors.New("too many instructions or comments on one line")
		}
	}
	if len(f.lines) > 0 {
		s.doubtful = append(s.doubtful, s.prose...)
		f.cut = max(f.cut, s.cut)
	}
	f.lines = append(f.lines, codeLine{text: trim(text), control: m.control, number: s.number, word: word, pc: pc, source: s.source})
	s.lastCode, s.cut, s.prose = s.number, 0, s.prose[:0]
	return nil
}

const (
	maxCommentedBytes = 4096    // of a line that has text after a comment
	leastAbsolute     = 1 << 24 // a larger address is one in the GPU's memory, and no offset in a function
	maxOffset         = 1 << 30
)

// locate returns an instruction's offset in its function. It starts a function if the instruction cannot belong to the open one.
func (s *scanner) locate(m margin) (uint32, error) {
	if s.function == nil {
		s.startLoose(m.symbol)
	}
	f := s.function
	next := f.pcOf(len(f.lines))
	n := len(f.lines)
	if !m.addressed {
		if n > 0 && f.addressed && strings.HasPrefix(f.lines[n-1].text, "{") {
			return f.lines[n-1].pc + 8, nil // the second of a pair, which nvdisasm's graphs give no address
		}
		return next, nil
	}
	if n > 0 {
		switch last := f.base + uint64(f.lines[n-1].pc); {
		case m.address > last && m.address-f.base < maxOffset:
			return uint32(m.address - f.base), nil
		case strings.HasPrefix(m.control, "["):
			return next, nil // CuAssembler ignores addresses, so edits leave them stale
		case !f.loose && f.base == 0 && s.cut == 0 && len(s.prose) == 0:
			return 0, fmt.Errorf("address %#04x does not follow %#04x; is a function's header missing?", m.address, last)
		}
		s.startLoose(m.symbol)
		for name, at := range f.labels {
			if at == n {
				s.mark(name)
			}
		}
	}
	if m.address >= leastAbsolute {
		s.function.base = (m.address - m.offset) &^ 15
	}
	s.function.addressed = true
	return uint32(m.address - s.function.base), nil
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
	s.mark(name)
	s.section, s.skipping, s.inPTX, s.source = nil, false, false, sass.SourceLine{}
}

// startLoose starts a function that has no header. If nothing names it, it is kernel, kernel_2 and so on.
func (s *scanner) startLoose(name string) {
	if name == "" {
		if name, s.unnamed = "kernel", s.unnamed+1; s.unnamed > 1 {
			name += "_" + strconv.Itoa(s.unnamed)
		}
	}
	source := s.source
	s.startFunction(name)
	s.function.loose, s.source = true, source
}

// label notes a place in data or code. Where there are no headers, as in Compiler Explorer, a label may start a function.
func (s *scanner) label(name string) {
	switch f := s.function; {
	case s.section != nil:
		s.module.labels[name] = label{section: s.section, at: s.section.size}
	case s.skipping:
	case isLocalLabel(name):
		if f == nil {
			s.startLoose("")
		}
		s.mark(name)
	case !isName(name) && !signaturePattern.MatchString(name):
		s.passOver(name)
	case f == nil || f.loose && (f.hasEnded() || !isName(name) || strings.HasPrefix(name, "_Z")):
		s.startLoose(name)
	default:
		s.mark(name)
	}
}

// mark names the next instruction.
func (s *scanner) mark(name string) {
	f := s.function
	f.labels[name], s.module.labels[name] = len(f.lines), label{function: f, at: len(f.lines)}
}
