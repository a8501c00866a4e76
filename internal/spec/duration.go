package spec

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Duration is written as 20s, 5m, 1h30m or 7d.
type Duration time.Duration

const day = 24 * time.Hour

// UnmarshalJSON refuses a bare number in the same words as any other mistake, since it has no unit.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	return d.UnmarshalText(bytes.Trim(data, `"`))
}

// Or returns d, or the fallback when d is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

func (d Duration) String() string {
	if d > 0 && time.Duration(d)%day == 0 {
		return fmt.Sprintf("%dd", time.Duration(d)/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. The empty text leaves d unset.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		parsed = time.Duration(n) * day
	}
	if len(text) > 0 && (err != nil || parsed < 0) {
		return fmt.Errorf("%q is not a length of time; write it like 20s, 5m, 2h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}
