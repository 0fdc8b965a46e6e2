package storetest

import (
	"testing"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/page"
	"github.com/tidings/tidings/internal/webhook"
)

// Webhooks is the suite of webhook.Store.
func Webhooks(t *testing.T, open func(*testing.T) webhook.Store) {
	run := cases(t, open)
	made := func(id string, second int, status webhook.Status) *webhook.Delivery {
		return &webhook.Delivery{
			ID: id, Endpoint: "app", Event: "message.failed", OccurredAt: at(second), BusinessUnit: "north", Message: "m-" + id, Status: status,
			State: webhook.State{Status: delivery.Failed, Reason: "REJECTED"}, GiveUpAt: at(50), Version: 1,
		}
	}
	get := func(t *testing.T, s webhook.Store, id string) *webhook.Delivery {
		return must(s.Get(t.Context(), []string{id, "absent"}))(t)[id]
	}
	run("the first that is ensured stays", func(t *testing.T, s webhook.Store) {
		check(t, s.Ensure(t.Context(), []*webhook.Delivery{made("a", 1, webhook.Intended)}))
		check(t, s.Ensure(t.Context(), []*webhook.Delivery{made("a", 2, webhook.Failed)}))
		equal(t, "stored", must(s.Get(t.Context(), []string{"a", "absent"}))(t), map[string]*webhook.Delivery{"a": made("a", 1, webhook.Intended)})
	})
	run("only an intent is confirmed", func(t *testing.T, s webhook.Store) {
		check(t, s.Ensure(t.Context(), []*webhook.Delivery{made("a", 1, webhook.Intended), made("b", 1, webhook.Delivered), made("c", 1, webhook.Intended)}))
		check(t, s.Confirm(t.Context(), []string{"a", "a", "absent", "b"}))
		for id, want := range map[string]webhook.Status{"a": webhook.Pending, "b": webhook.Delivered, "c": webhook.Intended} {
			equal(t, id, get(t, s, id).Status, want)
		}
	})
	run("one of those who race to advance wins", func(t *testing.T, s webhook.Store) {
		check(t, s.Ensure(t.Context(), []*webhook.Delivery{made("a", 1, webhook.Pending)}))
		by := func(racer int) *webhook.Delivery {
			d := made("a", 1, webhook.Failed)
			d.Attempts = []webhook.Attempt{{StartedAt: at(2), EndedAt: at(3), Code: 500 + racer, Error: "no"}}
			return d
		}
		want := by(onlyWinner(t, race(t, func(racer int) (bool, error) {
			written, err := s.Advance(t.Context(), []*webhook.Delivery{by(racer)})
			return err == nil && written[0], err
		})))
		want.Version++
		equal(t, "stored", get(t, s, "a"), want)
	})
	run("lists go newest first, and have no intents", func(t *testing.T, s webhook.Store) {
		other := made("d", 3, webhook.Failed)
		other.BusinessUnit, other.Endpoint, other.Event = "south", "crm", "message.opened"
		check(t, s.Ensure(t.Context(), []*webhook.Delivery{made("a", 2, webhook.Pending), made("b", 2, webhook.Failed), made("c", 1, webhook.Delivered), other, made("e", 4, webhook.Intended)}))
		north := webhook.Scope{BusinessUnit: "north"}
		for f, want := range map[webhook.Filter][]string{
			{}: {"d", "b", "a", "c"}, {Scope: north}: {"b", "a", "c"}, {Status: webhook.Failed}: {"d", "b"}, {Scope: north, Status: webhook.Failed}: {"b"},
			{Scope: webhook.Scope{Endpoint: "crm"}}: {"d"}, {Scope: webhook.Scope{Event: "message.opened"}}: {"d"}, {Status: webhook.Intended}: nil,
			{Scope: webhook.Scope{Message: "m-c"}, Status: webhook.Delivered}: {"c"}, {Scope: webhook.Scope{Message: "m-c", BusinessUnit: "south"}}: nil,
		} {
			found := allPages(t, func(p page.Request) (page.Of[*webhook.Delivery], error) { return s.List(t.Context(), f, p) })
			sameList(t, "listed", each(found, func(d *webhook.Delivery) string { return d.ID }), want...)
		}
		refusesBadCursors(t, func(p page.Request) (page.Of[*webhook.Delivery], error) {
			return s.List(t.Context(), webhook.Filter{}, p)
		})
	})
	run("the old of one status expire, so many at a time", func(t *testing.T, s webhook.Store) {
		check(t, s.Ensure(t.Context(), []*webhook.Delivery{made("a", 1, webhook.Failed), made("b", 1, webhook.Failed), made("c", 2, webhook.Failed), made("d", 1, webhook.Pending)}))
		for _, want := range []bool{true, true, false} {
			equal(t, "any", must(s.Expire(t.Context(), webhook.Failed, at(2), 1))(t), want)
		}
		sameList(t, "left", keysOf(must(s.Get(t.Context(), []string{"a", "b", "c", "d"}))(t)), "c", "d")
	})
}
