package azure

import (
	"context"
	"time"

	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
)

type storedEvent struct {
	event.Record
	StoredHash    string       `json:"hash"`
	StoredPayload input.Object `json:"payload,omitzero"`
}

type eventStore struct{ *table[storedEvent] }

// Events returns the record store of events.
func (t *Tables) Events() event.Store {
	s := eventStore{tableOf[storedEvent](t, historyTable)}
	s.entries = func(r *record[storedEvent]) []address {
		if e := r.value; e.Status == event.Parked {
			return forUnitAndAll("Parked", e.BusinessUnit, falling(e.ReceivedAt)+e.Key, r.Version)
		}
		return nil
	}
	return s
}

const eventPrefix = "Event_"

func eventAt(key string) address { return address{eventPrefix + escape(key), ""} }

func eventOf(r *record[storedEvent]) *event.Record {
	e := r.value.Record
	e.Hash = r.value.StoredHash
	e.Payload = r.value.StoredPayload
	e.Version = r.Version
	return &e
}

func (s eventStore) Ensure(ctx context.Context, records []*event.Record) error {
	stored := mapped(records, func(r *event.Record) *storedEvent { return &storedEvent{*r, r.Hash, r.Payload} })
	earlier, err := s.ensure(ctx, stored, func(e *storedEvent) address { return eventAt(e.Key) })
	if err != nil {
		return err
	}
	for i, r := range records {
		if earlier[i] == nil {
			r.Version = 1
		}
	}
	return nil
}

func (s eventStore) Get(ctx context.Context, keys []string) (map[string]*event.Record, error) {
	return byKey(ctx, s.table, keys, eventAt, eventOf)
}

func (s eventStore) Advance(ctx context.Context, records []*event.Record) ([]bool, error) {
	all := mapped(records, func(r *event.Record) address { return eventAt(r.Key) })
	return s.update(ctx, all, func(i int, stored *record[storedEvent]) (*storedEvent, bool) {
		if stored == nil || stored.Version != records[i].Version {
			return nil, false
		}
		next := *stored.value
		next.Record = *records[i]
		if next.Status == event.Processed {
			next.StoredPayload = nil
		}
		return &next, true
	})
}

func (s eventStore) Parked(ctx context.Context, unit string, p page.Request) (page.Of[*event.Record], error) {
	listed, err := s.list(ctx, span{run: runOf("Parked", unit)}, p, nil)
	return pageOf(listed, eventOf), err
}

func (s eventStore) Expire(ctx context.Context, before time.Time, after string, limit int) (string, error) {
	return s.expire(
		ctx,
		eventPrefix,
		after,
		limit,
		func(e *storedEvent) bool { return e.Status == event.Processed && e.ReceivedAt.Before(before) },
	)
}

// expire deletes the old ones among the next records whose partitions have a prefix.
func (t *table[T]) expire(ctx context.Context, prefix, after string, limit int, isOld func(*T) bool) (string, error) {
	found, next, err := t.walk(ctx, prefix, prefix+last, after, limit)
	if err != nil {
		return "", err
	}
	var old []address
	for _, r := range found {
		if isOld(r.value) {
			old = append(old, r.address)
		}
	}
	return next, t.remove(ctx, old)
}

func (s eventStore) Rewrite(ctx context.Context, r *event.Record) (bool, error) {
	written, err := s.update(
		ctx,
		[]address{eventAt(r.Key)},
		func(_ int, stored *record[storedEvent]) (*storedEvent, bool) {
			return &storedEvent{*r, r.Hash, r.Payload}, stored != nil && stored.Version == r.Version
		},
	)
	return err == nil && written[0], err
}

func (s eventStore) Walk(ctx context.Context, after string, limit int) ([]*event.Record, string, error) {
	found, next, err := s.walk(ctx, eventPrefix, eventPrefix+last, after, limit)
	return mapped(found, eventOf), next, err
}
