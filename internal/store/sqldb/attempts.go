package sqldb

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/provider"
)

// Attempts are written twice for each message. As lines they take half the room of JSON, and a tenth of the time.

// sameID stands for the provider id that the message's own column has. Any other id has an equals sign before it.
const sameID = "*"

func attemptsText(s *message.State) string {
	text := make([]byte, 0, 256)
	for _, a := range s.Attempts {
		id := sameID
		if a.ProviderMessageID != s.ProviderMessageID {
			id = "=" + a.ProviderMessageID
		}
		for _, field := range [...]string{a.Claim, a.Provider, a.From, string(a.Outcome), a.Detail, id, string(a.Progress), a.ProgressDetail, a.WaitedFor} {
			text = append(append(text, attemptEscaper.Replace(field)...), '\t')
		}
		text = append(strconv.AppendInt(text, int64(a.Segments), 10), '\t')
		text = append(strconv.AppendInt(text, millis(a.StartedAt), 10), '\t')
		text = append(strconv.AppendInt(text, millis(a.EndedAt), 10), '\t')
		text = append(text, a.Digest...)
		text = append(appendRareFields(text, &a), '\n')
	}
	return string(text)
}

// appendRareFields leaves out the empty ones at the end.
func appendRareFields(text []byte, a *message.Attempt) []byte {
	fields := []string{a.Tie, "", attemptEscaper.Replace(a.ReplyTo)}
	if a.Released {
		fields[1] = "released"
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	for _, field := range fields {
		text = append(append(text, '\t'), field...)
	}
	return text
}

var attemptEscaper = strings.NewReplacer("\t", " ", "\n", " ")

// attemptsColumn reads what attemptsText wrote. It must come after the provider id.
type attemptsColumn struct{ into *message.State }

func (c attemptsColumn) Scan(value any) error {
	text, _ := value.(string)
	for line := range strings.Lines(strings.TrimLeft(text, " ")) { // a new row may have room in their place
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(f) < 12 {
			return fmt.Errorf("an attempt is stored with %d fields", len(f))
		}
		a := message.Attempt{
			Claim:             f[0],
			Provider:          f[1],
			From:              f[2],
			Outcome:           provider.Outcome(f[3]),
			Detail:            f[4],
			ProviderMessageID: strings.TrimPrefix(f[5], "="),
			Progress:          provider.Progress(f[6]),
			ProgressDetail:    f[7],
			WaitedFor:         f[8],
		}
		if len(f) > 12 { // the first format has none
			a.Digest = f[12]
		}
		if len(f) > 13 {
			a.Tie = f[13]
		}
		a.Released = len(f) > 14 && f[14] != ""
		if len(f) > 15 {
			a.ReplyTo = f[15]
		}
		if f[5] == sameID {
			a.ProviderMessageID = c.into.ProviderMessageID
		}
		segments, err := strconv.Atoi(f[9])
		if err != nil {
			return err
		}
		started, err := strconv.ParseInt(f[10], 10, 64)
		if err != nil {
			return err
		}
		ended, err := strconv.ParseInt(f[11], 10, 64)
		if err != nil {
			return err
		}
		if err := (timeColumn{&a.StartedAt}).Scan(started); err != nil {
			return err
		}
		if err := (timeColumn{&a.EndedAt}).Scan(ended); err != nil {
			return err
		}
		a.Segments = segments
		c.into.Attempts = append(c.into.Attempts, a)
	}
	return nil
}
