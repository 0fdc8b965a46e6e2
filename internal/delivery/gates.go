package delivery

import (
	"context"
	"slices"

	"github.com/tidings/tidings/internal/directory"
)

// Verdict is a gate's answer. The zero value lets the message go.
type Verdict struct {
	Reason, Detail string
	// WaitsFor names the condition that the message waits for. Without one, a reason means that it is skipped.
	WaitsFor string
}

// Candidate is a message about to be claimed, with the provider that would take it.
type Candidate struct {
	*Message
	Route   *Route // nil when no provider serves it
	Verdict Verdict
}

// Gate is asked before every claim. It sets the verdict of each candidate that must not go now.
type Gate interface {
	Check(ctx context.Context, candidates []*Candidate) error
}

// Revision returns a number that changes whenever a gate might answer differently.
// Gates are asked about a batch at a time, and again about one message only if it has changed since.
type Revision func() int64

// ask puts the candidates through the gates in turn. The first verdict stands.
func ask(ctx context.Context, gates []Gate, candidates []*Candidate) error {
	candidates = slices.Clone(candidates)
	for _, gate := range gates {
		if len(candidates) == 0 {
			break
		}
		if err := gate.Check(ctx, candidates); err != nil {
			return err
		}
		candidates = slices.DeleteFunc(candidates, func(c *Candidate) bool { return c.Verdict != Verdict{} })
	}
	return nil
}

// RecipientGate skips the messages of people who were removed or made inactive after the plan was frozen.
type RecipientGate struct {
	People directory.Store
}

// Check implements Gate.
func (g RecipientGate) Check(ctx context.Context, candidates []*Candidate) error {
	var refs []directory.Ref
	for _, c := range candidates {
		if c.InDirectory {
			refs = append(refs, c.Recipient)
		}
	}
	active, err := g.People.ActiveIn(ctx, refs)
	for _, c := range candidates {
		if c.InDirectory && err == nil {
			if isActive, present := active[directory.Membership{Ref: c.Recipient, Unit: c.BusinessUnit}]; !present {
				c.Verdict.Reason = ReasonNotFound
			} else if !isActive {
				c.Verdict.Reason = ReasonInactive
			}
		}
	}
	return err
}
