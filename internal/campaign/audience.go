package campaign

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

// audience yields a campaign's targets by kind and id, a chunk at a time, in little memory.
type audience struct {
	*Campaign
	pipeline Pipeline
	people   *notify.Roster
	plan     plan.Plan
	// hasFrozen says that this pass has made a chunk, after which it can follow no other's.
	hasFrozen bool
	taken     *notify.Destinations // nil when people who share a destination each get a message
}

// openAudience drafts the plan as the directory and the layouts would have it now.
func (s *Service) openAudience(ctx context.Context, c *Campaign) (*audience, error) {
	a := &audience{Campaign: c, pipeline: s.Pipeline}
	if c.Dedupe == "address" {
		a.taken = notify.NewDestinations()
	}
	var err error
	if a.plan, err = s.draftPlan(ctx, c); err != nil {
		return nil, err
	}
	request := &notify.Request{Source: c.Source()}
	request.To, err = readPayload[[]notify.Entry](ctx, s, c.ID, c.Chosen)
	if err != nil {
		return nil, err
	}
	request.Except, err = readPayload[[]notify.Entry](ctx, s, c.ID, c.Excepted)
	if err != nil {
		return nil, err
	}
	wanted := notify.Audience{
		Request:      request,
		Groups:       c.Groups,
		ExceptGroups: c.ExcludeGroups,
		IsCampaign:   true,
		AsOf:         cmp.Or(c.BegunAt, time.Now()),
	}
	if c.hasBegun() && !c.isPlanned() {
		wanted.Owner = c.ID
	}
	a.people, err = s.Pipeline.Roster(ctx, &a.plan, wanted)
	return a, err
}

func (s *Service) draftPlan(ctx context.Context, c *Campaign) (plan.Plan, error) {
	texts, err := readPayload[catalog.Loose](ctx, s, c.ID, c.Texts)
	if err != nil {
		return plan.Plan{}, err
	}
	plan, err := s.Pipeline.PlanFor(ctx, c.BusinessUnit, c.Site)
	if err == nil {
		plan.Campaign = c.ID
		plan.Payload = c.Texts
		plan.Attachments = c.Attachments
		plan.Tracking, plan.CountsUnsubscribes = c.Tracking, true
		plan.At = c.BegunAt
		plan.DueAt, plan.TraceParent = c.DueAt, c.TraceParent
		plan.Templates, err = s.Catalog.PinLoose(ctx, c.BusinessUnit, texts.Versions()...)
	}
	return plan, err
}

// next returns the chunk that follows those seen so far.
func (a *audience) next(ctx context.Context, index int) (*plan.Chunk, error) {
	chunk, err := a.read(ctx, index)
	if err != nil {
		return nil, err
	}
	a.allot(chunk)
	return chunk, nil
}

// read is the part of next that asks the store.
func (a *audience) read(ctx context.Context, index int) (*plan.Chunk, error) {
	targets, more, err := a.people.Next(ctx)
	if err != nil {
		return nil, asGone(err)
	}
	if err := a.findOwners(ctx, targets); err != nil {
		return nil, err
	}
	a.people.CloseInboxes(targets)
	return &plan.Chunk{Plan: a.plan, Index: index, Targets: targets, More: more}, nil
}

// allot gives out the destinations and the variants. Chunks must come in order, but a later one may be being read.
func (a *audience) allot(chunk *plan.Chunk) {
	for i := range chunk.Targets {
		t := &chunk.Targets[i]
		t.Duplicates = a.take(t)
		t.Variant = a.variantOf(t.Recipient)
	}
}

// readAll hands over every chunk, still to be allotted.
func (a *audience) readAll(ctx context.Context, chunks chan<- *plan.Chunk) error {
	for more := true; more; {
		chunk, err := a.read(ctx, 0)
		if err != nil {
			return err
		}
		more = chunk.More
		select {
		case chunks <- chunk:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (a *audience) findOwners(ctx context.Context, targets []plan.Target) error {
	if !slices.Contains(a.Channels, catalog.InApp) {
		return nil
	}
	return a.pipeline.FindOwners(ctx, a.BusinessUnit, targets)
}

// follow takes in a chunk that an earlier pass froze, so that no target is in two chunks and no destination twice.
func (a *audience) follow(chunk *plan.Chunk) {
	a.plan = chunk.Plan
	for i := range chunk.Targets {
		a.take(&chunk.Targets[i])
	}
	a.people.GoPast(chunk)
}

// take notes a target's destinations, and returns the channels on which someone else has it already.
func (a *audience) take(t *plan.Target) (duplicates []catalog.Channel) {
	for _, channel := range a.Channels {
		to, reason, _ := notify.Destination(t, channel, &a.plan)
		if a.taken != nil && reason == "" && !a.taken.Add(channel.Fold(to)) {
			duplicates = append(duplicates, channel)
		}
	}
	return duplicates
}
