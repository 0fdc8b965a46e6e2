package storetest

import (
	"testing"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
)

// Events is the suite of event.Store.
func Events(t *testing.T, open func(*testing.T) event.Store) {
	run := cases(t, open)
	record := func(key, unit string, seconds int) *event.Record {
		return &event.Record{
			Key:        key,
			Envelope:   event.Envelope{BusinessUnit: unit},
			ReceivedAt: at(seconds),
			Status:     event.Pending,
			Hash:       unit,
			Payload:    input.Object{"name": "Hà"},
		}
	}
	get := func(t *testing.T, s event.Store, key string) *event.Record {
		return must(s.Get(t.Context(), []string{key}))(t)[key]
	}
	run(
		"the first record stands, one racer advances it, and processing drops its payload",
		func(t *testing.T, s event.Store) {
			first, second := record("a", "north", 1), record("a", "south", 2)
			check(t, s.Ensure(t.Context(), []*event.Record{first}))
			check(t, s.Ensure(t.Context(), []*event.Record{second}))
			stored := get(t, s, "a")
			equal(t, "versions", []int{first.Version, second.Version}, []int{stored.Version, 0})
			equal(t, "stored", []any{stored.Hash, stored.Payload["name"]}, []any{"north", "Hà"})
			winner := onlyWinner(t, race(t, func(racer int) (bool, error) {
				mine := *stored
				mine.Status, mine.Failures = event.Processed, racer
				written, err := s.Advance(t.Context(), []*event.Record{&mine})
				return err == nil && written[0], err
			}))
			stored = get(t, s, "a")
			equal(t, "advanced", []int{stored.Failures, len(stored.Payload)}, []int{winner, 0})
		},
	)
	run("a walk brings payloads, which can be rewritten once from what was read", func(t *testing.T, s event.Store) {
		check(
			t,
			s.Ensure(t.Context(), []*event.Record{record("a", "north", 1), record("b", "north", 2), record("c", "north", 3)}),
		)
		toTheEnd(t, func(after string) (string, error) {
			found, next, err := s.Walk(t.Context(), after, 2)
			for _, r := range found {
				r.Payload = input.Object{"was": r.Payload["name"]}
				equal(
					t,
					"written",
					[]bool{must(s.Rewrite(t.Context(), r))(t), must(s.Rewrite(t.Context(), r))(t)},
					[]bool{true, false},
				)
			}
			return next, err
		})
		for _, key := range []string{"a", "b", "c"} {
			equal(t, key, get(t, s, key).Payload, input.Object{"was": "Hà"})
		}
	})
	run("only processed events expire", func(t *testing.T, s event.Store) {
		all := []*event.Record{
			record("a", "north", 1),
			record("b", "north", 1),
			record("c", "north", 5),
			record("d", "north", 1),
		}
		all[0].Status = event.Processed
		all[2].Status = event.Processed
		all[3].Status = event.Processed
		check(t, s.Ensure(t.Context(), all))
		toTheEnd(t, func(after string) (string, error) { return s.Expire(t.Context(), at(5), after, 2) })
		sameList(t, "left", keysOf(must(s.Get(t.Context(), []string{"a", "b", "c", "d"}))(t)), "b", "c")
	})
	run("parked events are listed newest first", func(t *testing.T, s event.Store) {
		check(
			t,
			s.Ensure(
				t.Context(),
				[]*event.Record{
					record("a", "north", 2),
					record("b", "south", 3),
					record("c", "north", 1),
					record("d", "north", 4),
				},
			),
		)
		for _, key := range []string{"a", "b", "c"} {
			r := get(t, s, key)
			r.Status = event.Parked
			must(s.Advance(t.Context(), []*event.Record{r}))(t)
		}
		for unit, want := range map[string][]string{"": {"b", "a", "c"}, "north": {"a", "c"}} {
			list := func(p page.Request) (page.Of[*event.Record], error) { return s.Parked(t.Context(), unit, p) }
			sameList(t, unit, each(allPages(t, list), func(r *event.Record) string { return r.Key }), want...)
			refusesBadCursors(t, list)
		}
	})
}

// Entities is the suite of entity.Store.
func Entities(t *testing.T, open func(*testing.T) entity.Store) {
	run := cases(t, open)
	k := entity.Key{BusinessUnit: "north", Type: "invoice", ID: "1"}
	run("a snapshot is replaced only under the stamp that was read", func(t *testing.T, s entity.Store) {
		stamped := func(stamp string) *entity.Snapshot {
			return &entity.Snapshot{Key: k, Stamp: stamp, OccurredAt: at(1), Payload: input.Object{"by": stamp}}
		}
		check(t, s.PutSnapshots(t.Context(), []*entity.Snapshot{stamped("9")}))
		check(t, s.ReplaceSnapshot(t.Context(), stamped("2"), "9"))
		check(t, s.ReplaceSnapshot(t.Context(), stamped("3"), "9"))
		stored := must(s.Snapshots(t.Context(), []entity.Key{k}))(t)[k]
		equal(t, "stored", []any{stored.Stamp, stored.Payload["by"]}, []any{"2", "2"})
	})
	run("of two entries under one stamp in a batch, the later stands", func(t *testing.T, s entity.Store) {
		entry := func(stamp, id string) *entity.Entry { return &entity.Entry{Entity: k, Stamp: stamp, ID: id} }
		check(t, s.PutEntries(t.Context(), []*entity.Entry{entry("1", "a"), entry("2", "b"), entry("1", "c")}))
		listed := must(s.Entries(t.Context(), k, page.Request{}))(t).Items
		sameList(t, "entries", each(listed, func(e *entity.Entry) string { return e.ID }), "b", "c")
	})
	run("the latest stamp wins, in a batch and in a race", func(t *testing.T, s entity.Store) {
		stamped := func(n int) *entity.Snapshot { return &entity.Snapshot{Key: k, Stamp: string(rune('A' + n))} }
		race(t, func(racer int) (bool, error) {
			return true, s.PutSnapshots(t.Context(), []*entity.Snapshot{stamped(racer), stamped(racer + racers), stamped(0)})
		})
		equal(t, "stamp", must(s.Snapshots(t.Context(), []entity.Key{k}))(t)[k].Stamp, stamped(2*racers-1).Stamp)
	})
	run("keys stay within their business unit", func(t *testing.T, s entity.Store) {
		next := entity.Key{BusinessUnit: "north", Type: "room", ID: "1"}
		check(
			t,
			s.PutSnapshots(
				t.Context(),
				[]*entity.Snapshot{{Key: next}, {Key: k}, {Key: entity.Key{BusinessUnit: "north2", Type: "a", ID: "1"}}},
			),
		)
		equal(t, "first", must(s.Keys(t.Context(), entity.Key{BusinessUnit: "north"}, 1))(t), []entity.Key{k})
		equal(t, "rest", must(s.Keys(t.Context(), k, 9))(t), []entity.Key{next})
	})
	run("history expires by its stamps, and is erased by entity", func(t *testing.T, s entity.Store) {
		other := entity.Key{BusinessUnit: "north", Type: "invoice", ID: "10"}
		state := input.Object{"name": "Hà"}
		for _, of := range []entity.Key{k, other} {
			check(
				t,
				s.PutEntries(
					t.Context(),
					[]*entity.Entry{{Entity: of, Stamp: "1"}, {Entity: of, Stamp: "2"}, {Entity: of, Stamp: "3"}},
				),
			)
			check(t, s.PutSnapshots(t.Context(), []*entity.Snapshot{{Key: of, Stamp: "3", Payload: state}}))
		}
		toTheEnd(t, func(after string) (string, error) { return s.Expire(t.Context(), "2", after, 2) })
		check(t, s.Erase(t.Context(), k))
		for of, want := range map[entity.Key][]string{k: nil, other: {"3", "2"}} {
			sameList(
				t,
				"stamps",
				each(
					must(s.Entries(t.Context(), of, page.Request{}))(t).Items,
					func(e *entity.Entry) string { return e.Stamp },
				),
				want...)
			snapshot := must(s.Snapshots(t.Context(), []entity.Key{of}))(t)[of]
			equal(t, "snapshot", []any{snapshot.Stamp, snapshot.Payload != nil}, []any{"3", of == other})
		}
	})
	run("history has one entry for each stamp", func(t *testing.T, s entity.Store) {
		state := input.Object{"status": "open"}
		for range 2 {
			check(
				t,
				s.PutEntries(
					t.Context(),
					[]*entity.Entry{
						{Entity: k, Stamp: "2"},
						{Entity: k, Stamp: "3", Deleted: true},
						{Entity: k, Stamp: "1", Payload: state},
					},
				),
			)
		}
		list := func(p page.Request) (page.Of[*entity.Entry], error) { return s.Entries(t.Context(), k, p) }
		sameList(t, "stamps", each(allPages(t, list), func(e *entity.Entry) string { return e.Stamp }), "3", "2", "1")
		for stamp, want := range map[string]input.Object{"1": nil, "3": state, "4": nil} {
			equal(t, "before "+stamp, must(s.StateBefore(t.Context(), k, stamp))(t), want)
		}
	})
}
