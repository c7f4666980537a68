package frontend

import "github.com/tracesim/tracesim/internal/sass"

// ParseInstruction reads one instruction by itself, as traces store them. Its labels and symbols stay unresolved.
func ParseInstruction(text string) (sass.Instruction, error) {
	in, _, err := parseStatement(text)
	return in, err
}
