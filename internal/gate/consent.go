package gate

import (
	"context"
	"slices"

	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/message"
)

// Consent skips messages to suppressed addresses, and optional ones that their recipients have refused.
// It also notes who refuses tracking.
type Consent struct {
	Consent consent.Store
}

// Check implements Gate.
func (g Consent) Check(ctx context.Context, candidates []*Candidate) error {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool {
		return c.Rehearsal && c.Composer != nil && !c.Composer.Refusers.MayHave(c.Recipient, c.Channel.Fold(c.Address))
	})
	addresses := make([]string, len(candidates))
	for i, c := range candidates {
		addresses[i] = c.Channel.Fold(c.Address)
	}
	found, err := g.Consent.SuppressionsOf(ctx, addresses)
	if err != nil {
		return err
	}
	suppressions := map[string][]consent.Suppression{}
	for _, s := range found {
		suppressions[s.Address] = append(suppressions[s.Address], s)
	}
	refusable := map[string][]*Candidate{}
	for i, c := range candidates {
		own := suppressions[addresses[i]]
		j := slices.IndexFunc(
			own,
			func(s consent.Suppression) bool { return s.Concerns(c.Channel) && s.Blocks(c.BusinessUnit, c.Required) },
		)
		if j >= 0 {
			c.Verdict = Verdict{Reason: message.ReasonSuppressed, Detail: own[j].Explain()}
		} else if !c.Required || c.Channel == consent.Tracking.Channel {
			refusable[c.BusinessUnit] = append(refusable[c.BusinessUnit], c)
		}
	}
	for unit, members := range refusable {
		if err := g.checkOptOuts(ctx, unit, members); err != nil {
			return err
		}
	}
	return nil
}

func (g Consent) checkOptOuts(ctx context.Context, unit string, candidates []*Candidate) error {
	recipients := make([]directory.Ref, len(candidates))
	addresses := make([]string, len(candidates))
	for i, c := range candidates {
		recipients[i], addresses[i] = c.Recipient, c.Channel.Fold(c.Address)
	}
	found, err := g.Consent.OptOuts(ctx, unit, recipients, addresses)
	refused := consent.RefusedIn(found)
	for i, c := range candidates {
		topic := consent.Topic{Category: c.Category, Channel: c.Channel}
		c.RefusesTracking = c.Channel == consent.Tracking.Channel &&
			refused.Has(consent.Tracking, c.Recipient, addresses[i])
		if !c.Required && refused.Has(topic, c.Recipient, addresses[i]) {
			c.Verdict = Verdict{Reason: message.ReasonOptedOut, Detail: "of " + c.Category + " by " + string(c.Channel)}
		}
	}
	return err
}
