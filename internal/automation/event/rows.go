package event

import (
	"context"
	"strings"

	"github.com/tidings/tidings/internal/work"
)

// The events of one call share rows of the ready list, whose subjects list their keys.
const (
	// leastShared is the fewest that share. The lane of batches has few places, which small ones would use badly.
	leastShared = 20
	// mostInRow and mostBytesInRow bound what a worker has in memory.
	mostInRow      = 100
	mostBytesInRow = 256 << 10
	betweenKeys    = ","
)

func rowOf(unit string, keys ...string) work.Item {
	lane := work.Events
	if len(keys) > 1 {
		lane = work.EventBatches
	}
	return work.Item{
		Flow:    work.Flow{Unit: unit, Lane: lane},
		Key:     keys[0],
		Stage:   work.Event,
		Subject: strings.Join(keys, betweenKeys),
	}
}

func keysOf(row work.Item) []string { return strings.Split(row.Subject, betweenKeys) }

// ownRows gives each event a row.
func ownRows(records []*Record) (rows []work.Item) {
	for _, r := range records {
		rows = append(rows, rowOf(r.BusinessUnit, r.Key))
	}
	return rows
}

// sharedRows is for events that have just come, and so know their size.
func sharedRows(records []*Record) (rows []work.Item) {
	byUnit := map[string][]*Record{}
	for _, r := range records {
		byUnit[r.BusinessUnit] = append(byUnit[r.BusinessUnit], r)
	}
	for unit, ofUnit := range byUnit {
		if len(ofUnit) < leastShared {
			rows = append(rows, ownRows(ofUnit)...)
			continue
		}
		var keys []string
		bytes := 0
		for _, r := range ofUnit {
			isFull := len(keys) == mostInRow || bytes+r.size > mostBytesInRow
			if isFull && keys != nil {
				rows = append(rows, rowOf(unit, keys...))
				keys, bytes = nil, 0
			}
			keys = append(keys, r.Key)
			bytes += r.size
		}
		rows = append(rows, rowOf(unit, keys...))
	}
	return rows
}

// splitFailed gives a row to each event of a shared row that has failed, so that one which always fails comes to be
// tried alone. It returns the other items.
func (s *Service) splitFailed(
	ctx context.Context,
	items []work.Item,
	report func(work.Item, work.Outcome),
) (others []work.Item, err error) {
	for _, item := range items {
		if item.Lane != work.EventBatches || item.Repeats == 0 {
			others = append(others, item)
			continue
		}
		var rows []work.Item
		for _, key := range keysOf(item) {
			row := rowOf(item.Unit, key)
			row.Key = item.Key + "/" + key
			rows = append(rows, row)
		}
		if err := s.Ready.Add(ctx, rows...); err != nil {
			return nil, err
		}
		report(item, work.Outcome{})
	}
	return others, nil
}
