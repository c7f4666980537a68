package frontend

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tracesim/tracesim/internal/sass"
)

// This file undoes what web pages and editors do to code, and tells code from the prose around it.

var markup = strings.NewReplacer(
	"&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&nbsp;", " ",
	"<b>", "", "</b>", "", "<strong>", "", "</strong>", "", "<code>", "", "</code>", "", "<pre>", "", "</pre>", "",
	"[b]", "", "[/b]", "", "[code]", "", "[/code]", "",
)

// tidy removes markup, and turns typographic characters back into plain ones. It also removes
// control characters, so that no name in a listing can steer the terminal that it is printed on.
func tidy(text string) string {
	if slices.ContainsFunc([]string{"&", "</", "[/"}, func(mark string) bool { return strings.Contains(text, mark) }) {
		text = markup.Replace(text)
	}
	if isPlain(text) {
		return text
	}
	return strings.Map(plainRune, strings.NewReplacer("\r\n", "\n", "…", "...").Replace(text))
}

// isPlain reports whether text is all printable ASCII, tabs and line ends. It tests eight bytes at a time.
func isPlain(text string) bool {
	const ones = 0x0101010101010101
	for i := 0; i < len(text); {
		end := min(i+8, len(text))
		if end == i+8 {
			if w := binary.LittleEndian.Uint64([]byte(text[i:end])); (w|(w+ones)|(w-' '*ones))&(0x80*ones) == 0 {
				i = end
				continue
			}
		}
		for ; i < end; i++ {
			if c := text[i]; (c < ' ' || c > '~') && c != '\n' && c != '\t' && !strings.HasPrefix(text[i:], "\r\n") {
				return false
			}
		}
	}
	return true
}

func plainRune(r rune) rune {
	switch {
	case ' ' <= r && r <= '~' || r == '\n' || r == '\t':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf):
		return -1
	case r == '−' || unicode.Is(unicode.Dash, r):
		return '-'
	case r == '“' || r == '”':
		return '"'
	}
	return r
}

// withoutEmphasis removes Markdown's bold marks. Two stars within parentheses belong to a C++ type.
func withoutEmphasis(line string) string {
	if !strings.Contains(line, "**") {
		return line
	}
	var plain strings.Builder
	depth := 0
	for part := range strings.SplitSeq(line, "**") {
		if depth > 0 {
			plain.WriteString("**")
		}
		plain.WriteString(part)
		depth += strings.Count(part, "(") - strings.Count(part, ")")
	}
	return trim(plain.String())
}

// isEllipsis reports whether a line stands for lines that were left out.
func isEllipsis(line string) bool {
	return strings.HasPrefix(line, "...") || line == "[...]" || line == "(...)" || line == ". . ."
}

var (
	guardPattern      = regexp.MustCompile(`(?i)^@!?U?P(\d+|T)\s`)
	operandPattern    = regexp.MustCompile("(?i)^([-~!|]*(U?[RP](\\d+[LH]?|Z|T)|S?B\\d+|[AC]\\d|CC|PR)\\b|-?0x[0-9a-f]|\\w*\\s?\\[|`\\(|\\(\\.L|\\{\\d)")
	ptxPattern        = regexp.MustCompile(`^[^;&#]*(%[a-z]|\$L|=)`) // or C
	damagedPattern    = regexp.MustCompile(`\bU?R\d+\s*,[^;]*;\s*(/\*.*)?$`)
	quotedInstruction = regexp.MustCompile(`\b[A-Z][\w.]+\s+U?[RP]\d+,`)
	addressedCode     = regexp.MustCompile(`^/\*[0-9a-f]{4,}\*/\s*[@A-Z]`)
	strayCode         = regexp.MustCompile(`^(?:\S+\s+){1,4}?((?:/\*[0-9a-f]{4,}\*/|0x[0-9a-f]{12,16}|\d[0-9a-f]{7} ?[0-9a-f]{8})\s+(?:@!?U?P|\{|[A-Z][A-Z0-9_]+\b))`)
	labelPattern      = regexp.MustCompile(`^(LBB|BB|TARGET|L_?)\d+$`)
	signaturePattern  = regexp.MustCompile(`^(\S+\s)?(\(anonymous namespace\)|[\w:~])+(<.*>)?\(.*\)(\s+const)?$`)
)

// isInstruction tells an instruction from prose, PTX and C, where no address gives it away.
func (s *scanner) isInstruction(text string) bool {
	text = trimLeft(strings.TrimPrefix(text, "{"))
	if strings.HasPrefix(text, "@") && guardPattern.MatchString(text) {
		return true
	}
	statement, _, terminated := strings.Cut(text, ";")
	statement, _, _ = strings.Cut(statement, "/*")
	statement, _, _ = strings.Cut(statement, "#")
	form, operands := cutField(strings.TrimRight(statement, "} \t"))
	opcode := opcodeOf(form)
	upper := strings.ToUpper(opcode)
	known, adjacent := sass.IsOpcode(upper), s.lastCode > 0 && s.lastCode == s.number-1
	first, _, _ := strings.Cut(operands, ",")
	switch {
	case known && isRegister(first) && isName(form): // the common case, which needs no pattern
		return true
	case !known && len(opcode) < 3 || !isName(form) || !isLetter(form[0]) || form[len(form)-1] == '.' || ptxPattern.MatchString(text):
		return damagedPattern.MatchString(text) && !ptxPattern.MatchString(text)
	case operandPattern.MatchString(operands):
		return opcode == upper || known || terminated && strings.ContainsAny(operands, "0123456789,") && damagedPattern.MatchString(strings.ToUpper(text))
	case opcode != upper:
		return known && (terminated || adjacent) && !strings.ContainsAny(operands, " \t") && s.readsLowerCase() || damagedPattern.MatchString(text)
	case known:
		return terminated || standsAlone(opcode, trim(cutColumns(operands)))
	}
	return terminated && (operands == "" || !strings.ContainsAny(operands, "()")) || adjacent && operands == "" && !strings.Contains(text, ":")
}

// standsAlone reports whether an opcode makes sense with no register after it, as in EXIT and BRA loop.
func standsAlone(opcode, operands string) bool {
	switch info := (&sass.Instruction{Opcode: opcode}).Info(); info.Class {
	case sass.Idle, sass.Branch, sass.Convergence, sass.Join, sass.Barrier, sass.Fence, sass.CopyGroup:
		return operands == "" || info.Jumps && isName(operands)
	}
	return false
}

// startsWithOpcode is all that is asked of the text after an address.
func startsWithOpcode(text string) bool {
	form, _ := cutField(text)
	opcode := opcodeOf(strings.TrimSuffix(form, ";"))
	upper := strings.ToUpper(opcode)
	return text[0] == '@' || text[0] == '{' || isName(opcode) && isLetter(text[0]) && (opcode == upper || sass.IsOpcode(upper))
}

// readsLowerCase reports whether a line such as "exit;" is more likely SASS than PTX.
func (s *scanner) readsLowerCase() bool {
	if s.function == nil || len(s.function.lines) == 0 {
		return s.function != nil && !s.function.loose
	}
	word, _ := cutField(s.function.lines[len(s.function.lines)-1].text)
	return word == strings.ToLower(word)
}

// cutColumns drops what follows a wide gap or starts with a counter.
func cutColumns(operands string) string {
	if operands != "" && isDigit(operands[0]) {
		return ""
	}
	before, _, _ := strings.Cut(strings.ReplaceAll(operands, "\t", "  "), "  ")
	return before
}

func opcodeOf(form string) string {
	opcode, _, _ := strings.Cut(form, ".")
	return opcode
}

func isLocalLabel(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "$") || labelPattern.MatchString(name)
}

// hasEnded reports whether the function ends as the compiler ends one: with a branch to itself, or the padding after that.
func (f *function) hasEnded() bool {
	n := len(f.lines)
	for n > 0 && strings.HasPrefix(f.lines[n-1].text, "NOP") && len(f.lines)-n < maxPadding {
		n--
	}
	if n == 0 {
		return false
	}
	opcode, operand := cutField(f.lines[n-1].text)
	at, defined := f.labels[strings.Trim(operand, "`(); \t")]
	return opcode == "BRA" && (defined && at == n-1 || hasHexPrefix(operand) && n < len(f.lines))
}

const maxPadding = 32
