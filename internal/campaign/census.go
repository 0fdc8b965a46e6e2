package campaign

import (
	"context"

	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

// census works out a Reach from the chunks of an audience, which must come in order.
type census struct {
	*Service
	people   *audience
	reach    Reach
	sums     message.Sums
	vacant   vacancies
	refusers *consent.Refusers
	// refusersDue is the size of audience at which they are next tried for.
	refusersDue int
}

func (c *census) add(ctx context.Context, chunk *plan.Chunk) error {
	c.reach.Recipients += len(chunk.Targets)
	if err := c.readRefusers(ctx, chunk); err != nil {
		return err
	}
	composer, err := c.people.composerOf(ctx, chunk)
	if err != nil {
		return err
	}
	isFlawless := c.people.allot(composer)
	c.reach.Variants = c.people.sizesWith(c.reach.Variants, chunk)
	composer.Refusers = c.refusers
	candidates, err := c.Forecaster.Forecast(ctx, composer, notify.MessagesOf(composer))
	if err != nil {
		return err
	}
	if c.people.Dedupe == "address" {
		if err := c.rehearseSuccession(ctx, composer, candidates, c.vacant); err != nil {
			return err
		}
	}
	for _, candidate := range candidates {
		c.count(composer, candidate, isFlawless)
	}
	return nil
}

// readRefusers reads all who refuse, once that is seen to cost little beside looking up each of the audience.
func (c *census) readRefusers(ctx context.Context, chunk *plan.Chunk) (err error) {
	const rowsForEach, growth = 10, 8
	if c.refusers != nil || !chunk.More || c.reach.Recipients < c.refusersDue {
		return nil
	}
	c.refusersDue = growth * c.reach.Recipients
	c.refusers, err = consent.ReadRefusers(ctx, c.Consent, c.people.BusinessUnit, rowsForEach*c.reach.Recipients)
	return err
}

func (c *census) count(composer *plan.Composer, candidate *gate.Candidate, isFlawless bool) {
	verdict := candidate.Verdict
	if !isFlawless && (verdict.Reason == "" || verdict.WaitsFor != "") {
		if failure, _ := c.people.failureOf(composer, candidate.Position, candidate.Channel); failure != nil {
			verdict = gate.FailureOf(failure)
		}
	}
	count := message.Count{Channel: candidate.Channel, Status: message.Skipped, Reason: verdict.Reason, Messages: 1}
	switch {
	case verdict.Reason == "" || verdict.WaitsFor != "":
		count.Status = message.Created
		c.reach.Messages++
	case verdict.End == message.Failed:
		count.Status = message.Failed
		c.reach.Failing++
	}
	c.sums.Add(count)
	if count.Status == message.Failed && len(c.reach.Failures) < failuresNamed {
		c.reach.Failures = append(c.reach.Failures, Failure{
			Recipient: candidate.Recipient,
			Name:      composer.Targets[candidate.Position].Name,
			Channel:   candidate.Channel,
			Reason:    verdict.Reason,
			Detail:    verdict.Detail,
		})
	}
}
