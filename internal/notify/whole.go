package notify

import (
	"context"
	"time"

	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/work"
)

// Where one database keeps everything, a small notification is planned before it is stored, and one commit then takes
// all that the scheduler and the generator would have made of it. Whatever is out of the ordinary goes step by step.

// planningTimeout bounds the reads of a batch. Later calls wait for them, and no caller's hanging up ends them.
const planningTimeout = 30 * time.Second

// Whole is some notifications, each with its one chunk, its messages and its row.
type Whole struct {
	Notifications []*Notification
	Chunks        []blob.Blob
	Messages      []*message.Message
	Rows          []work.Item
}

// WholeStore is the stores of all four, where they are one database.
type WholeStore interface {
	// Insert stores all of it and gives each message its ETag, or stores nothing and reports false, as it does if any
	// part is already there.
	Insert(ctx context.Context, w Whole) (inserted bool, err error)
}

// arrival is a new notification on its way to being stored whole.
type arrival struct {
	*Notification
	// stored stays nil for one that is to go step by step.
	stored *Notification
	isNew  bool
}

func (r *Request) isSmall() bool { return len(r.To) <= work.Few && !r.hasCrowds() }

// mayStoreWhole takes a small notification that has no files.
func (p *Pipeline) mayStoreWhole(n *Notification) bool { return p.Wholes != nil && n.isDue() }

// storeWithOthers is storeWhole for one call, which shares the reads of those that come with it.
func (p *Pipeline) storeWithOthers(ctx context.Context, a *arrival) error {
	return p.arrivals.Do(a, func(all []*arrival, passTurn func()) error { return p.storeWhole(ctx, all, passTurn) })
}

// withoutReplays gives each replay the notification that is stored, and returns the others.
// Of rivals for one idempotency key it returns the first.
func (p *Pipeline) withoutReplays(ctx context.Context, all []*arrival) (unknown []*arrival, err error) {
	var keyed []string
	for _, a := range all {
		if a.InputHash != "" {
			keyed = append(keyed, a.ID)
		}
	}
	stored, err := p.Store.Get(ctx, keyed)
	if err != nil {
		return nil, err
	}
	taken := make(map[string]bool, len(all))
	for _, a := range all {
		a.stored = stored[a.ID]
		if a.stored == nil && !taken[a.ID] {
			taken[a.ID] = true
			unknown = append(unknown, a)
		}
	}
	return unknown, nil
}

// storeWhole calls planned when only the commit is left.
func (p *Pipeline) storeWhole(ctx context.Context, arrivals []*arrival, planned func()) error {
	started := time.Now()
	reading, cancel := context.WithTimeout(ctx, planningTimeout)
	defer cancel()
	unknown, err := p.withoutReplays(reading, arrivals)
	if err != nil {
		return err
	}
	var whole Whole
	var included []*arrival
	err = panics.Catch(func() (err error) {
		whole, included, err = p.planWhole(reading, unknown)
		return err
	})
	planned()
	if err != nil || len(included) == 0 {
		return nil //nolint:nilerr // step by step, one that cannot be planned is still accepted, and spoils no other
	}

	whole.Rows = p.Ready.Reserve(whole.Rows...)
	inserted := false
	err = p.Messages.Making(ctx, whole.Messages, func(ctx context.Context) (err error) {
		inserted, err = p.Wholes.Insert(ctx, whole)
		return err
	})
	if err != nil || !inserted {
		return err
	}
	p.Ready.Begin(whole.Rows...)
	for i, a := range included {
		a.stored = whole.Notifications[i]
		a.isNew = true
		p.Tracer.Step(ctx, a.Request.TraceParent, "plan", a.ID, started)
		p.Tracer.Step(ctx, a.Request.TraceParent, "generate", whole.Rows[i].Subject, started)
	}
	return nil
}

// planWhole leaves out those that reach nobody, or many.
func (p *Pipeline) planWhole(ctx context.Context, arrivals []*arrival) (whole Whole, included []*arrival, err error) {
	notifications := make([]*Notification, len(arrivals))
	for i, a := range arrivals {
		notifications[i] = a.Notification
	}
	drafts, err := p.draftPlans(ctx, notifications, forReal)
	if err != nil {
		return Whole{}, nil, err
	}
	for i, d := range drafts {
		if d.skip != "" || len(d.targets) > work.Few {
			continue
		}
		if err := p.addToWhole(ctx, &whole, d); err != nil {
			return Whole{}, nil, err
		}
		included = append(included, arrivals[i])
	}
	return whole, included, nil
}

func (p *Pipeline) addToWhole(ctx context.Context, whole *Whole, d *draft) error {
	chunk := chunkOf(d.plan, 0, d.targets)
	frozen, err := chunk.Blob()
	if err != nil {
		return err
	}
	composer, err := p.Content.Composer(ctx, p.Catalog, chunk)
	if err != nil {
		return err
	}
	messages := MessagesOf(composer)

	planned := *d.Notification
	planned.Request = nil
	planned.Progress = Progress{Phase: Planned, Chunks: 1, Messages: len(messages)}
	row := d.item()
	row.Stage = work.Deliver
	row.Subject = chunk.ID()
	row.Carried = message.Fresh{Composer: composer, Messages: messages}

	whole.Notifications = append(whole.Notifications, &planned)
	whole.Chunks = append(whole.Chunks, frozen)
	whole.Messages = append(whole.Messages, messages...)
	whole.Rows = append(whole.Rows, row)
	return nil
}
