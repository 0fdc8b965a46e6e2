package automation_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/apptest"
)

// postBatch emits so many events of one invoice and one moment, whose ids count from 1, and returns their keys.
func postBatch(f *apptest.Fixture, count int) (keys []string) {
	const event = `{"id": %d, "occurredAt": "2026-01-01T00:00:00Z", "entityType": "invoice", "entityId": 42,
		"eventType": "issued", "payload": {"number": %[1]d}}`
	events := make([]string, count)
	for i := range events {
		events[i] = fmt.Sprintf(event, i+1)
	}
	answer := f.Expect(202, "POST /v1/events/batch", `{"items": [`+strings.Join(events, ",")+`]}`)
	return apptest.Columns(answer.List("items"), "key")
}

func TestABurstOfEventsWaitsUnderAHoldAndThenGoesOnce(t *testing.T) {
	const count = 90
	f := apptest.Start(t, apptest.Setup{})
	f.Put("/v1/types/issued", apptest.OnEvent("issued", ""))
	hold := f.Expect(201, "POST /v1/holds", `{"type": "issued"}`).Text("id")
	postBatch(f, count)
	apitest.Eventually(t, "all to be held", func() bool {
		reasons := apptest.Columns(f.Messages("source=invoice:42"), "reason")
		return slices.Equal(reasons, slices.Repeat([]string{"HELD"}, count))
	})
	postBatch(f, count)
	f.Get(apptest.Invoice).Has(t, "payload.number", fmt.Sprint(count))
	f.ExpectMailTo()

	f.Expect(204, "DELETE /v1/holds/"+hold, "")
	f.AwaitIdle()
	f.ExpectMailTo(slices.Repeat([]string{"ann"}, count)...)
}

// pickyHistory refuses every batch that has the event with an id.
type pickyHistory struct {
	entity.Store
	refused string
}

func (s pickyHistory) PutEntries(ctx context.Context, all []*entity.Entry) error {
	if slices.ContainsFunc(all, func(e *entity.Entry) bool { return e.ID == s.refused }) {
		return errors.New("not this one")
	}
	return s.Store.PutEntries(ctx, all)
}

func TestAnEventThatAlwaysFailsSpoilsNoOtherOfItsCall(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) {
		b.Entities = pickyHistory{b.Entities, "1"}
	}})
	keys := postBatch(f, 30)
	for _, key := range keys[1:] {
		f.Settled("/v1/events/"+key).Has(t, "status", "processed")
	}
	if f.Get("/v1/events/1").Text("status") == "processed" {
		t.Error("the event that has no history counts as processed")
	}
}

// slowSnapshots stores none until it is opened.
type slowSnapshots struct {
	entity.Store
	opened context.Context //nolint:containedctx // it is only a signal
}

func (s slowSnapshots) PutSnapshots(ctx context.Context, all []*entity.Snapshot) error {
	if len(all) > 0 {
		<-s.opened.Done()
	}
	return s.Store.PutSnapshots(ctx, all)
}

// watchedEvents counts the reads of one event alone.
type watchedEvents struct {
	event.Store
	reads *atomic.Int64
}

func (s watchedEvents) Get(ctx context.Context, keys []string) (map[string]*event.Record, error) {
	if len(keys) == 1 {
		s.reads.Add(1)
	}
	return s.Store.Get(ctx, keys)
}

func TestAnEventWithNoPayloadSeesTheStateOfTheBatchBeforeIt(t *testing.T) {
	opened, open := context.WithCancel(t.Context())
	var reads atomic.Int64
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) {
		b.Entities = slowSnapshots{b.Entities, opened}
		b.Events = watchedEvents{b.Events, &reads}
	}})
	f.Put("/v1/types/paid", apptest.OnEvent("paid", `, "when": "has(entity.number)"`))
	postBatch(f, 30)
	const paid = `{"id": "paid", "entityType": "invoice", "entityId": 42, "eventType": "paid"}`
	key := f.Expect(202, "POST /v1/events", paid).Text("key")
	const intakeAndTwoPasses = 3
	apitest.Eventually(t, "the event to be put off", func() bool { return reads.Load() >= intakeAndTwoPasses })
	open()
	f.Settled("/v1/events/"+key).Has(t, "status", "processed")
	f.AwaitIdle()
	f.ExpectMailTo("ann")
}
