package reminder

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/condition"
	"github.com/tidings/tidings/internal/entity"
	"github.com/tidings/tidings/internal/input"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/schedule"
)

const day = 24 * time.Hour

// wish is a reminder that the rules and the snapshot call for.
type wish struct {
	Coordinates
	rule   *catalog.Current
	dueAt  time.Time
	offset time.Duration
	// flaw is the reason of a wish that only notes why nothing could be planned.
	flaw, detail string
}

func (w *wish) isLate(now time.Time) bool {
	return now.Sub(w.dueAt) > cmp.Or(time.Duration(w.rule.Reminder.Lateness), day)
}

// intent is all that is called for about one entity.
type intent struct {
	snapshot *entity.Snapshot
	wishes   map[string]*wish
	// absent says, for each rule, why a reminder of it that is not wished for should end.
	absent map[string]string
	fault  error
}

// intentOf is pure. Snapshot is nil for an entity that has never had a state.
func intentOf(rules []*catalog.Current, snapshot *entity.Snapshot, zone *time.Location) *intent {
	in := &intent{snapshot: snapshot, wishes: map[string]*wish{}, absent: map[string]string{}}
	for _, t := range rules {
		if snapshot == nil || t.Reminder.EntityType != snapshot.Type {
			continue
		}
		for _, w := range in.follow(t, zone) {
			w.Key, w.Type, w.rule = snapshot.Key, t.Key, t
			in.wishes[w.id()] = w
		}
	}
	return in
}

func (in *intent) follow(t *catalog.Current, zone *time.Location) (wishes []*wish) {
	rule, payload := t.Reminder, in.snapshot.Payload
	if in.absent[t.Key] = ReasonDeleted; payload == nil {
		return nil
	}
	value := fieldOf(payload, rule.Date)
	if in.absent[t.Key] = ReasonDateMoved; value == nil || value == "" {
		return nil
	}
	holds, err := condition.While.Holds(rule.While, condition.Facts{Payload: payload, Entity: payload})
	if err != nil {
		in.absent[t.Key], in.fault = ReasonBadRule, cmp.Or(in.fault, fmt.Errorf("%s: %w", t.Key, err))
		return []*wish{{flaw: ReasonBadRule, detail: err.Error()}}
	} else if !holds {
		in.absent[t.Key] = ReasonCondition
		return nil
	}
	text := problem.Excerpt(fmt.Sprint(value), 100)
	date, base, ok := readDate(text, rule, zone)
	if !ok {
		detail := fmt.Sprintf("%s is %q, and must be a date such as 2027-01-31 or a time such as 2027-01-31T09:00:00Z", rule.Date, text)
		return []*wish{{Coordinates: Coordinates{Date: text}, flaw: ReasonBadDate, detail: detail}}
	}
	offsets := rule.Offsets
	if len(offsets) == 0 {
		offsets = []input.Duration{0}
	}
	for _, offset := range offsets {
		name, _ := offset.MarshalText()
		w := &wish{Coordinates: Coordinates{Offset: string(name), Date: date}, offset: time.Duration(offset)}
		// Days go by the calendar, and what is less by the clock.
		if w.dueAt = base.instant; w.offset/day != 0 {
			w.dueAt = schedule.Instant(base.wall.Add(w.offset/day*day), zone)
		}
		w.dueAt = w.dueAt.Add(w.offset % day).Truncate(time.Millisecond)
		wishes = append(wishes, w)
	}
	return wishes
}

func fieldOf(payload map[string]any, path string) any {
	if value, present := payload[path]; present {
		return value
	}
	first, rest, _ := strings.Cut(path, ".")
	if inner, isObject := payload[first].(map[string]any); isObject {
		return fieldOf(inner, rest)
	} else if first == "payload" { // as a condition names it
		return fieldOf(payload, rest)
	}
	return nil
}

type moment struct{ wall, instant time.Time }

// readDate returns a date's one spelling, and the moment that its offsets count from.
func readDate(text string, rule *catalog.ReminderPath, zone *time.Location) (date string, m moment, ok bool) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		date, m = at.UTC().Format(time.RFC3339), moment{schedule.Wall(at, zone), at.UTC()}
	} else if wall, isWall := schedule.ParseWall(text); isWall {
		// Many programs write a date as its midnight.
		if date = wall.Format("2006-01-02T15:04:05"); wall.Equal(wall.Truncate(day)) {
			at := rule.TimeOfDay().SinceMidnight()
			date, wall = wall.Format(time.DateOnly), wall.Add(at)
		}
		m = moment{wall, schedule.Instant(wall, zone)}
	}
	return date, m, m.wall.Year() >= 1900 && m.wall.Year() < 9900
}
