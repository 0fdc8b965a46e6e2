package gate

import (
	"context"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/message"
)

// Recipient skips the messages of people who were removed or made inactive after the plan was frozen.
// Submitted mail passes: its application chose the address, and knows nothing of the directory.
type Recipient struct {
	People directory.Store
}

// Check implements Gate.
func (g Recipient) Check(ctx context.Context, candidates []*Candidate) error {
	byUnit := map[string][]*Candidate{}
	for _, c := range candidates {
		isJustRead := c.Rehearsal && c.Campaign != ""
		if c.InDirectory && c.Type != catalog.SubmittedType && !isJustRead {
			byUnit[c.BusinessUnit] = append(byUnit[c.BusinessUnit], c)
		}
	}
	for unit, members := range byUnit {
		refs := make([]directory.Ref, len(members))
		for i, c := range members {
			refs[i] = c.Recipient
		}
		active, err := g.People.ActiveIn(ctx, unit, refs)
		if err != nil {
			return err
		}
		for _, c := range members {
			if isActive, present := active[c.Recipient]; !present {
				c.Verdict.Reason = message.ReasonNotFound
			} else if !isActive {
				c.Verdict.Reason = message.ReasonInactive
			}
		}
	}
	return nil
}
