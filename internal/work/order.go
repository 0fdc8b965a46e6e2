package work

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"
)

// KeyInOrder returns a key that sorts by a time. Rows that are made together then lie together, so that a commit
// writes few pages, and those that fall due at one instant are leased in that order.
func KeyInOrder(at time.Time, id string) string {
	const base = 36
	return strconv.FormatInt(at.UnixMicro(), base) + "-" + id
}

// Oldest returns when the first row of each flow in some lanes is due, or was. That includes the rows that this
// process has leased.
func (l *List) Oldest(ctx context.Context, lanes ...Lane) (map[Flow]time.Time, error) {
	oldest, err := l.store.Survey(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(oldest, func(flow Flow, _ time.Time) bool { return !slices.Contains(lanes, flow.Lane) })
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, row := range l.out {
		if slices.Contains(lanes, row.flow.Lane) {
			oldest[row.flow] = Earlier(oldest[row.flow], row.fellDue)
		}
	}
	return oldest, nil
}
