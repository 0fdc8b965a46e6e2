package render

import (
	"cmp"
	"regexp"
	"time"

	"github.com/osteele/tuesday"
)

// paddedField finds a strftime width such as %9999999d, which would be padded out in full.
var paddedField = regexp.MustCompile(`%[^a-zA-Z%]*\d{3}`)

// formatDate shows an instant in the recipient's zone. A date or time with no zone is shown as written.
func formatDate(scope *Scope, input any, args []any) (any, error) {
	format := cmp.Or(textArg(args, 0), time.DateOnly)
	if paddedField.MatchString(format) {
		return nil, errTooMuchWork
	}
	instant, ok := timeOf(scope, input)
	if !ok {
		return nil, &Failure{Kind: Broken, Message: "date needs a value like 2027-01-31 or 2027-01-31T09:00:00Z"}
	}
	if format == time.DateOnly {
		return instant.Format(format), nil
	}
	return tuesday.Strftime(format, instant)
}

func timeOf(scope *Scope, input any) (time.Time, bool) {
	zone := cmp.Or(scope.Zone, time.UTC)
	if seconds, ok := input.(int); ok {
		return time.Unix(int64(seconds), 0).In(zone), true
	}
	text := textOf(input)
	if text == "now" || text == "today" {
		return scope.Now.In(zone), true
	}
	if instant, err := time.Parse(time.RFC3339, text); err == nil {
		return instant.In(zone), true
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"} {
		if local, err := time.ParseInLocation(layout, text, zone); err == nil {
			return local, true
		}
	}
	return time.Time{}, false
}
