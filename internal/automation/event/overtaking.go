package event

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/work"
)

// A business unit's events come through two lanes, and one may be far behind the other. An event that brings its
// entity's state does not mind. One that reads the state or ends it waits for what came before it in the other lane.

const overtakingPause = 250 * time.Millisecond

func (r *Record) dependsOnEarlier() bool {
	hasPayload := r.Payload != nil || r.PayloadDigest != ""
	return r.Status == Pending && (!hasPayload || r.isDelete())
}

func otherFlowOf(row work.Item) work.Flow {
	if row.Lane == work.Events {
		return work.Flow{Unit: row.Unit, Lane: work.EventBatches}
	}
	return work.Flow{Unit: row.Unit, Lane: work.Events}
}

// putOffOvertakers takes the events of the rows that must wait out of stored, and returns the other items.
// A row that is put off is no longer older than anything, so two never wait for each other.
func (s *Service) putOffOvertakers(
	ctx context.Context,
	items []work.Item,
	stored map[string]*Record,
	report func(work.Item, work.Outcome),
) (others []work.Item, err error) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(stored)), (*Record).dependsOnEarlier) {
		return items, nil
	}
	oldest, err := s.Ready.Oldest(ctx, work.Events, work.EventBatches)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		since, hasRows := oldest[otherFlowOf(item)]
		wouldOvertake := func(key string) bool {
			r := stored[key]
			return r != nil && r.dependsOnEarlier() && !since.After(r.ReceivedAt)
		}
		keys := keysOf(item)
		if !hasRows || !slices.ContainsFunc(keys, wouldOvertake) {
			others = append(others, item)
			continue
		}
		for _, key := range keys {
			delete(stored, key)
		}
		report(item, work.Outcome{At: time.Now().Add(overtakingPause)})
	}
	return others, nil
}
