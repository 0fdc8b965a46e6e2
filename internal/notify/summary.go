package notify

import (
	"cmp"
	"context"
	"time"

	"github.com/tidings/tidings/internal/access"
	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/problem"
)

// The statuses of a notification, beside the phases Skipped and Failed.
const (
	StatusScheduled  = "scheduled"
	StatusProcessing = "processing"
	StatusCompleted  = "completed"
)

// Summary is where a notification stands.
type Summary struct {
	ID           string                  `json:"id"`
	Status       string                  `json:"status" enum:"scheduled,processing,completed,skipped,cancelled,failed" doc:"completed means that every message is accounted for; counts says how."`
	Reason       string                  `json:"reason,omitempty"`
	Detail       string                  `json:"detail,omitempty"`
	Type         string                  `json:"type"`
	BusinessUnit string                  `json:"businessUnit"`
	Source       content.Source          `json:"source,omitzero"`
	CreatedAt    time.Time               `json:"createdAt"`
	SendAt       time.Time               `json:"sendAt,omitzero"`
	Counts       map[delivery.Status]int `json:"counts" doc:"Its messages by status."`
}

// Summary returns a notification that the caller may see.
func (p *Pipeline) Summary(ctx context.Context, who access.Principal, id string) (Summary, error) {
	found, err := p.Store.Get(ctx, []string{id})
	if n := found[id]; n != nil && who.Sees(n.BusinessUnit) {
		return p.summarise(ctx, n)
	}
	return Summary{}, cmp.Or[error](err, problem.NotFound("notification %q", id))
}

func (p *Pipeline) summarise(ctx context.Context, n *Notification) (Summary, error) {
	if n.Messages == 0 {
		return n.summary(nil), nil
	}
	counts, err := p.Messages.Count(ctx, n.ID)
	return n.summary(counts), err
}

func (n *Notification) summary(counts []delivery.Count) Summary {
	s := Summary{
		ID: n.ID, Status: StatusProcessing, Reason: n.Reason, Detail: n.Detail, Type: n.Type, BusinessUnit: n.BusinessUnit,
		Source: n.Source, CreatedAt: n.CreatedAt.Truncate(time.Millisecond), SendAt: n.SendAt,
	}
	var settled int
	s.Counts, settled = delivery.ByStatus(counts)
	switch {
	case n.Phase == Skipped || n.Phase == Failed:
		s.Status = string(n.Phase)
	case n.Phase == Accepted && n.SendAt.After(time.Now()):
		s.Status = StatusScheduled
	case n.Phase == Planned && settled >= n.Messages:
		s.Status = StatusCompleted
	}
	return s
}
