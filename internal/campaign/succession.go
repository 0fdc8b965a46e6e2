package campaign

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
)

// Succession is the gates that judge a recipient. When they stop the one message to a shared address for a cause that is
// that person's own, the next who has the address gets the campaign instead.
type Succession struct {
	Gates     []gate.Gate
	Campaigns *Service
}

// Check implements gate.Gate.
func (g Succession) Check(ctx context.Context, candidates []*gate.Candidate) error {
	open := slices.Clone(candidates)
	for _, next := range g.Gates {
		if err := next.Check(ctx, open); err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(c *gate.Candidate) bool { return c.Verdict.Reason != "" })
	}
	byChunk := map[string][]*gate.Candidate{}
	for _, c := range candidates {
		if c.Campaign != "" && !c.Rehearsal && isPersonal(c.Verdict.Reason) {
			byChunk[c.Chunk()] = append(byChunk[c.Chunk()], c)
		}
	}
	for chunk, stopped := range byChunk {
		if err := g.passOn(ctx, chunk, stopped); err != nil {
			return err
		}
	}
	return nil
}

func isPersonal(reason string) bool {
	switch reason {
	case message.ReasonNotFound,
		message.ReasonInactive,
		message.ReasonOptedOut,
		message.ReasonNoConsent,
		message.ReasonMuted:
		return true
	}
	return false
}

func (g Succession) passOn(ctx context.Context, chunk string, stopped []*gate.Candidate) error {
	stopped, err := g.Campaigns.withOpenAddresses(ctx, stopped)
	if err != nil || len(stopped) == 0 {
		return err
	}
	id, index := plan.ParseChunkID(chunk)
	c, err := g.Campaigns.Campaigns.Get(ctx, id)
	if err != nil || c == nil || c.Dedupe != "address" {
		return err
	}
	tallies, err := g.Campaigns.Campaigns.Tallies(ctx, id)
	if err != nil {
		return err
	}
	isToCome := func(t Tally) bool { return t.Chunk > index && t.Pending > 0 && t.unmade() > 0 }
	mayFollow := !c.isPlanned() || slices.ContainsFunc(tallies, isToCome)
	for _, candidate := range stopped {
		found, err := g.Campaigns.PassOn(ctx, candidate.Message)
		if err != nil {
			return err
		}
		if !found && mayFollow && candidate.Composer != nil && candidate.Composer.More {
			// The next may be in a chunk that has no messages yet.
			candidate.Verdict.WaitsFor = pauseOf(id)
		}
	}
	return nil
}

// withOpenAddresses leaves out those whose very address is opted out, or has nobody's yes where one is needed.
// That is most of them, and nobody else could be sent to there.
func (s *Service) withOpenAddresses(ctx context.Context, stopped []*gate.Candidate) ([]*gate.Candidate, error) {
	unit := stopped[0].BusinessUnit
	var addresses, withoutYes []string
	for _, c := range stopped {
		addresses = append(addresses, c.Channel.Fold(c.Address))
		if c.Verdict.Reason == message.ReasonNoConsent {
			withoutYes = append(withoutYes, c.Channel.Fold(c.Address))
		}
	}
	optOuts, err := s.Consent.OptOuts(ctx, unit, nil, addresses)
	if err != nil {
		return nil, err
	}
	optIns, err := s.Consent.OptIns(ctx, nil, withoutYes)
	if err != nil {
		return nil, err
	}
	refused := map[consent.OptOut]bool{}
	for _, o := range optOuts {
		refused[consent.OptOut{Topic: o.Topic, Address: o.Address}] = true
	}
	wanted := map[consent.OptOut]bool{}
	for _, yes := range optIns {
		if yes.BusinessUnit == unit {
			wanted[consent.OptOut{Topic: yes.Topic, Address: yes.Address}] = true
		}
	}
	return slices.DeleteFunc(stopped, func(c *gate.Candidate) bool {
		topic := consent.Topic{Category: c.Category, Channel: c.Channel}
		at := consent.OptOut{Topic: topic, Address: c.Channel.Fold(c.Address)}
		return refused[at] || (c.Verdict.Reason == message.ReasonNoConsent && !wanted[at])
	}), nil
}

// PassOn lets the next message to the address of one that will not go take its place, and reports whether there is one.
// Only the very next is looked at, so calling it again lets no second one go. That one passes on in its turn.
func (s *Service) PassOn(ctx context.Context, stopped *message.Message) (found bool, err error) {
	if stopped.Unknowns > 0 || stopped.Address == "" {
		return false, nil // it may have arrived
	}
	// With the campaign in the filter, the store would read all of its messages rather than those of the address.
	filter := message.Filter{Address: strings.ToLower(stopped.Address), Channel: stopped.Channel}
	all, err := page.Collect(
		func(p page.Request) (page.Of[*message.Message], error) { return s.Messages.List(ctx, filter, p) },
	)
	later := slices.DeleteFunc(all, func(m *message.Message) bool {
		isShared := m.Campaign == stopped.Campaign && m.Channel.Fold(m.Address) == m.Channel.Fold(stopped.Address)
		return !isShared || inPlanOrder(m, stopped) <= 0
	})
	if err != nil || len(later) == 0 {
		return false, err
	}
	next := slices.MinFunc(later, inPlanOrder)
	if next.Reason != message.ReasonDuplicate {
		return true, nil
	}
	return true, s.Operator.Reinstate(ctx, []*message.Message{next})
}

func inPlanOrder(a, b *message.Message) int {
	_, first := plan.ParseChunkID(a.Chunk())
	_, second := plan.ParseChunkID(b.Chunk())
	return cmp.Or(first-second, a.Position-b.Position)
}

// vacancies are the addresses whose one message a rehearsal has seen stopped, so that the next who has one gets it.
type vacancies map[vacancy]bool

type vacancy struct {
	channel catalog.Channel
	address string
}

// rehearseSuccession does to a chunk's candidates what PassOn would do to its messages. Chunks must come in order.
func (s *Service) rehearseSuccession(
	ctx context.Context,
	composer *plan.Composer,
	candidates []*gate.Candidate,
	vacant vacancies,
) error {
	leaving, err := s.leavingOpen(ctx, candidates)
	if err != nil {
		return err
	}
	for i, c := range candidates {
		if c.Verdict.Reason == "" {
			continue
		}
		at := vacancy{c.Channel, c.Channel.Fold(c.Address)}
		if leaving[c] {
			vacant[at] = true
		}
		if c.Verdict.Reason != message.ReasonDuplicate || !vacant[at] {
			continue
		}
		next := *c.Message
		next.Status, next.Reason = message.Created, ""
		judged, err := s.Forecaster.Forecast(ctx, composer, []*message.Message{&next})
		if err != nil {
			return err
		}
		candidates[i] = judged[0]
		vacant[at] = isPersonal(judged[0].Verdict.Reason)
	}
	return nil
}

// leavingOpen returns the candidates that were stopped for a cause of their own, at an address that others may use.
func (s *Service) leavingOpen(ctx context.Context, candidates []*gate.Candidate) (map[*gate.Candidate]bool, error) {
	stopped := slices.DeleteFunc(slices.Clone(candidates), func(c *gate.Candidate) bool {
		return c.Address == "" || !isPersonal(c.Verdict.Reason)
	})
	leaving := map[*gate.Candidate]bool{}
	if len(stopped) == 0 {
		return leaving, nil
	}
	stopped, err := s.withOpenAddresses(ctx, stopped)
	if err != nil {
		return nil, err
	}
	for _, c := range stopped {
		leaving[c] = true
	}
	return leaving, nil
}
