package event

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/lib/problem"
)

// maxAhead allows for a host's clock. An event that is dated later would outrank all that really follow it.
const maxAhead = 15 * time.Minute

func isAhead(at time.Time) bool { return time.Until(at) > maxAhead }

func checkNotAhead(occurredAt time.Time) error {
	if !isAhead(occurredAt) {
		return nil
	}
	return problem.Invalid(
		"occurredAt",
		"is more than 15 minutes in the future; give the time of the change, with its zone",
	)
}

// Thawing is an entity.Store that frees, as it meets them, the snapshots which an event dated ahead has frozen.
// Such events are refused, so only a database that once took them has any. A writer must read a snapshot first.
type Thawing struct {
	entity.Store
	Events Store
}

// Snapshots implements entity.Store.
func (t Thawing) Snapshots(ctx context.Context, keys []entity.Key) (map[entity.Key]*entity.Snapshot, error) {
	found, err := t.Store.Snapshots(ctx, keys)
	if err != nil {
		return nil, err
	}
	for k, snapshot := range found {
		if !isAhead(snapshot.OccurredAt) {
			continue
		}
		if found[k], err = t.thaw(ctx, snapshot); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// thaw takes the newest state with a sound date, unless an event dated ahead was the last to arrive.
// That one's state then stands, until any other comes.
func (t Thawing) thaw(ctx context.Context, frozen *entity.Snapshot) (*entity.Snapshot, error) {
	states, err := page.Collect(
		func(p page.Request) (page.Of[*entity.Entry], error) { return t.Entries(ctx, frozen.Key, p) },
	)
	if err != nil {
		return nil, err
	}
	states = slices.DeleteFunc(states, func(e *entity.Entry) bool { return e.Payload == nil && !e.Deleted })
	last, arrivedAt, err := t.lastToArrive(ctx, states)
	if err != nil {
		return nil, err
	}
	freed := *frozen
	freed.Stamp, freed.OccurredAt = "", cmp.Or(arrivedAt, clock.Now())
	if i := slices.IndexFunc(states, func(e *entity.Entry) bool { return !isAhead(e.OccurredAt) }); i >= 0 {
		sound := states[i]
		freed.Stamp = sound.Stamp
		freed.OccurredAt = sound.OccurredAt
		freed.Site = sound.Site
		freed.Payload = sound.Payload
	}
	if last != nil && isAhead(last.OccurredAt) {
		freed.Site, freed.Payload = last.Site, last.Payload
	}
	return &freed, t.ReplaceSnapshot(ctx, &freed, frozen.Stamp)
}

// lastToArrive returns nil when none of the events is still on record.
func (t Thawing) lastToArrive(
	ctx context.Context,
	entries []*entity.Entry,
) (last *entity.Entry, at time.Time, err error) {
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.Event
	}
	records, err := t.Events.Get(ctx, keys)
	for _, e := range entries {
		if r := records[e.Event]; r != nil && r.ReceivedAt.After(at) {
			last, at = e, r.ReceivedAt
		}
	}
	return last, at, err
}
