package frontend

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tracesim/tracesim/internal/sass"
)

var errOperand = errors.New("not a register, number, address or name")

// parseOperand reads one operand. References to labels and symbols are left for the linker.
func parseOperand(text string) (o sass.Operand, err error) {
	o.Reg, o.Uniform = sass.RZ, sass.URZ
	if strings.HasPrefix(text, "`") || strings.HasPrefix(text, "32@") || strings.Contains(text, "[`") {
		o.Kind, o.Name = sass.Reference, text
		return o, nil
	}
	original := text
	text = strings.ToUpper(strings.ReplaceAll(text, " ", ""))
	if parseNumber(text, &o) {
		return o, nil
	}
	text, o.Neg = strings.CutPrefix(text, "-")
	if strings.HasPrefix(text, "!") || strings.HasPrefix(text, "~") {
		text, o.Not = text[1:], true
	}
	if o.Abs = strings.HasPrefix(text, "|"); o.Abs {
		text = strings.ReplaceAll(text, "|", "")
	}
	switch {
	case strings.HasPrefix(text, "{"):
		return o, parseSet(text, &o)
	case strings.Contains(text, "["):
		return o, parseBrackets(text, &o)
	case !isName(text):
		return o, errOperand
	}
	name, suffixes, _ := strings.Cut(text, ".")
	reg, err := parseRegister(name)
	switch {
	case errors.Is(err, errOperand):
		o.Kind, o.Name = sass.Word, strings.TrimLeft(original, "-!~")
		return o, nil
	case reg >= sass.P0:
		o.Kind = sass.Predicate
	}
	o.Reg = reg
	addSuffixes(suffixes, &o)
	return o, err
}

// parseNumber reads an immediate. Listings print integers in hexadecimal, so a decimal one is a float.
func parseNumber(text string, o *sass.Operand) bool {
	text, negate := strings.CutSuffix(text, ".NEG")
	digits := strings.TrimLeft(text, "+-")
	switch {
	case strings.HasPrefix(digits, "0X"):
		value, ok := parseInteger(strings.TrimPrefix(text, "+"))
		o.Kind, o.Value, o.Neg = sass.Integer, value, negate
		return ok
	case digits == "QNAN" || digits == "SNAN" || digits == "NAN":
		o.Kind, o.Float = sass.Float, math.Copysign(math.NaN(), 1)
		if text[0] == '-' {
			o.Float = math.Copysign(o.Float, -1)
		}
		return true
	case digits == "INF" || digits != "" && digits[0] <= '9':
		value, err := strconv.ParseFloat(text, 64)
		o.Kind, o.Float, o.Neg = sass.Float, value, negate
		return err == nil
	}
	return false
}

var registerFiles = []struct {
	prefix, constant string
	first, last      sass.Reg
}{{"R", "RZ", sass.R0, sass.RZ}, {"UR", "URZ", sass.UR0, sass.URZ}, {"P", "PT", sass.P0, sass.PT}, {"UP", "UPT", sass.UP0, sass.UPT}}

func parseRegister(name string) (sass.Reg, error) {
	for _, file := range registerFiles {
		if name == file.constant {
			return file.last, nil
		}
		if digits, ok := strings.CutPrefix(name, file.prefix); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
			number, err := strconv.Atoi(digits)
			if err != nil || number >= int(file.last-file.first) {
				return 0, errors.New("there is no such register")
			}
			return file.first + sass.Reg(number), nil
		}
	}
	return 0, errOperand
}

func addSuffixes(list string, o *sass.Operand) {
	for suffix := range strings.SplitSeq(list, ".") {
		if suffix == "REUSE" {
			o.Reuse = true
		} else if suffix != "" {
			o.Suffixes = append(o.Suffixes, suffix)
		}
	}
}

func parseSet(text string, o *sass.Operand) error {
	o.Kind = sass.Set
	for member := range strings.SplitSeq(strings.Trim(text, "{}"), ",") {
		bit, err := strconv.ParseUint(member, 10, 5)
		if err != nil {
			return errOperand
		}
		o.Value |= 1 << bit
	}
	return nil
}

// parseBrackets reads PREFIX[...][...].SUFFIX. The last pair of brackets holds the address,
// and a pair before it holds a bank or a descriptor.
func parseBrackets(text string, o *sass.Operand) error {
	first, last, end := strings.Index(text, "["), strings.LastIndex(text, "["), strings.LastIndex(text, "]")
	if end < last {
		return errOperand
	}
	o.Kind, o.Name = sass.Memory, text[:first]
	if o.Name == "C" {
		bank, ok := parseInteger(strings.Trim(text[first:last], "[]"))
		if !ok || bank < 0 || bank > 31 {
			return errors.New("a constant needs a bank from 0 to 31")
		}
		o.Kind, o.Index = sass.Constant, int(bank)
	}
	addSuffixes(text[end+1:], o)
	for term := range strings.SplitSeq(strings.ReplaceAll(text[last+1:end], "-", "+-"), "+") {
		if value, ok := parseInteger(term); ok || term == "" {
			o.Value += value
			continue
		}
		name, suffixes, _ := strings.Cut(term, ".")
		switch reg, err := parseRegister(name); {
		case err != nil:
			if o.Name == "" || o.Kind == sass.Constant {
				return err
			}
		case reg <= sass.RZ:
			o.Reg = reg
			addSuffixes(suffixes, o)
		case reg <= sass.URZ:
			o.Uniform = reg
		default:
			return errors.New("a predicate cannot be an address")
		}
	}
	return nil
}
