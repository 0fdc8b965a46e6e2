package storetest

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

func newNotification(unit string, second int) *notify.Notification {
	return &notify.Notification{
		ID: ids.Derive(
			unit,
			strconv.Itoa(second),
		),
		BusinessUnit: unit,
		Type:         "invoice-issued",
		InputHash:    "hash",
		CreatedAt:    at(second),
		Request:      &notify.Request{Type: "invoice-issued"},
		Progress:     notify.Progress{Phase: notify.Accepted},
	}
}

// Notifications is the suite of notify.Store.
func Notifications(t *testing.T, open func(*testing.T) notify.Store) {
	run := cases(t, open)
	stored := func(t *testing.T, s notify.Store, id string) *notify.Notification {
		t.Helper()
		return must(s.Get(t.Context(), []string{id}))(t)[id]
	}
	run("one is rewritten only in the phase that was read", func(t *testing.T, s notify.Store) {
		n := newNotification("north", 1)
		must(s.Ensure(t.Context(), n))(t)
		n.Source = plan.Source{Type: "contact", ID: "erased"}
		n.Request = &notify.Request{Type: "other"}
		check(t, s.Rewrite(t.Context(), n))
		equal(
			t,
			"rewritten",
			[]string{stored(t, s, n.ID).Source.ID, stored(t, s, n.ID).Request.Type},
			[]string{"erased", "other"},
		)
		must(
			s.Move(t.Context(), []notify.Move{{ID: n.ID, From: notify.Accepted, To: notify.Progress{Phase: notify.Planned}}}),
		)(
			t,
		)
		check(t, s.Rewrite(t.Context(), n))
		equal(t, "its request once it is planned", stored(t, s, n.ID).Request, nil)
	})
	run("those that were skipped are listed, by business unit and source", func(t *testing.T, s notify.Store) {
		var ids []string
		for second, unit := range []string{"north", "north", "south", "north"} {
			n := newNotification(unit, second)
			n.Source = plan.Source{Type: "invoice", ID: strconv.Itoa(second)}
			ids = append(ids, n.ID)
			must(s.Ensure(t.Context(), n))(t)
			if second > 0 {
				must(
					s.Move(
						t.Context(),
						[]notify.Move{
							{
								ID:   n.ID,
								From: notify.Accepted,
								To:   notify.Progress{Phase: notify.Skipped, Reason: notify.ReasonNoRecipients},
							},
						},
					),
				)(
					t,
				)
			}
		}
		for f, want := range map[notify.UnsentFilter][]string{{}: {ids[3], ids[2], ids[1]}, {BusinessUnit: "north"}: {ids[3], ids[1]}, {Source: "invoice:2"}: {ids[2]}} {
			found := allPages(
				t,
				func(p page.Request) (page.Of[*notify.Notification], error) { return s.Unsent(t.Context(), f, p) },
			)
			sameList(t, "unsent", each(found, func(n *notify.Notification) string { return n.ID }), want...)
		}
	})
	run("every field comes back under the caller's id", func(t *testing.T, s notify.Store) {
		full := newNotification("north", 1)
		full.Source = plan.Source{Type: "invoice", ID: "42"}
		full.Sensitive = true
		full.Lane = work.Bulk
		full.SendAt = at(9)
		full.Progress = notify.Progress{Phase: notify.Accepted, Reason: "R", Detail: "chi tiết", Chunks: 2, Messages: 1500}
		full.Cause = plan.Source{Type: notify.CauseEvent, ID: "e"}
		full.Request.To = []notify.Entry{{ID: "7", Name: "Nguyễn 🎈"}}
		full.Request.Data = input.Object{"long": json.Number("12345678901234567890"), "nul": "a\x00b"}
		for _, n := range []*notify.Notification{full, newNotification("south", 1)} {
			equal(t, "ensured", must(s.Ensure(t.Context(), n))(t), n)
			equal(t, "stored", stored(t, s, n.ID), n)
		}
		sameList(t, "found", keysOf(must(s.Get(t.Context(), []string{full.ID, ids.Derive("absent")}))(t)), full.ID)
	})
	run("a taken id returns the original untouched", func(t *testing.T, s notify.Store) {
		original := newNotification("north", 1)
		other := newNotification("north", 1)
		other.InputHash, other.Type, other.CreatedAt = "other", "other", at(2)
		must(s.Ensure(t.Context(), original))(t)
		equal(t, "ensured", must(s.Ensure(t.Context(), other))(t), original)
		equal(t, "stored", stored(t, s, original.ID), original)
	})
	run("a batch returns the one that stands for each", func(t *testing.T, s notify.Store) {
		original := must(s.Ensure(t.Context(), newNotification("north", 1)))(t)
		rival, fresh, twin := newNotification("north", 1), newNotification("north", 2), newNotification("north", 2)
		rival.InputHash, twin.InputHash = "other", "other"
		standing := must(s.EnsureAll(t.Context(), []*notify.Notification{rival, fresh, twin}))(t)
		equal(t, "ensured", standing, []*notify.Notification{original, fresh, fresh})
		equal(t, "stored", stored(t, s, fresh.ID), fresh)
	})
	run("simultaneous ensures agree on one", func(t *testing.T, s notify.Store) {
		for _, got := range race(t, func(i int) (*notify.Notification, error) {
			n := newNotification("north", 1)
			n.InputHash = strconv.Itoa(i)
			return s.Ensure(t.Context(), n)
		}) {
			equal(t, "ensured", got, stored(t, s, got.ID))
		}
	})
	run("a move needs its phase, drops the request and survives a replay", func(t *testing.T, s notify.Store) {
		n := newNotification("north", 1)
		must(s.Ensure(t.Context(), n))(t)
		planned := notify.Progress{Phase: notify.Planned, Reason: "R", Detail: "D", Chunks: 3, Messages: 2001}
		equal(t, "moved", must(s.Move(t.Context(), []notify.Move{
			{ID: n.ID, From: notify.Planned, To: notify.Progress{Phase: notify.Failed}},
			{ID: ids.Derive("absent"), From: notify.Accepted, To: planned},
			{ID: n.ID, From: notify.Accepted, To: planned},
		}))(t), []bool{false, false, true})
		n.Progress, n.Request = planned, nil
		equal(t, "replayed", must(s.Ensure(t.Context(), newNotification("north", 1)))(t), n)
	})
	run("a walk passes each once, but for the deleted", func(t *testing.T, s notify.Store) {
		var wanted []string
		for second := range 4 {
			wanted = append(wanted, must(s.Ensure(t.Context(), newNotification("north", second)))(t).ID)
		}
		slices.Sort(wanted)
		check(t, s.Delete(t.Context(), []string{wanted[1], ids.Derive("absent")}))
		id := func(n *notify.Notification) string { return n.ID }
		sameList(t, "first", each(must(s.After(t.Context(), "", 2))(t), id), wanted[0], wanted[2])
		sameList(t, "rest", each(must(s.After(t.Context(), wanted[2], 2))(t), id), wanted[3])
	})
	run("a request of megabytes comes back whole", func(t *testing.T, s notify.Store) {
		n := newNotification("north", 1)
		n.Request.Data = input.Object{"text": strings.Repeat("dài ", 400_000)}
		must(s.Ensure(t.Context(), n))(t)
		equal(t, "intact", stored(t, s, n.ID).Request.Data["text"] == n.Request.Data["text"], true)
	})
	run("racing moves have one winner", func(t *testing.T, s notify.Store) {
		n := must(s.Ensure(t.Context(), newNotification("north", 1)))(t)
		winner := onlyWinner(t, race(t, func(i int) (bool, error) {
			moved, err := s.Move(
				t.Context(),
				[]notify.Move{{ID: n.ID, From: notify.Accepted, To: notify.Progress{Phase: notify.Planned, Chunks: i}}},
			)
			return slices.Contains(moved, true), err
		}))
		equal(t, "chunks", stored(t, s, n.ID).Chunks, winner)
	})
	run("unplanned keeps to its window and limit, oldest first", func(t *testing.T, s notify.Store) {
		ids := make([]string, 6)
		for _, second := range []int{4, 1, 5, 0, 3, 2} {
			ids[second] = must(s.Ensure(t.Context(), newNotification("north", second)))(t).ID
		}
		must(
			s.Move(
				t.Context(),
				[]notify.Move{{ID: ids[2], From: notify.Accepted, To: notify.Progress{Phase: notify.Skipped}}},
			),
		)(
			t,
		)
		id := func(n *notify.Notification) string { return n.ID }
		sameList(t, "window", each(must(s.Unplanned(t.Context(), at(1), at(5), 10))(t), id), ids[1], ids[3], ids[4])
		sameList(t, "limited", each(must(s.Unplanned(t.Context(), at(1), at(5), 2))(t), id), ids[1], ids[3])
	})
}
