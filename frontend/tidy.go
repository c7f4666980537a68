package frontend

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
)

// This file undoes what web pages and editors do to code.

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
