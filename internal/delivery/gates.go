package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/directory"
)

// Verdict is a gate's answer. The zero value lets the message go.
type Verdict struct {
	Reason, Detail string
	// WaitsFor names the condition that the message waits for. Without one, a reason means that it is skipped.
	WaitsFor string
	// Cancel ends it as cancelled rather than skipped.
	Cancel bool
	// RestoredAt ends it as uncertain, because of the restore at that time.
	RestoredAt time.Time
}

// Candidate is a message about to be claimed, with the provider that would take it.
type Candidate struct {
	*Message
	// Category and Required are those of its type or campaign.
	Category string
	Required bool
	Plan     *content.Plan // nil when the content cannot be used
	Route    *Route        // nil when no provider serves it
	Verdict  Verdict
}

func candidateOf(m *Message, c *content.Composer) Candidate {
	if c == nil {
		return Candidate{Message: m}
	}
	return Candidate{Message: m, Category: c.Kit.Type.Category, Required: c.Kit.Type.Required, Plan: &c.Plan}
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

// askAgain puts jobs of one dispatch through the gates once more, if anything has changed since.
func (d *Distributor) askAgain(ctx context.Context, jobs []*job) error {
	if jobs[0].revision == d.Revision() {
		return nil
	}
	candidates := make([]*Candidate, len(jobs))
	for i, j := range jobs {
		candidates[i] = &j.Candidate
	}
	return ask(ctx, d.Gates, candidates)
}

// RecipientGate skips the messages of people who were removed or made inactive after the plan was frozen.
type RecipientGate struct {
	People directory.Store
}

// Check implements Gate.
func (g RecipientGate) Check(ctx context.Context, candidates []*Candidate) error {
	byUnit := map[string][]*Candidate{}
	for _, c := range candidates {
		if c.InDirectory {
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
				c.Verdict.Reason = ReasonNotFound
			} else if !isActive {
				c.Verdict.Reason = ReasonInactive
			}
		}
	}
	return nil
}
