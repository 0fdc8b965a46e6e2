package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/render"
)

// audience yields a campaign's targets by kind and id, a chunk at a time, in little memory.
type audience struct {
	*Campaign
	service *Service
	people  *notify.Roster
	plan    plan.Plan
	// hasFrozen says that this pass has made a chunk, after which it can follow no other's.
	hasFrozen  bool
	taken      *notify.Destinations // nil when people who share a destination each get a message
	precedents plan.Precedents
}

// openAudience drafts the plan as the directory and the layouts would have it now.
func (s *Service) openAudience(ctx context.Context, c *Campaign) (*audience, error) {
	a := &audience{Campaign: c, service: s}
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
	composer, err := a.composerOf(ctx, chunk)
	if err != nil {
		return nil, err
	}
	a.allot(composer)
	return chunk, nil
}

func (a *audience) composerOf(ctx context.Context, chunk *plan.Chunk) (*plan.Composer, error) {
	return a.service.Content.Composer(ctx, a.service.Catalog, chunk)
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

// allot gives out the variants and the destinations. Chunks must come in order, but a later one may be being read.
// It reports whether it has seen that every message can be rendered.
func (a *audience) allot(c *plan.Composer) (isFlawless bool) {
	isFlawless = a.taken != nil
	for i := range c.Targets {
		t := &c.Targets[i]
		t.Variant = a.variantOf(t.Recipient)
		t.Duplicates = a.take(t, func(channel catalog.Channel) bool {
			failure, isCertain := a.failureOf(c, i, channel)
			isFlawless = isFlawless && failure == nil
			return isCertain
		})
	}
	return isFlawless
}

// failureOf tries every variant on someone who is to get the winner, since any may be that.
func (a *audience) failureOf(
	c *plan.Composer,
	position int,
	channel catalog.Channel,
) (first *render.Failure, isCertain bool) {
	try := func(with *plan.Composer) *render.Failure {
		failure, _ := errors.AsType[*render.Failure](a.precedents.Try(with, position, channel))
		return failure
	}
	if !c.AwaitsWinner(position) {
		first = try(c)
		return first, first != nil
	}
	isCertain = true
	for i := range c.Kit.Variants {
		failure := try(c.Showing(i + 1))
		isCertain = isCertain && failure != nil
		if failure != nil && first == nil {
			first = &render.Failure{Kind: failure.Kind, Message: fmt.Sprintf("if variant %d wins: %s", i+1, failure.Message)}
		}
	}
	return first, isCertain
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
	return a.service.Pipeline.FindOwners(ctx, a.BusinessUnit, targets)
}

// follow takes in a chunk that an earlier pass froze, so that no target is in two chunks and no destination twice.
func (a *audience) follow(ctx context.Context, chunk *plan.Chunk) error {
	a.plan = chunk.Plan
	composer, err := a.composerOf(ctx, chunk)
	if err != nil {
		return err
	}
	for i := range chunk.Targets {
		a.take(&chunk.Targets[i], func(channel catalog.Channel) bool {
			_, isCertain := a.failureOf(composer, i, channel)
			return isCertain
		})
	}
	a.people.GoPast(chunk)
	return nil
}

// take notes a target's destinations, and returns the channels on which someone else has it already.
// One whose message will fail leaves the destination to the next who has it.
func (a *audience) take(t *plan.Target, willFail func(catalog.Channel) bool) (duplicates []catalog.Channel) {
	if a.taken == nil {
		return nil
	}
	for _, channel := range a.Channels {
		to, reason, _ := notify.Destination(t, channel, &a.plan)
		if reason != "" {
			continue
		}
		var isTaken bool
		if willFail(channel) {
			isTaken = a.taken.Has(channel.Fold(to))
		} else {
			isTaken = !a.taken.Add(channel.Fold(to))
		}
		if isTaken {
			duplicates = append(duplicates, channel)
		}
	}
	return duplicates
}
