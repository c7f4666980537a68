package frontend

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tracesim/tracesim/internal/sass"
)

// parseStatement reads one instruction:
//
//	[{] [@[!]guard] OPCODE[.MODIFIER...] [operand, ...] [annotations] [;] [}]
//
// It also returns the labels of a BRANCH_TARGETS annotation.
func parseStatement(text string) (in sass.Instruction, targets []string, err error) {
	text, after, _ := strings.Cut(withoutComment(text), ";")
	if after = strings.TrimSpace(after); barePattern.MatchString(after) {
		return in, nil, errors.New("two instructions on one line")
	}
	text = strings.TrimSpace(strings.TrimPrefix(text, "{"))
	if strings.Count(text, "}") > strings.Count(text, "{") {
		text = strings.TrimSpace(strings.TrimSuffix(text, "}"))
	}
	if before, note, ok := strings.Cut(text, `(*"`); ok {
		note, _, _ = strings.Cut(note, `"`)
		if list, ok := strings.CutPrefix(note, "BRANCH_TARGETS"); ok {
			targets = strings.Split(list, ",")
		}
		text = before
	}
	if i := strings.IndexAny(text, "&?"); i >= 0 {
		text = text[:i]
	}
	in.Text = strings.Join(strings.Fields(text), " ")

	word, rest := cutField(in.Text)
	in.Guard = sass.Operand{Kind: sass.Predicate, Reg: sass.PT}
	if guard, ok := strings.CutPrefix(word, "@"); ok {
		if in.Guard, err = parseOperand(guard); err != nil || in.Guard.Kind != sass.Predicate {
			return in, nil, fmt.Errorf("guard %q is not a predicate", word)
		}
		word, rest = cutField(rest)
	}
	if !isName(word) || word[0] <= '9' {
		return in, nil, fmt.Errorf("%q is not an instruction", in.Text)
	}
	parts := strings.Split(strings.ToUpper(word), ".")
	in.Opcode, in.Modifiers = parts[0], parts[1:]
	fields, err := splitOperands(rest)
	if err != nil {
		return in, nil, err
	}
	in.Operands = make([]sass.Operand, len(fields))
	for i, field := range fields {
		if in.Operands[i], err = parseOperand(field); err != nil {
			return in, nil, fmt.Errorf("operand %q: %w", field, err)
		}
	}
	return in, targets, nil
}

// splitOperands cuts at commas outside brackets, and at the lone spaces of forms such as RET R4 0x0.
func splitOperands(text string) (fields []string, err error) {
	depth, start := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[' || c == '(' || c == '{':
			depth++
		case c == ']' || c == ')' || c == '}':
			depth--
		case depth == 0 && (c == ',' || c == ' ' && i > start && !strings.ContainsRune(",[|", rune(text[i+1]))):
			fields, start = append(fields, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if depth != 0 {
		return nil, fmt.Errorf("the brackets in %q do not pair up", text)
	}
	if text != "" {
		fields = append(fields, strings.TrimSpace(text[start:]))
	}
	return fields, nil
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r|' ' < 'a' || r|' ' > 'z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '$'
	})
}
