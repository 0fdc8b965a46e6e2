package event

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/upkeep/tracing"
	"github.com/tidings/tidings/internal/work"
)

// Envelope is an event less what it carries.
type Envelope struct {
	ID           string    `json:"id,omitempty" format:"id" doc:"The event's identity. Without it, the entity, eventType and occurredAt are."`
	EntityType   string    `json:"entityType" required:"true" format:"id"`
	EntityID     string    `json:"entityId" required:"true" format:"id"`
	EventType    string    `json:"eventType" required:"true" format:"id"`
	OccurredAt   time.Time `json:"occurredAt,omitzero" doc:"When it is first accepted, by default. This or id is required."`
	BusinessUnit string    `json:"businessUnit,omitempty" format:"id"`
	Site         string    `json:"site,omitempty" format:"id"`
	Hint         string    `json:"hint,omitempty" format:"id" doc:"The key of the type that a generic event is to make."`
}

// Event is what the host emits. Its JSON is hashed: a new field must be left out when it is empty.
type Event struct {
	Envelope
	Payload     input.Object    `json:"payload,omitzero" maxBytes:"1048576" doc:"The entity's whole state."`
	Attachments []notify.Upload `json:"attachments,omitempty" maxItems:"100"`
}

func (e *Envelope) key() string {
	if e.ID != "" {
		return ids.Derive("event", e.BusinessUnit, e.ID)
	}
	return ids.Derive(
		"event",
		e.BusinessUnit,
		e.EntityType,
		e.EntityID,
		e.EventType,
		e.OccurredAt.UTC().Format(time.RFC3339Nano),
	)
}

// Entity returns what the event is about.
func (e *Envelope) Entity() entity.Key {
	return entity.Key{BusinessUnit: e.BusinessUnit, Type: e.EntityType, ID: e.EntityID}
}

func (e *Envelope) isDelete() bool { return entity.IsDeletion(e.EntityType, e.EventType) }

// Status is how far an event has come.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Processed Status = "processed"
	Parked    Status = "parked"
)

// Record is an event as it is kept. Its JSON is stored.
type Record struct {
	Key string `json:"key"`
	Envelope
	ReceivedAt  time.Time         `json:"receivedAt"`
	Attachments []plan.Attachment `json:"attachments,omitempty"`
	// PayloadDigest is set when the payload is a blob.
	PayloadDigest string            `json:"payloadDigest,omitempty"`
	Status        Status            `json:"status" enum:"pending,processed,parked"`
	Done          []string          `json:"done,omitempty" doc:"The post-processors that have finished: notification, history, automation."`
	Parked        map[string]string `json:"parked,omitempty" doc:"Those that have given up, and why."`
	Failures      int               `json:"failures,omitempty" doc:"The passes in which one failed."`
	Mappings      []Mapping         `json:"mappings,omitempty" doc:"What each type that listens to it did."`

	Withheld []string `json:"withheld,omitempty" doc:"Hashes of the people who were erased while it waited, and whom it does not tell."`

	TraceParent tracing.Parent `json:"traceparent,omitempty" doc:"The trace of the call that emitted it, if that was recorded."`

	Hash string `json:"-"`
	// Payload is dropped once the event is processed.
	Payload input.Object `json:"-"`
	// Version is the store's mark of the state that was read.
	Version int `json:"-"`
	// size is the bytes that it came with. It is not stored.
	size int
}

func (r *Record) stamp() string { return entity.StampOf(r.OccurredAt, cmp.Or(r.ID, r.Key)) }

// Store keeps events under their keys. No batch is atomic.
type Store interface {
	// Ensure inserts the records that are absent, and changes no other. Those inserted get their Version.
	Ensure(ctx context.Context, records []*Record) error
	// Get leaves out the keys that are absent.
	Get(ctx context.Context, keys []string) (map[string]*Record, error)
	// Advance writes each record whose Version is still the stored one, and drops the payload of one that is Processed.
	Advance(ctx context.Context, records []*Record) (written []bool, err error)
	// Rewrite is Advance that also writes the payload. It is for erasure.
	Rewrite(ctx context.Context, r *Record) (written bool, err error)
	// Walk returns the next records, and the place to go on after, or "" at the end.
	Walk(ctx context.Context, after string, limit int) (records []*Record, next string, err error)
	// Parked lists those of a business unit, or of all, the newest first.
	Parked(ctx context.Context, unit string, p page.Request) (page.Of[*Record], error)
	// Expire deletes, among the next records, those that are Processed and were received before a time.
	// It returns the place to go on after, or "" at the end.
	Expire(ctx context.Context, before time.Time, after string, limit int) (string, error)
}

// Automation is what plans due work from entities' snapshots.
type Automation interface {
	// Replan returns the entities that it could not plan for a reason which trying again would not mend.
	Replan(ctx context.Context, keys []entity.Key) (faults map[entity.Key]error, err error)
}

// Pipeline takes the notifications that events make, or says what it would do with one.
type Pipeline interface {
	HandOver(ctx context.Context, all []*notify.Derived) error
	DryRunDerived(ctx context.Context, r *notify.Request, state input.Object) (notify.DryRun, error)
}

// Service accepts events and processes them.
type Service struct {
	Events     Store
	Blobs      blob.Store
	Automation Automation
	Workflows  Workflows
	Pipeline   Pipeline
	Entities   entity.Store
	Catalog    *catalog.Catalog
	People     directory.Store
	Ready      *work.List
	Tracer     *tracing.Tracer
	Log        *slog.Logger
}
