package event

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/upkeep/tracing"
)

// maxInline is the largest message that keeps its payload. With base64, that is what a storage queue carries.
const maxInline = 45 << 10

func (r *Record) blobName(digest string) string { return "events/" + r.Key + "/" + digest }

// Receipt acknowledges one event.
type Receipt struct {
	Key    string `json:"key"`
	ID     string `json:"id,omitempty"`
	Status Status `json:"status" enum:"pending,processed,parked"`
}

// Emit makes events durable. If one is not valid or conflicts, none is stored. FieldOf names each in a problem.
func (s *Service) Emit(
	ctx context.Context,
	who access.Principal,
	events []*Event,
	fieldOf func(int) string,
) ([]Receipt, error) {
	for i, e := range events {
		if err := checkNotAhead(e.OccurredAt); err != nil {
			return nil, problem.Within(fieldOf(i), err)
		}
	}
	return s.store(ctx, who, events, fieldOf)
}

// EmitQueued is Emit for an event whose sender hears no answer. One that is dated ahead is taken, and then parked.
func (s *Service) EmitQueued(ctx context.Context, e *Event) error {
	_, err := s.store(ctx, access.Installation, []*Event{e}, func(int) string { return "" })
	return err
}

func (s *Service) store(
	ctx context.Context,
	who access.Principal,
	events []*Event,
	fieldOf func(int) string,
) ([]Receipt, error) {
	records := make([]*Record, len(events))
	keys := make([]string, len(events))
	blobs := make([][]blob.Blob, len(events))
	for i, e := range events {
		var err error
		if records[i], blobs[i], err = s.recordOf(ctx, who, e); err != nil {
			return nil, problem.Within(fieldOf(i), err)
		}
		keys[i] = records[i].Key
	}
	stored, err := s.Events.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	var fresh []*Record
	var carried []blob.Blob
	for i, r := range records {
		if stored[r.Key] == nil {
			stored[r.Key] = r
			fresh = append(fresh, r)
			carried = append(carried, blobs[i]...)
		}
	}
	receipts, err := receiptsOf(records, stored, fieldOf)
	if err != nil || len(fresh) == 0 {
		return receipts, err // a replay needs no row: the first call's came before its record
	}
	if err := s.keep(ctx, fresh, carried); err != nil {
		return nil, err
	}
	wasOutrun := func(r *Record) bool { return r.Version == 0 }
	if !slices.ContainsFunc(fresh, wasOutrun) {
		return receipts, nil
	}
	stored, err = s.Events.Get(ctx, keys) // what the rival call stored stands
	if err != nil {
		return nil, err
	}
	return receiptsOf(records, stored, fieldOf)
}

// keep stores new events, with their blobs and rows.
func (s *Service) keep(ctx context.Context, records []*Record, blobs []blob.Blob) error {
	if err := s.announce(ctx, records); err != nil {
		return err
	}
	if _, err := s.Blobs.Ensure(ctx, blobs); err != nil {
		return err
	}
	return s.Ready.AddAround(ctx, sharedRows(records), func(ctx context.Context) error {
		return s.Events.Ensure(ctx, records)
	})
}

func receiptsOf(records []*Record, stored map[string]*Record, fieldOf func(int) string) ([]Receipt, error) {
	receipts := make([]Receipt, len(records))
	for i, r := range records {
		if stored[r.Key].Hash != r.Hash {
			return nil, problem.New(
				problem.CodeConflict,
				"an event with this identity has other content, which stands; give a new event a new id",
			).At(
				fieldOf(i),
			)
		}
		receipts[i] = Receipt{r.Key, r.ID, stored[r.Key].Status}
	}
	return receipts, nil
}

// recordOf checks an event, and returns with it what does not fit in its record.
func (s *Service) recordOf(
	ctx context.Context,
	who access.Principal,
	e *Event,
) (r *Record, blobs []blob.Blob, err error) {
	switch {
	case e.ID == "" && e.OccurredAt.IsZero():
		err = problem.Invalid("id", "give an id or occurredAt, by which a repeat of the event is known")
	case !e.OccurredAt.IsZero() && (e.OccurredAt.Year() < 1900 || e.OccurredAt.Year() > 2200):
		err = problem.Invalid("occurredAt", "must be from 1900 to 2200")
	case strings.Contains(e.EntityType, ":"):
		err = problem.Invalid("entityType", "must not contain a colon, which separates it from the id")
	default:
		e.BusinessUnit, err = directory.New(s.People).UnitNamed(ctx, who, e.BusinessUnit)
	}
	if err != nil {
		return nil, nil, err
	}
	files := map[string][]byte{}
	if _, err := notify.UnpackUploads(e.Attachments, 0, files); err != nil {
		return nil, nil, err
	}
	e.OccurredAt = e.OccurredAt.UTC()
	message, err := json.Marshal(e)
	r = &Record{
		Key:         e.key(),
		Envelope:    e.Envelope,
		ReceivedAt:  time.Now().UTC().Truncate(time.Microsecond),
		Attachments: notify.AttachmentsOf(e.Attachments),
		Status:      Pending,
		Hash:        ids.Digest(message),
		Payload:     e.Payload,
		TraceParent: tracing.ParentOf(ctx),
		size:        len(message),
	}
	for _, content := range files {
		r.size += len(content)
	}
	r.OccurredAt = cmp.Or(r.OccurredAt, r.ReceivedAt)
	if len(message) > maxInline && e.Payload != nil {
		payload, _ := json.Marshal(e.Payload) // it is a part of the message
		r.Payload, r.PayloadDigest = nil, ids.Digest(payload)
		files[r.PayloadDigest] = payload
	}
	for digest, content := range files {
		blobs = append(blobs, blob.Blob{Name: r.blobName(digest), Content: content})
	}
	return r, blobs, err
}
