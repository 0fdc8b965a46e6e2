package campaign

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

var errRival = errors.New("another worker is planning this campaign")

// Plan is the work.Handler that carries out what was last asked of a campaign. Every action gives it a row.
func (s *Service) Plan(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	for _, item := range items {
		outcome, err := s.carryOut(ctx, item.Subject)
		if err != nil {
			return err
		}
		report(item, outcome)
	}
	return nil
}

func (s *Service) carryOut(ctx context.Context, id string) (work.Outcome, error) {
	if _, busy := s.planning.LoadOrStore(id, true); busy {
		return work.Outcome{At: time.Now().Add(time.Second)}, nil
	}
	defer s.planning.Delete(id)
	if stored, err := s.Campaigns.Get(ctx, id); stored == nil {
		return work.Outcome{}, err // a draft that was once scheduled has been deleted
	}
	c, err := s.Campaigns.Change(ctx, id, func(c *Campaign) error {
		if c.State == Started && !c.hasBegun() && !c.SendAt.After(time.Now()) {
			c.BegunAt = clock.Now()
		}
		return nil
	})
	switch {
	case err != nil || c.State == Draft:
		return work.Outcome{}, err
	case c.State == Started && !c.hasBegun():
		return work.Outcome{At: c.SendAt}, nil
	case c.State == Started:
		err = s.Ready.Wake(ctx, pauseOf(id), math.MaxInt32)
	}
	if err == nil && c.hasBegun() && !c.isPlanned() {
		err = s.plan(ctx, c)
	}
	if err == nil && c.State == Cancelled {
		return s.cancelWaiting(ctx, c)
	}
	if err == nil && c.Trial != nil {
		return s.judge(ctx, id)
	}
	return work.Outcome{}, err
}

// plan freezes the audience. What stands in its way pauses the campaign, whose resuming brings a new row.
func (s *Service) plan(ctx context.Context, c *Campaign) error {
	sizes, err := s.freeze(ctx, c)
	code := message.ReasonOf(err)
	if problem.Is(err, problem.CodeInvalid) {
		code = notify.ReasonTooWide
	}
	if problem.Is(err, problem.CodeWrongState) {
		code = notify.ReasonUnclearAudience
	}
	switch {
	case err != nil && code == "":
		return err
	case err != nil && c.State != Cancelled:
		return s.noteFault(ctx, c.ID, Paused, code, err.Error())
	}
	if err := s.Pipeline.DropSelection(ctx, c.ID); err != nil {
		return err
	}
	_, err = s.Campaigns.Change(ctx, c.ID, func(c *Campaign) error {
		c.PlannedAt = cmp.Or(c.PlannedAt, clock.Now())
		c.Contest.Sizes = sizes
		return nil
	})
	return err
}

// freeze goes on after whichever chunks stand, and sees that each has its tally and, until it is settled, its row.
// It returns how many have each variant.
func (s *Service) freeze(ctx context.Context, c *Campaign) (sizes []VariantSize, err error) {
	tallies, err := s.Campaigns.Tallies(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	people, err := s.openAudience(ctx, c)
	for index, more := 0, true; more && err == nil; index++ {
		var chunk *plan.Chunk
		if chunk, err = s.standingChunk(ctx, people, index); err != nil {
			return sizes, err
		}
		sizes = c.sizesWith(sizes, chunk)
		more = chunk.More
		if len(chunk.Targets) > 0 && (index >= len(tallies) || tallies[index].Pending > 0) {
			err = s.enlist(ctx, c, chunk)
		}
	}
	return sizes, err
}

func (s *Service) standingChunk(ctx context.Context, people *audience, index int) (*plan.Chunk, error) {
	id := plan.ChunkID(people.ID, index)
	stored, err := s.Content.Chunks(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	if chunk := stored[id]; chunk != nil {
		if people.hasFrozen {
			return nil, errRival
		}
		return chunk, people.follow(ctx, chunk)
	}
	people.hasFrozen = true
	chunk, err := people.next(ctx, index)
	if err != nil {
		return nil, err
	}
	standing, err := s.Content.Freeze(ctx, []*plan.Chunk{chunk})
	if err == nil && standing[0] != chunk {
		err = errRival // the destinations taken so far are no longer right
	}
	return chunk, err
}

func (s *Service) enlist(ctx context.Context, c *Campaign, chunk *plan.Chunk) error {
	expected := len(chunk.Targets) * len(c.Channels)
	err := s.Campaigns.AddTally(
		ctx,
		c.ID,
		Tally{Chunk: chunk.Index, Expected: expected, Pending: expected},
	)
	if err != nil {
		return err
	}
	// Each channel's messages are made when its line has room, so that it goes at its own provider's pace.
	rows := make([]work.Item, len(c.Channels))
	for i, channel := range c.Channels {
		rows[i] = work.Item{
			Flow:    work.Flow{Unit: c.BusinessUnit, Lane: delivery.CampaignLane(chunk.Index), Line: string(channel)},
			Key:     chunk.ID() + "/" + string(channel),
			Stage:   work.GenerateCampaign,
			Subject: chunk.ID(),
		}
	}
	return s.Ready.Add(ctx, rows...)
}

// cancelWaiting ends the messages that would not meet the gate soon, such as those that wait to be retried.
// It comes back until none is pending, since a call under way may yet be refused for now.
func (s *Service) cancelWaiting(ctx context.Context, c *Campaign) (work.Outcome, error) {
	tallies, err := s.Campaigns.Tallies(ctx, c.ID)
	if err != nil {
		return work.Outcome{}, err
	}
	pending := slices.DeleteFunc(tallies, func(t Tally) bool { return t.Pending <= 0 })
	for _, t := range pending {
		chunk := plan.ChunkID(c.ID, t.Chunk)
		if t.unmade() > 0 { // its rows may stand far back in their lines
			if _, _, err := s.generate(ctx, chunk, ""); err != nil {
				return work.Outcome{}, err
			}
		}
		if err := s.cancelChunk(ctx, chunk, false); err != nil {
			return work.Outcome{}, err
		}
	}
	if len(pending) > 0 {
		return work.Outcome{At: time.Now().Add(time.Second)}, s.Ready.Wake(ctx, pauseOf(c.ID), math.MaxInt32)
	}
	// The chunks' rows may be parked under any condition, and have nothing left to wait for.
	return work.Outcome{}, s.Ready.Wake(ctx, "", math.MaxInt32)
}

func (s *Service) cancelChunk(ctx context.Context, chunk string, writeOff bool) error {
	if err := message.StopChunk(ctx, s.Messages, chunk, message.Cancelled, ReasonCancelled, ""); err != nil {
		return err
	}
	return s.recount(ctx, chunk, writeOff)
}

// noteFault shows operators what went wrong, and gives a campaign that is running the state next.
func (s *Service) noteFault(ctx context.Context, id string, next State, code, reason string) error {
	s.Log.Error("sending stopped", "campaign", id, "reason", code, "detail", reason)
	c, err := s.Campaigns.Get(ctx, id)
	if err != nil {
		return err
	}
	_, err = s.Content.Payload(ctx, id, c.Texts)
	fault := &Fault{
		Section{Status: SectionFailed, Code: code, Reason: reason, At: clock.Now()},
		message.ReasonOf(err) != "",
	}
	_, err = s.Campaigns.Change(ctx, id, func(c *Campaign) error {
		c.Fault = fault
		if c.State == Started {
			c.State = next
		}
		return nil
	})
	return err
}
