package message

import (
	"context"
	"slices"
)

// Change is one write to a message. Before is nil for one that is being made.
type Change struct{ Before, After *Message }

// Listener hears of changes one by one, before they are stored, and so can miss none.
type Listener interface {
	// Wants is asked of every message that is about to be written, and must be quick.
	Wants(next *Message) bool
	// Around must store what lets it find the changes again after a crash, and then call write.
	// Any of them may still fail, or lose a race.
	Around(ctx context.Context, changes []Change, write func(context.Context) error) error
}

// ChunkListener hears that some of a chunk's messages have changed. It is for counts, which are made afresh.
// It is told while the chunk still has a row in the ready list, so after a crash it is told again.
type ChunkListener func(ctx context.Context, chunk string) error

// Records is the store through which every change of a message goes. With no listener, it costs nothing.
type Records struct {
	Store
	Listeners      []Listener
	ChunkListeners []ChunkListener
}

// Ensure implements Store.
func (r *Records) Ensure(ctx context.Context, messages []*Message) (conflicts []string, err error) {
	err = r.Making(ctx, messages, func(ctx context.Context) (err error) {
		conflicts, err = r.Store.Ensure(ctx, messages)
		return err
	})
	return conflicts, err
}

// Making tells the listeners of new messages, and calls the write that stores them.
func (r *Records) Making(ctx context.Context, messages []*Message, write func(context.Context) error) error {
	wanted := r.wanted(messages)
	changes := make([]Change, len(wanted))
	for i, m := range wanted {
		changes[i].After = m
	}
	return announce(ctx, r.Listeners, changes, write)
}

// Advance implements Store.
func (r *Records) Advance(ctx context.Context, messages []*Message) (written []bool, err error) {
	changes, err := r.changesOf(ctx, r.wanted(messages))
	if err != nil {
		return nil, err
	}
	err = announce(ctx, r.Listeners, changes, func(ctx context.Context) (err error) {
		written, err = r.Store.Advance(ctx, messages)
		return err
	})
	return written, err
}

// ChunkChanged must follow a pass over a chunk, before its row is given up.
func (r *Records) ChunkChanged(ctx context.Context, chunk string) error {
	for _, tell := range r.ChunkListeners {
		if err := tell(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (r *Records) wanted(messages []*Message) (wanted []*Message) {
	for _, m := range messages {
		if slices.ContainsFunc(r.Listeners, func(l Listener) bool { return l.Wants(m) }) {
			wanted = append(wanted, m)
		}
	}
	return wanted
}

// changesOf leaves out the writes that are sure to lose.
func (r *Records) changesOf(ctx context.Context, messages []*Message) (changes []Change, err error) {
	if len(messages) == 0 {
		return nil, nil
	}
	ids := make([]string, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	stored, err := r.Get(ctx, ids)
	for _, m := range messages {
		if before := stored[m.ID]; before != nil && before.ETag == m.ETag {
			changes = append(changes, Change{before, m})
		}
	}
	return changes, err
}

// announce makes a write within the Around of each listener that wants any of its changes.
func announce(ctx context.Context, listeners []Listener, changes []Change, write func(context.Context) error) error {
	if len(changes) == 0 || len(listeners) == 0 {
		return write(ctx)
	}
	rest := func(ctx context.Context) error { return announce(ctx, listeners[1:], changes, write) }
	own := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !listeners[0].Wants(c.After) })
	if len(own) == 0 {
		return rest(ctx)
	}
	return listeners[0].Around(ctx, own, rest)
}
