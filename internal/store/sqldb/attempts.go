package sqldb

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidings/tidings/internal/delivery"
)

// Attempts are written twice for each message. As lines they take half the room of JSON, and a tenth of the time.

func attemptsText(attempts []delivery.Attempt) string {
	text := make([]byte, 0, 256)
	for _, a := range attempts {
		for _, field := range [...]string{a.Claim, a.Provider, a.From, string(a.Outcome), a.Detail} {
			text = append(append(text, attemptEscaper.Replace(field)...), '\t')
		}
		text = append(strconv.AppendInt(text, millis(a.StartedAt), 10), '\t')
		text = append(strconv.AppendInt(text, millis(a.EndedAt), 10), '\n')
	}
	return string(text)
}

var attemptEscaper = strings.NewReplacer("\t", " ", "\n", " ")

// attemptsColumn reads what attemptsText wrote.
type attemptsColumn struct{ into *[]delivery.Attempt }

func (c attemptsColumn) Scan(value any) error {
	text, _ := value.(string)
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) < 7 {
			return fmt.Errorf("an attempt is stored with %d fields", len(fields))
		}
		a := delivery.Attempt{Claim: fields[0], Provider: fields[1], From: fields[2], Outcome: delivery.Outcome(fields[3]), Detail: fields[4]}
		started, startErr := strconv.ParseInt(fields[5], 10, 64)
		ended, endErr := strconv.ParseInt(fields[6], 10, 64)
		if err := cmp.Or(startErr, endErr, timeColumn{&a.StartedAt}.Scan(started), timeColumn{&a.EndedAt}.Scan(ended)); err != nil {
			return err
		}
		*c.into = append(*c.into, a)
	}
	return nil
}
