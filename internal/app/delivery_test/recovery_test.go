package delivery_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/queue"
	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/apptest"
	"github.com/tidings/tidings/internal/work"
)

func TestFaultSweep(t *testing.T) {
	apptest.Sweep(t, 17, func(t *testing.T, in *apptest.Injector) { sendThrough(t, in, 1, 1) })
}

// One with no file is stored whole.
func TestFaultSweepOfASmallNotification(t *testing.T) {
	apptest.Sweep(t, 13, func(t *testing.T, in *apptest.Injector) { sendThrough(t, in, 1, 0) })
}

// A notification with many entries is leased, queued and read back, where a small one is handed on in memory.
func TestFaultSweepThroughTheQueue(t *testing.T) {
	apptest.Sweep(t, 19, func(t *testing.T, in *apptest.Injector) { sendThrough(t, in, 60, 1) })
}

func versionedType(version int) *catalog.Type {
	text := fmt.Sprint("version ", version)
	return &catalog.Type{Name: "N", Category: "c", Templates: catalog.Templates{Channels: catalog.Channels{
		Email: &catalog.EmailTemplate{Subject: text, Markdown: text}, SMS: &catalog.SMSTemplate{Text: text},
	}}}
}

// sendThrough sends to two people on two channels, and edits the template and an address when the fault strikes.
func sendThrough(t *testing.T, in *apptest.Injector, repeats, files int) {
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, o *app.Options) {
		in.Wrap(b)
		o.Lease, o.Routes[0].Concurrency = 250*time.Millisecond, 1
	}})
	ctx, who := t.Context(), access.Installation
	people := directory.New(f.Backends.Directory)
	types := catalog.New(f.Backends.Catalog, f.Backends.Directory)
	edit := func(version int, email string) {
		_, err := types.PutType(ctx, who, "notice", versionedType(version))
		if err == nil {
			err = people.PutRecipient(
				ctx,
				who,
				&directory.Recipient{Kind: directory.Account, ID: "ann", Email: email, Active: true},
			)
		}
		if err != nil {
			t.Error(err)
		}
	}
	edit(2, "ann@example.com")
	edited := make(chan struct{})
	in.Meanwhile = func() { edit(3, "moved@example.com"); close(edited) }
	in.Arm(true)

	var id string
	to := strings.Repeat(`{"id": "ann"}, `, repeats) + `{"id": "bob"}`
	attachments := strings.Repeat(`{"filename": "a", "content": "YQ=="}`, files)
	body := `{"type": "notice", "to": [` + to + `], "attachments": [` + attachments + `]}`
	apitest.Eventually(t, "a 202", func() bool {
		answer, _ := f.Try("POST /v1/notifications", body, "Idempotency-Key", "k")
		id = answer.Text("id")
		return answer.Status == 202
	})
	f.AwaitIdle()
	in.AwaitFault(t, edited)

	messages := f.Completed(id)
	apptest.SameSet(
		t,
		apptest.Outcomes(messages),
		"ann sent_to_provider",
		"bob sent_to_provider",
		"ann skipped NO_ADDRESS",
		"bob skipped NO_ADDRESS",
	)
	var mailboxes []string
	for _, m := range f.Messages("channel=email") {
		mailbox := strings.TrimSuffix(m.Text("address"), "@example.com")
		mailboxes = append(mailboxes, mailbox)
		mail := f.MailTo(mailbox)
		template := messages[0].Text("template")
		m.Has(t, "possibleDuplicate", "false", "template", template)
		if mail.Subject != strings.Replace(template, "notice@", "version ", 1) || len(mail.Files) != files {
			t.Errorf("%s got %q with %d files, and the record says %s", mailbox, mail.Subject, len(mail.Files), template)
		}
	}
	f.ExpectMailTo(mailboxes...)
}

// forkedQueue delivers everything twice to each of two servers.
type forkedQueue struct {
	queue.Queue
	both [2]queue.Queue
}

func (q forkedQueue) Send(ctx context.Context, topic string, body []byte) error {
	for _, each := range slices.Repeat(q.both[:], 2) {
		if err := each.Send(ctx, topic, body); err != nil {
			return err
		}
	}
	return nil
}

// meetingStore makes two workers both read the pending messages before either claims one.
type meetingStore struct {
	message.Store
	readers *atomic.Int64
	met     chan struct{}
}

func (s meetingStore) Pending(ctx context.Context, chunks []string) ([]*message.Message, error) {
	pending, err := s.Store.Pending(ctx, chunks)
	if s.readers.Add(1) == 2 {
		close(s.met)
	}
	select {
	case <-s.met:
	case <-ctx.Done():
	}
	return pending, err
}

func TestAWorkItemDeliveredTwiceMakesOneProviderCall(t *testing.T) {
	queues := [2]queue.Queue{queue.NewMemory(), queue.NewMemory()}
	meeting := meetingStore{readers: &atomic.Int64{}, met: make(chan struct{})}
	server := func(i int) func(*app.Backends, *app.Options) {
		return func(b *app.Backends, _ *app.Options) {
			meeting.Store = b.Messages
			b.Queue, b.Messages = forkedQueue{queues[i], queues}, meeting
		}
	}
	f := apptest.Start(t, apptest.Setup{Adjust: server(0)})
	f.Run(server(1))
	lift := f.Hold()
	id := f.Send(apptest.Notice("ann", "bob", "cat"))
	f.Await(3, "reason=HELD")
	lift()
	// Both servers are also handed the delivery itself, under a lease that has no row.
	batch := fmt.Sprintf(
		`{"Lease": "again", "Until": %q, "Items": [{"Unit": "default", "Key": "again", "Stage": "deliver", "Subject": "%s-0"}]}`,
		time.Now().Add(time.Minute).Format(time.RFC3339),
		id,
	)
	if err := (forkedQueue{both: queues}).Send(t.Context(), string(work.Deliver), []byte(batch)); err != nil {
		t.Fatal(err)
	}
	f.Completed(id)
	f.AwaitIdle()
	f.ExpectMailTo("ann", "bob", "cat")
}

// impostorStore slips in a message with the same id and another template just before the first real one.
type impostorStore struct {
	message.Store
	once *sync.Once
}

func (s impostorStore) Ensure(ctx context.Context, messages []*message.Message) ([]string, error) {
	s.once.Do(func() {
		impostor := *messages[0]
		impostor.Template = "notice@99"
		_, _ = s.Store.Ensure(ctx, []*message.Message{&impostor})
	})
	return s.Store.Ensure(ctx, messages)
}

func withImpostor(b *app.Backends, _ *app.Options) {
	b.Messages = impostorStore{b.Messages, &sync.Once{}}
	b.Wholes = nil
}

func TestAConflictInThePipelineStopsSendingAndOverwritesNothing(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{Adjust: withImpostor})
	id := f.Send(apptest.Notice("ann"))
	f.AwaitStatus(id, "failed").Has(t, "reason", "VERSION_CONFLICT")
	f.AwaitIdle()
	f.Await(1, "")[0].Has(t, "template", "notice@99", "status", "failed", "reason", "VERSION_CONFLICT")
	f.ExpectMailTo()
}

// stepByStep has even a small notification go as it does where the stores are apart.
func stepByStep(in *apptest.Injector) func(*app.Backends, *app.Options) {
	return func(b *app.Backends, _ *app.Options) {
		in.Wrap(b)
		b.Wholes = nil
	}
}

func TestARecordThatNeverGotItsRowIsRepaired(t *testing.T) {
	in := &apptest.Injector{Fault: apptest.Fault{Call: "Ready.Add", Nth: 1, Times: 1}}
	f := apptest.Start(t, apptest.Setup{Adjust: stepByStep(in)})
	in.Arm(true)
	f.Expect(503, "POST /v1/notifications", apptest.Notice("ann"), "Idempotency-Key", "k")
	f.Stop()
	f.Run(nil)
	f.Completed(notify.NotificationID("default", "k"))
	f.ExpectMailTo("ann")
}

func TestARivalCallsSendAtDelaysNothing(t *testing.T) {
	in := &apptest.Injector{Fault: apptest.Fault{Call: "Ready.Add", Nth: 1, Times: 1}}
	f := apptest.Start(t, apptest.Setup{Adjust: stepByStep(in)})
	in.Arm(true)
	f.Expect(503, "POST /v1/notifications", apptest.Notice("ann"), "Idempotency-Key", "k")
	f.Expect(
		409,
		"POST /v1/notifications",
		`{"type": "notice", "sendAt": "2099-01-01T00:00:00Z"}`,
		"Idempotency-Key",
		"k",
	)
	f.Completed(notify.NotificationID("default", "k"))
	f.ExpectMailTo("ann")
}

func TestARowThatNeverGotItsRecordIsDropped(t *testing.T) {
	in := &apptest.Injector{Fault: apptest.Fault{Call: "Notifications.Ensure", Nth: 1, Times: 1}}
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, o *app.Options) {
		stepByStep(in)(b, o)
		o.Lease = 200 * time.Millisecond
	}})
	in.Arm(true)
	f.Expect(503, "POST /v1/notifications", apptest.Notice("ann"))
	f.AwaitIdle()
	f.ExpectMailTo()
}

func TestAnInterruptedPlanGoesOnFromTheChunksThatStand(t *testing.T) {
	in := &apptest.Injector{Fault: apptest.Fault{Call: "Blobs.Ensure", Nth: 2, Times: 1}}
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, o *app.Options) { in.Wrap(b); o.Routes = nil }})
	f.Put("/v1/recipients/attendee/kid", `{"links": [{"id": "ann"}, {"id": "bob"}]}`)
	// The first chunk holds ann and bob. Without bob, a plan made afresh would be cut at another place.
	in.Meanwhile = func() {
		kid := &directory.Recipient{Kind: directory.Attendee, ID: "kid", Active: true, Links: []directory.Ref{{ID: "ann"}}}
		if err := directory.New(f.Backends.Directory).PutRecipient(t.Context(), access.Installation, kid); err != nil {
			t.Error(err)
		}
	}
	in.Arm(true)
	entries := []string{`{"kind": "attendee", "id": "kid", "via": "links"}`}
	for i := range 1005 {
		entries = append(entries, fmt.Sprintf(`{"email": "p%d@example.com"}`, i))
	}
	messages := f.Completed(f.Send(`{"type": "notice", "to": [` + strings.Join(entries, ",") + `]}`))
	addresses := map[string]bool{}
	for _, m := range messages {
		addresses[m.Text("address")] = true
	}
	if len(messages) != 1007 || len(addresses) != 1007 {
		t.Errorf("%d messages to %d addresses, want 1007 of each", len(messages), len(addresses))
	}
}
