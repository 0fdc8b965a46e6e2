package input

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/lib/problem"
)

// Duration is a length of time, written like 90s, 15m or 7d.
type Duration time.Duration

const day = 24 * time.Hour

// UnmarshalText reads what time.ParseDuration does, and whole days.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if digits, ok := strings.CutSuffix(string(text), "d"); ok {
		var days int64
		days, err = strconv.ParseInt(digits, 10, 16)
		parsed = time.Duration(days) * day
	}
	if err != nil {
		return problem.Invalid("", "must be a duration such as 90s, 15m or 7d")
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes whole days as days.
func (d Duration) MarshalText() ([]byte, error) {
	if time.Duration(d)%day == 0 {
		return []byte(strconv.FormatInt(int64(time.Duration(d)/day), 10) + "d"), nil
	}
	return []byte(withoutZeros.Replace(time.Duration(d).String())), nil
}

// String gives the written form.
func (d Duration) String() string {
	text, _ := d.MarshalText()
	return string(text)
}

// CheckWithin refuses a duration outside two bounds.
func (d Duration) CheckWithin(field string, shortest, longest time.Duration) error {
	if time.Duration(d) < shortest || time.Duration(d) > longest {
		return problem.Invalid(field, "must be from %s to %s", Duration(shortest), Duration(longest))
	}
	return nil
}

var withoutZeros = strings.NewReplacer("h0m0s", "h", "m0s", "m")
