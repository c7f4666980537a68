package frontend

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tracesim/tracesim/internal/sass"
)

var (
	jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*["}]`)

	// nvdisasm's JSON leaves out the comma between a register and some addresses: R5[R19].
	lostComma = regexp.MustCompile(`\b(U?R(?:\d+|Z))\[`)

	errForeignJSON = errors.New("this JSON is neither that of `nvdisasm -json` nor Compiler Explorer's")
)

// json reads one JSON document, or several in a row.
func (s *scanner) json(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var document json.RawMessage
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the JSON is damaged or cut short: %w", err)
		case document[0] == '[':
			err = s.nvdisasmJSON(document)
		default:
			err = s.explorerJSON(document)
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) nvdisasmJSON(document []byte) error {
	var header struct {
		SM struct{ Version struct{ Major, Minor uint8 } }
	}
	var functions []struct {
		Name         string `json:"function-name"`
		Start        uint32
		Instructions []struct{ Predicate, Opcode, Operands string } `json:"sass-instructions"`
	}
	if json.Unmarshal(document, &[]any{&header, &functions}) != nil || functions == nil {
		return errForeignJSON
	}
	s.startModule()
	s.setArch(fmt.Sprintf("sm_%d%d", header.SM.Version.Major, header.SM.Version.Minor))
	for _, f := range functions {
		if name := oneLine(f.Name); f.Start == 0 || s.function == nil {
			s.startFunction(name)
		} else {
			s.mark(name) // a subroutine of the function before it
		}
		for i, in := range f.Instructions {
			if in.Opcode == "" {
				continue // the place of a scheduling word
			}
			if in.Predicate != "" {
				in.Opcode = "@" + strings.TrimPrefix(in.Predicate, "@") + " " + in.Opcode
			}
			operands := strings.ReplaceAll(lostComma.ReplaceAllString(in.Operands, "$1,["), ",", ", ")
			m := margin{address: uint64(f.Start) + uint64(i)*uint64(instructionBytes(s.module.arch)), addressed: true}
			if err := s.instruction(m, oneLine(in.Opcode+" "+operands)+";"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) explorerJSON(document []byte) error {
	var result struct {
		Asm []struct {
			Text    string
			Address *uint32
			Source  sass.SourceLine
		}
	}
	if json.Unmarshal(document, &result) != nil || result.Asm == nil {
		return errForeignJSON
	}
	for _, item := range result.Asm {
		line := oneLine(item.Text)
		if item.Address != nil {
			line = fmt.Sprintf("/*%04x*/ %s", *item.Address, line)
		}
		s.source = sass.SourceLine{File: oneLine(item.Source.File), Line: item.Source.Line}
		if err := s.line(line); err != nil {
			return err
		}
	}
	return nil
}

// oneLine tidies a JSON string, whose escapes can hide any character.
func oneLine(text string) string { return trim(strings.ReplaceAll(tidy(text), "\n", " ")) }
