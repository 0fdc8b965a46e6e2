package notify

import (
	"context"
	"time"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/work"
)

// Phase is how far a notification itself has come. What follows Planned is read from its messages.
type Phase string

// The phases.
const (
	Accepted  Phase = "accepted"
	Planned   Phase = "planned"
	Skipped   Phase = "skipped"
	Failed    Phase = "failed"
	Cancelled Phase = "cancelled"
)

// Reasons why a whole notification is skipped.
const (
	ReasonUnknownType  = "UNKNOWN_TYPE"
	ReasonTypeDisabled = "TYPE_DISABLED"
	ReasonNoRecipients = "NO_RECIPIENTS"
	ReasonTooWide      = "AUDIENCE_TOO_LARGE"
)

// Reasons why a whole notification fails before it has a plan.
const (
	ReasonUnknownGroup = "UNKNOWN_GROUP"
	// ReasonUnclearAudience also pauses a campaign whose groups cannot be worked out.
	ReasonUnclearAudience = "UNCLEAR_AUDIENCE"
)

// Notification is the record of one "something must be sent". Its JSON is stored.
type Notification struct {
	ID           string      `json:"id,omitzero"`
	BusinessUnit string      `json:"businessUnit,omitzero"`
	Type         string      `json:"type,omitzero"`
	Source       plan.Source `json:"source,omitzero"`
	// Cause is the event, reminder or report run that made it, if one did.
	Cause plan.Source `json:"cause,omitzero"`
	// InputHash tells a replay from another request under the same key. Without a key there is none.
	InputHash string    `json:"inputHash,omitzero"`
	Sensitive bool      `json:"sensitive,omitzero"`
	Lane      work.Lane `json:"lane,omitzero"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	SendAt    time.Time `json:"sendAt,omitzero"`
	// Request is kept only while the phase is Accepted. After that the plan has all that is needed.
	Request *Request `json:"request,omitzero"`
	Progress
}

// Progress is the part of a notification that changes.
type Progress struct {
	Phase  Phase  `json:"phase,omitzero"`
	Reason string `json:"reason,omitzero"`
	Detail string `json:"detail,omitzero"`
	// Chunks and Messages are how many the plan has.
	Chunks   int `json:"chunks,omitzero"`
	Messages int `json:"messages,omitzero"`
	// Named are the first of those whom it named, if it ended with no messages to tell of them.
	Named []directory.Ref `json:"named,omitzero"`
}

// Move is a conditional change of a notification's progress.
type Move struct {
	ID   string
	From Phase
	To   Progress
}

// Store keeps notifications under the ids that they come with. No batch is atomic.
type Store interface {
	// Ensure inserts the notification if it is absent, and returns the one that is then stored.
	Ensure(ctx context.Context, n *Notification) (*Notification, error)
	// EnsureAll is Ensure for each.
	EnsureAll(ctx context.Context, all []*Notification) ([]*Notification, error)
	// Get leaves out the ids that are absent.
	Get(ctx context.Context, ids []string) (map[string]*Notification, error)
	// Move changes the notifications that are in the phase expected, and drops their requests.
	Move(ctx context.Context, moves []Move) (moved []bool, err error)
	// Rewrite stores a notification's Source, Detail, Named and Request, if its Phase is still the stored one. It is for erasure.
	Rewrite(ctx context.Context, n *Notification) error
	// Unsent lists those that are Skipped, Failed or Cancelled, the newest first.
	Unsent(ctx context.Context, f UnsentFilter, p page.Request) (page.Of[*Notification], error)
	// Unplanned returns up to limit notifications still Accepted that were created from one time until before another, oldest first.
	Unplanned(ctx context.Context, from, until time.Time, limit int) ([]*Notification, error)
	// After returns, by id, the first that follow an id.
	After(ctx context.Context, id string, limit int) ([]*Notification, error)
	// Delete succeeds for ids that are absent.
	Delete(ctx context.Context, ids []string) error
}

// item returns the notification's row in the ready list. It is due at once, and the scheduler
// postpones it: the row may come from a rival call under the same key, whose sendAt does not count.
func (n *Notification) item() work.Item {
	return work.Item{
		Flow: work.Flow{Unit: n.BusinessUnit, Lane: n.Lane},
		Key:  n.rowKey(), Stage: work.Schedule, Subject: n.ID,
	}
}
