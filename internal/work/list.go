package work

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/queue"
)

// DefaultLease is how long a dead worker's items stay untouched.
const DefaultLease = 5 * time.Second

// batch is what travels on the queue.
type batch struct {
	Lease string
	Until time.Time
	Items []Item
}

// List is the ready list as one process uses it. It hands due rows to the queue and runs the handlers.
type List struct {
	store    Store
	queue    queue.Queue
	log      *slog.Logger
	lease    time.Duration
	handlers map[Stage]Handler
	poke     chan struct{}
	finished chan finished

	mu      sync.Mutex
	due     map[Flow]time.Time // when each flow next has something to lease, as far as is known
	out     map[ticket]leased  // leased by this process and not finished
	places  places
	served  map[Flow]time.Time   // when each flow that still has rows was last given some
	working map[ticket]*held     // in a handler of this process
	begun   []Item               // reserved, and waiting to be started together
	echoes  map[string]time.Time // when each condition is to be woken again
}

// ticket is one lease of one row.
type ticket struct{ key, lease string }

func (i Item) ticket() ticket { return ticket{i.Key, i.Lease} }

// leased is a row that has a place in this process.
type leased struct {
	flow    Flow
	fellDue time.Time
}

// NewList returns a list that does nothing until it is run.
func NewList(store Store, q queue.Queue, lease time.Duration, log *slog.Logger) *List {
	return &List{
		store:    store,
		queue:    q,
		log:      log,
		lease:    lease,
		handlers: map[Stage]Handler{},
		poke:     make(chan struct{}, 1),
		finished: make(chan finished, 1024),
		due:      map[Flow]time.Time{},
		out:      map[ticket]leased{},
		served:   map[Flow]time.Time{},
		working:  map[ticket]*held{},
		echoes:   map[string]time.Time{},
		places: places{
			outletOf: func(flow Flow) Outlet { return Outlet{Name: flow.Line} },
			loads:    map[Flow]load{},
			taken:    map[pool]int{},
		},
	}
}

// Lease returns how long a dead worker's items stay untouched.
func (l *List) Lease() time.Duration { return l.lease }

// Add records work durably. An item with no time is due now.
func (l *List) Add(ctx context.Context, items ...Item) error {
	if len(items) == 0 {
		return nil
	}
	now := time.Now()
	for i := range items {
		if items[i].NotBefore.Before(now) {
			items[i].NotBefore = now
		}
	}
	if err := l.store.Add(ctx, items); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, item := range items {
		l.expect(item.Flow, item.NotBefore)
	}
	return nil
}

// expect notes that a flow has something due at a time. The caller holds mu.
func (l *List) expect(flow Flow, at time.Time) {
	if known, ok := l.due[flow]; !ok || at.Before(known) {
		l.due[flow] = at
	}
	l.nudge()
}

func (l *List) nudge() {
	select {
	case l.poke <- struct{}{}:
	default:
	}
}

// occupy gives a leased item its place. The caller holds mu.
func (l *List) occupy(item Item) {
	l.out[item.ticket()] = leased{item.Flow, item.NotBefore}
	l.places.add(item.Flow, 1)
}

// release frees the place that a leased item took. The caller holds mu.
func (l *List) release(t ticket) {
	if row, ok := l.out[t]; ok {
		delete(l.out, t)
		l.places.add(row.flow, -1)
		l.nudge()
	}
}

// Earlier returns the first of two times, of which a zero one is none.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
