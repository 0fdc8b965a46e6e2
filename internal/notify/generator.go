package notify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

// Generate is the work.Handler that turns chunks into messages.
func (p *Pipeline) Generate(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	started := time.Now()
	chunks, err := p.Content.Chunks(ctx, work.Subjects(items))
	if err != nil {
		return err
	}
	var messages []*message.Message
	var parcels []*plan.Composer
	made := make([]message.Fresh, len(items))
	for i, item := range items {
		composer, err := p.ComposerOf(ctx, item.Subject, chunks[item.Subject])
		if err == nil {
			made[i] = message.Fresh{Composer: composer, Messages: MessagesOf(composer)}
			messages = append(messages, made[i].Messages...)
			if composer.Record != nil {
				parcels = append(parcels, composer)
			}
		} else if reason := message.ReasonOf(err); reason != "" {
			err = p.stop(ctx, item.Subject, reason, err.Error())
		}
		if err != nil {
			return err
		}
	}
	if err := p.ensureRecords(ctx, parcels); err != nil {
		return err
	}
	conflicts, err := p.Ensure(ctx, messages)
	if err != nil {
		return err
	}
	for chunk, detail := range conflicts {
		if err := p.stop(ctx, chunk, message.ReasonConflict, detail); err != nil {
			return err
		}
	}
	for i, item := range items {
		if chunk := chunks[item.Subject]; chunk != nil {
			p.Tracer.Step(ctx, chunk.Plan.TraceParent, "generate", item.Subject, started)
		}
		report(Carrying(item, made[i]), work.Outcome{Next: work.Deliver})
	}
	return nil
}

// ComposerOf loads a chunk's texts, and reports a chunk that is nil as plan.ErrMissing.
func (p *Pipeline) ComposerOf(ctx context.Context, id string, chunk *plan.Chunk) (*plan.Composer, error) {
	if chunk == nil {
		return nil, fmt.Errorf("chunk %s: %w", id, plan.ErrMissing)
	}
	return p.Content.Composer(ctx, p.Catalog, chunk)
}

// Carrying hands a chunk's messages to the distributor, if this pass inserted them all and so knows their state.
func Carrying(item work.Item, made message.Fresh) work.Item {
	item.Carried = nil
	wasThere := func(m *message.Message) bool { return m.ETag == "" }
	if made.Messages != nil && !slices.ContainsFunc(made.Messages, wasThere) {
		item.Carried = made
	}
	return item
}

// ensureBatch is small enough for claims to be committed in between. Each batch writes most of its indexes' last pages.
const ensureBatch = 500

// Ensure stores the messages that are missing. It says of each chunk that is at odds with what is stored, how.
func (p *Pipeline) Ensure(ctx context.Context, messages []*message.Message) (map[string]string, error) {
	conflicts := map[string]string{}
	for batch := range slices.Chunk(messages, ensureBatch) {
		ids, err := p.Messages.Ensure(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			conflicts[(&message.Message{ID: id}).Chunk()] = "stored messages differ from the plan, among them " + id
		}
	}
	return conflicts, nil
}

// stop ends the automatic sending of a chunk, and shows why on its notification.
func (p *Pipeline) stop(ctx context.Context, chunk, reason, detail string) error {
	p.Log.Error("sending stopped", "chunk", chunk, "reason", reason, "detail", detail)
	if err := message.StopChunk(ctx, p.Messages, chunk, message.Failed, reason, detail); err != nil {
		return err
	}
	id, _ := plan.ParseChunkID(chunk)
	stored, err := p.Store.Get(ctx, []string{id})
	if n := stored[id]; n != nil {
		n.Phase, n.Reason, n.Detail = Failed, reason, detail
		_, err = p.Store.Move(ctx, []Move{{ID: id, From: Planned, To: n.Progress}})
	}
	return err
}
