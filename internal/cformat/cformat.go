// Package cformat formats a device-side printf: a C format string, with its arguments packed in memory.
package cformat

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// Memory is where the arguments and the strings are.
type Memory interface {
	Uint64(address uint64) uint64
	String(address uint64) string
}

var conversion = regexp.MustCompile(`%([-+ #0]*)(\*|\d{0,4})(\.(?:\*|\d{0,4}))?(hh|h|ll|l|z|t|j)?([%cdiouxXpeEfFgGaAs])`)

// arguments walks over values that are each aligned to their size.
type arguments struct {
	Memory
	next  uint64
	count int
}

func (a *arguments) take(size uint64) uint64 {
	at := (a.next + size - 1) / size * size
	a.next, a.count = at+size, a.count+1
	return a.Uint64(at) & (math.MaxUint64 >> (64 - 8*size))
}

// Sprintf returns the text, and the number of arguments that it used.
func Sprintf(format string, address uint64, memory Memory) (string, int) {
	args := &arguments{Memory: memory, next: address}
	text := conversion.ReplaceAllStringFunc(format, func(spec string) string {
		m := conversion.FindStringSubmatch(spec)
		star := func(field string) string {
			if strings.HasSuffix(field, "*") {
				return strings.TrimSuffix(field, "*") + fmt.Sprint(int32(args.take(4))%10000)
			}
			return field
		}
		return args.convert("%"+m[1]+star(m[2]), star(m[3]), m[4], m[5])
	})
	return text, args.count
}

func (a *arguments) convert(prefix, precision, length, verb string) string {
	if strings.HasPrefix(precision, ".-") {
		precision = ""
	}
	switch verb {
	case "%":
		return "%"
	case "c":
		return fmt.Sprintf(prefix+"s", []byte{byte(a.take(4))})
	case "s":
		return fmt.Sprintf(prefix+precision+"s", a.String(a.take(8)))
	case "p":
		return fmt.Sprintf(prefix+"s", fmt.Sprintf("%#x", a.take(8)))
	case "d", "i", "o", "u", "x", "X":
		bits := cmp.Or(map[string]uint64{"hh": 8, "h": 16, "": 32}[length], 64)
		value := a.take(max(bits/8, 4)) << (64 - bits)
		if verb == "d" || verb == "i" {
			return fmt.Sprintf(prefix+precision+"d", int64(value)>>(64-bits))
		}
		return fmt.Sprintf(prefix+precision+strings.ReplaceAll(verb, "u", "d"), value>>(64-bits))
	}
	value := math.Float64frombits(a.take(8))
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return fmt.Sprintf(prefix+"s", strings.ToLower(strings.TrimPrefix(fmt.Sprint(value), "+")))
	case verb == "a" || verb == "A":
		return fmt.Sprintf(prefix+precision+map[string]string{"a": "x", "A": "X"}[verb], value)
	}
	return fmt.Sprintf(prefix+cmp.Or(precision, ".6")+verb, value)
}
