package reminder

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/support/operator"
	"github.com/tidings/tidings/internal/work"
)

// Status is where a reminder stands.
type Status string

// The statuses.
const (
	Planned     Status = "planned"
	Dispatching Status = "dispatching"
	Dispatched  Status = "dispatched"
	Cancelled   Status = "cancelled"
	Skipped     Status = "skipped"
	Failed      Status = "failed"
)

// The reasons. A dispatched reminder may have its notification's.
const (
	ReasonTooLate    = "TOO_LATE"
	ReasonBadDate    = "INVALID_DATE"
	ReasonBadRule    = "RULE_FAILED"
	ReasonCondition  = "CONDITION_FALSE"
	ReasonDateMoved  = "DATE_CHANGED"
	ReasonDeleted    = "ENTITY_DELETED"
	ReasonMended     = "MENDED"
	ReasonNoRule     = "RULE_CHANGED"
	ReasonSuperseded = "SUPERSEDED"
	// ReasonReassigned is only ever a message's.
	ReasonReassigned = "RECIPIENT_CHANGED"
)

// Coordinates are what makes a reminder unique.
type Coordinates struct {
	entity.Key
	Type   string `json:"type"`
	Offset string `json:"offset,omitempty" doc:"Absent on the note of a date or a rule that cannot be used."`
	Date   string `json:"date,omitempty"`
}

// identity spells the offset as ids and hashes do, so that a reminder stays the same one however that is written.
func (c Coordinates) identity() Coordinates {
	if c.Offset != "" {
		c.Offset = catalog.Offset(c.Offset).Identity()
	}
	return c
}

func (c Coordinates) id() string {
	c = c.identity()
	return ids.Derive("reminder", c.BusinessUnit, c.Key.Type, c.ID, c.Type, c.Offset, c.Date)
}

// Reminder is one piece of due work, and its result. It is never deleted. Its JSON is stored.
type Reminder struct {
	ID string `json:"id"`
	Coordinates
	DueAt        time.Time `json:"dueAt,omitzero"`
	Status       Status    `json:"status" enum:"planned,dispatching,dispatched,cancelled,skipped,failed"`
	Reason       string    `json:"reason,omitempty"`
	Detail       string    `json:"detail,omitempty"`
	Notification string    `json:"notification,omitempty" doc:"What it made. Its messages are filed under the entity, or the type's source."`
	Log          []Step    `json:"log" doc:"Its last 20 changes."`
	// Version is the store's mark of the state that was read, and 0 for one that is not stored.
	Version int `json:"-"`
}

// Step is one change of a reminder's state.
type Step struct {
	At     time.Time `json:"at"`
	Status Status    `json:"status"`
	Reason string    `json:"reason,omitempty"`
}

func (r *Reminder) become(status Status, reason, detail string) {
	const stepsKept = 20
	r.Status = status
	r.Reason = reason
	r.Detail = problem.Excerpt(detail, 400)
	r.Log = append(r.Log[max(0, len(r.Log)+1-stepsKept):], Step{clock.Now(), status, reason})
}

// changedAt is when it last changed. Those that are stored together are near in this time.
func (r *Reminder) changedAt() time.Time {
	if len(r.Log) == 0 {
		return time.Time{}
	}
	return r.Log[len(r.Log)-1].At
}

func (r *Reminder) firstNotification() string { return ids.Derive("reminder", r.ID) }

// IsOpen reports whether the reminder needs a row in the ready list.
func (r *Reminder) IsOpen() bool { return r.Status == Planned || r.Status == Dispatching }

// canRevive reports whether it ended without a notification, in a way that a change of its rule or entity may mend.
func (r *Reminder) canRevive() bool {
	return (r.Status == Skipped && r.Reason == ReasonTooLate) || (r.Status == Failed && r.Reason == ReasonBadRule)
}

// row has a key of its own for each version, so that one which is ending cannot stand in for it.
func (r *Reminder) row() work.Item {
	return work.Item{
		Flow: work.Flow{
			Unit: r.BusinessUnit,
			Lane: work.Reminders,
		},
		Key:       work.KeyInOrder(r.changedAt(), r.ID+"."+strconv.Itoa(r.Version)),
		Stage:     work.Remind,
		Subject:   r.ID,
		NotBefore: r.DueAt,
	}
}

// Filter selects reminders. All that it names must match.
type Filter struct {
	BusinessUnit string `json:"businessUnit,omitempty" format:"id"`
	Status       Status `json:"status,omitempty" enum:"planned,dispatching,dispatched,cancelled,skipped,failed"`
	// DueBefore limits it to the open ones that were due before then.
	DueBefore time.Time `json:"-"`
}

// Store keeps reminders. No batch is atomic.
type Store interface {
	// Write inserts each that has no Version, or replaces it if its Version is still the stored one. Those written get their new Version.
	// One that becomes Dispatching must have been open, with the same DueAt.
	Write(ctx context.Context, all []*Reminder) (written []bool, err error)
	// Get leaves out the ids that are absent.
	Get(ctx context.Context, ids []string) (map[string]*Reminder, error)
	Of(ctx context.Context, entities []entity.Key) ([]*Reminder, error)
	// List goes by the time due.
	List(ctx context.Context, f Filter, p page.Request) (page.Of[*Reminder], error)
}

// Pipeline takes the notifications of reminders that are due.
type Pipeline interface {
	HandOver(ctx context.Context, all []*notify.Derived) error
}

// Service plans and dispatches reminders.
type Service struct {
	Reminders     Store
	Marks         work.Bookmarks
	Pipeline      Pipeline
	Notifications notify.Store
	Messages      message.Store
	Operator      *operator.Messages
	Content       *plan.Store
	Entities      entity.Store
	Catalog       *catalog.Catalog
	People        directory.Store
	Ready         *work.List
}

// List returns the reminders that match, among those that the caller may see.
func (s *Service) List(
	ctx context.Context,
	who access.Principal,
	f Filter,
	p page.Request,
) (listed page.Of[*Reminder], err error) {
	if f.BusinessUnit, err = who.Narrow(f.BusinessUnit); err != nil {
		return listed, err
	}
	return s.Reminders.List(ctx, f, p)
}

// Of returns an entity's reminders, past ones too, by the time due.
func (s *Service) Of(
	ctx context.Context,
	who access.Principal,
	k entity.Key,
	p page.Request,
) (listed page.Of[*Reminder], err error) {
	if k.BusinessUnit, err = who.Unit(k.BusinessUnit); err != nil {
		return listed, err
	}
	all, err := s.Reminders.Of(ctx, []entity.Key{k})
	if err != nil {
		return listed, err
	}
	slices.SortFunc(all, func(a, b *Reminder) int { return cmp.Or(a.DueAt.Compare(b.DueAt), cmp.Compare(a.ID, b.ID)) })
	return page.Slice(all, p, func(r *Reminder) string { return r.ID })
}

// Get returns a reminder that the caller may see.
func (s *Service) Get(ctx context.Context, who access.Principal, id string) (*Reminder, error) {
	found, err := s.Reminders.Get(ctx, []string{id})
	if r := found[id]; r != nil && who.Sees(r.BusinessUnit) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	return nil, problem.NotFound("reminder %q", id)
}
