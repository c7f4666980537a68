package frontend

import "github.com/tracesim/tracesim/internal/sass"

// ParseInstruction reads one instruction by itself, as traces store them. Its labels and symbols stay unresolved.
func ParseInstruction(text string) (in sass.Instruction, err error) {
	_, err = new(parser).statement(oneLine(text), &in)
	return in, err
}
