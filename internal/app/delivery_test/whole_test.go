package delivery_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/testkit/apptest"
)

func TestASmallNotificationIsStoredOnceAndAReplayWritesNothing(t *testing.T) {
	in := &apptest.Injector{}
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) { in.Wrap(b) }})
	if f.Backends.Wholes == nil {
		t.Skip("the stores are apart")
	}
	in.Arm(true)
	for range 2 {
		id := f.Expect(202, "POST /v1/notifications", apptest.Notice("ann"), "Idempotency-Key", "k").Text("id")
		if made := f.Messages("notification=" + id); len(made) != 1 {
			t.Errorf("%d messages stand behind the 202", len(made))
		}
		f.AwaitIdle()
	}
	in.Arm(false)
	f.ExpectMailTo("ann")
	for call, want := range map[string]int{
		"Wholes.Insert":        1,
		"Notifications.Ensure": 0,
		"Notifications.Move":   0,
		"Blobs.Ensure":         0,
		"Messages.Ensure":      0,
	} {
		if got := in.Count(call); got != want {
			t.Errorf("%d calls of %s, want %d", got, call, want)
		}
	}
}

// lateWholes lets a rival in after the look for a replay, and before the commit.
type lateWholes struct {
	notify.WholeStore
	rival *atomic.Pointer[func()]
}

func (s lateWholes) Insert(ctx context.Context, w notify.Whole) (bool, error) {
	if rival := s.rival.Swap(nil); rival != nil {
		(*rival)()
	}
	return s.WholeStore.Insert(ctx, w)
}

func TestACallThatLosesItsKeyAtTheLastMomentLeavesNothingBehind(t *testing.T) {
	for name, c := range map[string]struct {
		rival  string
		status int
		mailed []string
	}{
		"to the same body":    {apptest.Notice("ann"), 202, []string{"ann"}},
		"to another":          {apptest.Notice("bob"), 409, []string{"bob"}},
		"to one that is kept": {apptest.With("sendAt", apptest.FromNow(time.Hour), apptest.Notice("bob")), 409, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var rival atomic.Pointer[func()]
			f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) {
				if b.Wholes == nil {
					t.Skip("the stores are apart")
				}
				b.Wholes = lateWholes{b.Wholes, &rival}
			}})
			rival.Store(new(func() { f.Expect(202, "POST /v1/notifications", c.rival, "Idempotency-Key", "k") }))
			f.Expect(c.status, "POST /v1/notifications", apptest.Notice("ann"), "Idempotency-Key", "k")
			f.Await(len(c.mailed), "status=sent_to_provider")
			if all := f.Messages(""); len(all) != len(c.mailed) {
				t.Errorf("%d messages were made", len(all))
			}
			f.ExpectMailTo(c.mailed...)
		})
	}
}

func TestACampaignThatGivesWayStillUsesAllItsConnections(t *testing.T) {
	const connections = 40
	door := newDoorman()
	f := apptest.Start(t, apptest.Setup{
		SMTP:   door.options(),
		Adjust: func(_ *app.Backends, o *app.Options) { o.Routes[0].Concurrency = connections },
	})
	t.Cleanup(door.open)
	f.Send(apptest.Notice("ann"))
	<-door.arrived
	campaignTo(f, "default", "reader", 2*connections)
	for range connections - 1 {
		<-door.arrived
	}
	door.next(connections) // each sender, now connected, takes a place, and must leave it before its call
	door.open()
	f.Await(2*connections+1, "status=sent_to_provider")
}
