package storetest

import (
	"testing"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/automation/reminder"
	"github.com/tidings/tidings/internal/automation/report"
	"github.com/tidings/tidings/internal/lib/page"
)

// Reminders is the suite of reminder.Store.
func Reminders(t *testing.T, open func(*testing.T) reminder.Store) {
	run, idOf := cases(t, open), func(r *reminder.Reminder) string { return r.ID }
	one := func(id, unit string, seconds int, status reminder.Status) *reminder.Reminder {
		return &reminder.Reminder{
			ID:          id,
			Coordinates: reminder.Coordinates{Key: entity.Key{BusinessUnit: unit, Type: "invoice", ID: "1"}},
			DueAt:       at(seconds),
			Status:      status,
		}
	}
	run("one racer writes each version", func(t *testing.T, s reminder.Store) {
		for version := range 2 {
			winner := onlyWinner(t, race(t, func(racer int) (bool, error) {
				r := one("a", "north", racer, reminder.Planned)
				r.Version = version
				written, err := s.Write(t.Context(), []*reminder.Reminder{r})
				return err == nil && written[0], err
			}))
			stored := must(s.Get(t.Context(), []string{"a"}))(t)["a"]
			equal(t, "stored", []any{stored.Version, stored.DueAt}, []any{version + 1, at(winner)})
		}
	})
	run("pages lose none of those that are due at one instant, through a claim and a failure",
		func(t *testing.T, s reminder.Store) {
			ids := []string{"e", "c", "a", "d", "b"}
			all := []*reminder.Reminder{one("last", "north", 2, reminder.Planned)}
			for _, id := range ids {
				all = append(all, one(id, "north", 1, reminder.Planned))
			}
			for _, status := range []reminder.Status{reminder.Planned, reminder.Dispatching, reminder.Failed} {
				for _, r := range all {
					r.Status = status
				}
				must(s.Write(t.Context(), all))(t)
				listed := each(allPages(t, func(p page.Request) (page.Of[*reminder.Reminder], error) {
					return s.List(t.Context(), reminder.Filter{Status: status}, p)
				}), idOf)
				sameSet(t, string(status), listed, append(ids, "last")...)
				equal(t, "the last", listed[len(listed)-1], "last")
			}
		})
	run("lists go by the time due", func(t *testing.T, s reminder.Store) {
		all := []*reminder.Reminder{
			one("a", "north", 3, reminder.Planned),
			one("b", "south", 2, reminder.Dispatching),
			one("c", "north", 1, reminder.Dispatched),
		}
		must(s.Write(t.Context(), all))(t)
		for f, want := range map[reminder.Filter][]string{{}: {"c", "b", "a"}, {BusinessUnit: "north"}: {"c", "a"}, {Status: reminder.Planned}: {"a"}, {DueBefore: at(3)}: {"b"}} {
			sameList(
				t,
				"ids",
				each(
					allPages(t, func(p page.Request) (page.Of[*reminder.Reminder], error) { return s.List(t.Context(), f, p) }),
					idOf,
				),
				want...)
		}
		sameSet(
			t,
			"an entity's, though named twice",
			each(must(s.Of(t.Context(), []entity.Key{all[0].Key, all[2].Key}))(t), idOf),
			"a",
			"c",
		)
	})
}

// Reports is the suite of report.Store.
func Reports(t *testing.T, open func(*testing.T) report.Store) {
	run := cases(t, open)
	run("one racer writes each version of a run", func(t *testing.T, s report.Store) {
		for version := range 2 {
			winner := onlyWinner(t, race(t, func(racer int) (bool, error) {
				return s.WriteRun(t.Context(), &report.Run{ID: "a", DueAt: at(1), Failures: racer, Version: version})
			}))
			stored := must(s.Run(t.Context(), "a"))(t)
			equal(t, "stored", []int{stored.Version, stored.Failures}, []int{version + 1, winner})
		}
	})
	run("runs outlive their subscription, and are listed latest first", func(t *testing.T, s report.Store) {
		sub := &report.Subscription{ID: "s", Contents: report.Contents{BusinessUnit: "north"}}
		for _, sub.Name = range []string{"first", "second"} {
			check(t, s.PutSubscription(t.Context(), sub))
		}
		equal(
			t,
			"subscriptions",
			must(s.Subscriptions(t.Context(), "north", page.Request{}))(t).Items,
			[]*report.Subscription{sub},
		)
		for _, r := range []*report.Run{{ID: "a", DueAt: at(2), Subscription: "s"}, {ID: "b", DueAt: at(3), Status: report.Failed}, {ID: "c", DueAt: at(1), Contents: sub.Contents}} {
			must(s.WriteRun(t.Context(), r))(t)
		}
		check(t, s.DeleteSubscription(t.Context(), "s"))
		equal(t, "deleted", must(s.Subscription(t.Context(), "s"))(t), nil)
		for f, want := range map[report.Filter][]string{{}: {"b", "a", "c"}, {Subscription: "s"}: {"a"}, {Status: report.Failed}: {"b"}, {BusinessUnit: "north"}: {"c"}} {
			runs := allPages(t, func(p page.Request) (page.Of[*report.Run], error) { return s.Runs(t.Context(), f, p) })
			sameList(t, "ids", each(runs, func(r *report.Run) string { return r.ID }), want...)
		}
	})
}
