package message

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

// Step is a transition waiting to be stored.
type Step struct {
	Message *Message
	Apply   Transition
	Applied bool
}

// Commit stores steps, and leaves each message as it is stored. A step that loses a race is
// applied again to the winner's state. After an error, commit again only with stale set.
func Commit(ctx context.Context, store Store, stale bool, steps ...*Step) error {
	for open := steps; len(open) > 0; stale = true {
		if stale {
			if err := reread(ctx, store, open); err != nil {
				return err
			}
		}
		var err error
		if open, err = tryOnce(ctx, store, open); err != nil {
			return err
		}
	}
	return nil
}

// tryOnce returns the steps that lost a race. It changes each message in place, and undoes what was not stored.
func tryOnce(ctx context.Context, store Store, steps []*Step) (lost []*Step, err error) {
	type undo struct {
		*Step
		state State
		etag  string
	}
	const usualSteps = 2 // a result and a claim
	changing := make([]undo, 0, usualSteps)
	next := make([]*Message, 0, len(steps))
	now := clock.Now()
	for _, s := range steps {
		m := s.Message
		before := undo{s, m.State, m.ETag}
		s.Applied = false
		if !s.Apply(&m.State, now) {
			m.State = before.state
			continue
		}
		m.UpdatedAt = now
		changing = append(changing, before)
		next = append(next, m)
	}
	if len(next) == 0 {
		return nil, nil
	}
	written, err := store.Advance(ctx, next)
	for i, c := range changing {
		c.Applied = err == nil && written[i]
		if !c.Applied {
			c.Message.State, c.Message.ETag = c.state, c.etag
			lost = append(lost, c.Step)
		}
	}
	return lost, err
}

func reread(ctx context.Context, store Store, steps []*Step) error {
	ids := make([]string, len(steps))
	for i, s := range steps {
		ids[i] = s.Message.ID
	}
	stored, err := store.Get(ctx, ids)
	if err != nil {
		return err
	}
	for _, s := range steps {
		if stored[s.Message.ID] == nil {
			return fmt.Errorf("message %s is no longer stored", s.Message.ID)
		}
		*s.Message = *stored[s.Message.ID]
	}
	return nil
}

// commitAll applies one transition to many messages.
func commitAll(ctx context.Context, store Store, messages []*Message, apply Transition) error {
	steps := make([]*Step, len(messages))
	for i, m := range messages {
		steps[i] = &Step{Message: m, Apply: apply}
	}
	return CommitInBatches(ctx, store, steps)
}

// CommitInBatches is Commit for any number of steps, whose messages are not stale.
func CommitInBatches(ctx context.Context, store Store, steps []*Step) error {
	for batch := range slices.Chunk(steps, plan.ChunkSize) {
		if err := Commit(ctx, store, false, batch...); err != nil {
			return err
		}
	}
	return nil
}

// StopChunk fails or cancels the messages of a chunk that have not been claimed. An operator may still retry them.
func StopChunk(ctx context.Context, store Store, chunk string, status Status, reason, detail string) error {
	pending, err := store.Pending(ctx, []string{chunk})
	if err != nil {
		return err
	}
	return commitAll(ctx, store, pending, End(status, reason, detail))
}

// MoveIntoDigest ends those of the messages that still wait, with the id of the digest that now stands for them as their detail.
func MoveIntoDigest(ctx context.Context, store Store, messages []*Message, digest string) error {
	return commitAll(ctx, store, messages, digested(digest))
}

// CommitWithRows gives each chunk a row of its own before its messages change, so that none is ever pending without one.
func CommitWithRows(ctx context.Context, store *Records, ready *work.List, steps []*Step) error {
	perChunk := map[string][]*Message{}
	for _, s := range steps {
		perChunk[s.Message.Chunk()] = append(perChunk[s.Message.Chunk()], s.Message)
	}
	var rows []work.Item
	for chunk, messages := range perChunk {
		flow := work.Flow{Unit: messages[0].BusinessUnit, Lane: work.LaneFor(len(messages))}
		if messages[0].Campaign != "" {
			flow.Lane = work.Bulk
		}
		rows = append(rows, work.Item{Flow: flow, Stage: work.Deliver, Subject: chunk})
	}
	return ready.AddAround(ctx, rows, func(ctx context.Context) error {
		if err := CommitInBatches(ctx, store, steps); err != nil {
			return err
		}
		for chunk := range perChunk {
			if err := store.ChunkChanged(ctx, chunk); err != nil {
				return err
			}
		}
		return nil
	})
}
