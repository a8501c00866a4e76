package value

import (
	"errors"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxDigits bounds the digits and the exponent of a number, since exact comparison expands both.
const maxDigits = 400

func checkSize(n Number) error {
	digits, exponent := string(n), 0
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(digits[i+1:]) // out of range gives the largest int of that sign
	}
	if len(digits) > maxDigits || exponent > maxDigits || exponent < -maxDigits {
		return errors.New("a number has more than 400 digits")
	}
	return nil
}

// Rat returns v exactly, if it is a number.
func Rat(v Value) (*big.Rat, bool) {
	n, ok := v.(Number)
	if !ok {
		return nil, false
	}
	return new(big.Rat).SetString(string(n))
}

// Equal reports whether a and b are the same JSON value: 1.0 equals 1, and "1" does not.
func Equal(a, b Value) bool {
	switch a := a.(type) {
	case Number:
		x, _ := Rat(a)
		y, ok := Rat(b)
		return ok && x != nil && x.Cmp(y) == 0
	case Array:
		b, ok := b.(Array)
		return ok && slices.EqualFunc(a, b, Equal)
	case Object:
		b, ok := b.(Object)
		return ok && maps.EqualFunc(a, b, Equal)
	default:
		return a == b
	}
}

// Contains reports whether part is whole, or a whole value at any depth inside it.
func Contains(whole, part Value) bool {
	if Equal(whole, part) {
		return true
	}
	switch whole := whole.(type) {
	case Array:
		return slices.ContainsFunc(whole, func(element Value) bool { return Contains(element, part) })
	case Object:
		for _, member := range whole {
			if Contains(member, part) {
				return true
			}
		}
	}
	return false
}
