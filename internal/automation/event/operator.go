package event

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/work"
)

// Get finds an event by its key, or by the host's id within a business unit.
func (s *Service) Get(ctx context.Context, who access.Principal, unit, keyOrID string) (*Record, error) {
	unit, err := who.Unit(unit)
	if err != nil {
		return nil, err
	}
	derived := (&Envelope{BusinessUnit: unit, ID: keyOrID}).key()
	found, err := s.Events.Get(ctx, []string{derived, keyOrID})
	if r := cmp.Or(found[derived], found[keyOrID]); r != nil && who.Sees(r.BusinessUnit) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	return nil, problem.NotFound("event %q", keyOrID)
}

// Parked lists the parked events that the caller may see.
func (s *Service) Parked(
	ctx context.Context,
	who access.Principal,
	unit string,
	p page.Request,
) (page.Of[*Record], error) {
	unit, err := who.Narrow(unit)
	if err != nil {
		return page.Of[*Record]{}, err
	}
	return s.Events.Parked(ctx, unit, p)
}

// Replay runs an event's parked post-processors again, under the catalog as it is now.
func (s *Service) Replay(ctx context.Context, who access.Principal, unit, keyOrID string) (*Record, error) {
	r, err := s.getParked(ctx, who, unit, keyOrID)
	if err != nil {
		return nil, err
	}
	return r, s.replay(ctx, []*Record{r})
}

// Dismiss gives up on a parked event, and drops its payload. Its record keeps the causes.
func (s *Service) Dismiss(ctx context.Context, who access.Principal, unit, keyOrID string) (*Record, error) {
	r, err := s.getParked(ctx, who, unit, keyOrID)
	if err != nil {
		return nil, err
	}
	return r, s.dismiss(ctx, r)
}

func (s *Service) dismiss(ctx context.Context, r *Record) error {
	r.Status = Processed
	written, err := s.Events.Advance(ctx, []*Record{r})
	if err != nil {
		return err
	}
	if !written[0] {
		return problem.New(problem.CodeWrongState, "the event is no longer parked")
	}
	return s.deleteBlobs(ctx, map[string]*Record{r.Key: r}, nil)
}

func (s *Service) getParked(ctx context.Context, who access.Principal, unit, keyOrID string) (*Record, error) {
	r, err := s.Get(ctx, who, unit, keyOrID)
	if err == nil && r.Status != Parked {
		return nil, problem.New(problem.CodeWrongState, "the event is %s, not parked", r.Status)
	}
	return r, err
}

// ReplayAll replays the parked events that the caller may see, and returns how many.
func (s *Service) ReplayAll(ctx context.Context, who access.Principal, unit string) (count int, err error) {
	for p := (page.Request{}); ; {
		listed, err := s.Parked(ctx, who, unit, p)
		if err == nil {
			err = s.replay(ctx, listed.Items)
		}
		count, p.Cursor = count+len(listed.Items), listed.NextCursor
		if err != nil || p.Cursor == "" {
			return count, err
		}
	}
}

func (s *Service) replay(ctx context.Context, records []*Record) error {
	for _, r := range records {
		r.Status, r.Parked, r.Failures = Pending, nil, 0
	}
	return s.Ready.AddAround(ctx, ownRows(records), func(ctx context.Context) error {
		_, err := s.Events.Advance(ctx, records) // one that is not written has been replayed by someone else
		return err
	})
}

// Rehearsal is what one type would make of an event.
type Rehearsal struct {
	Mapping
	Fires    bool              `json:"fires"`
	Messages []notify.Forecast `json:"messages,omitempty"`
}

// DryRun is what an event would do.
type DryRun struct {
	DryRun    bool              `json:"dryRun"`
	Mappings  []Rehearsal       `json:"mappings" doc:"Every type that events of this entity type make."`
	Workflows []entity.Prospect `json:"workflows,omitempty" doc:"Every workflow that events of this entity type start."`
}

// DryRun says which types an event would make and which workflows it would start, and why not the others.
// It stores nothing.
func (s *Service) DryRun(ctx context.Context, who access.Principal, e *Event) (DryRun, error) {
	result := DryRun{DryRun: true, Mappings: []Rehearsal{}}
	if err := checkNotAhead(e.OccurredAt); err != nil {
		return result, err
	}
	r, _, err := s.recordOf(ctx, who, e)
	if err != nil {
		return result, err
	}
	derived, err := s.Catalog.Derived(ctx)
	if err != nil {
		return result, err
	}
	snapshots, err := s.Entities.Snapshots(ctx, []entity.Key{r.Entity()})
	if err != nil {
		return result, err
	}
	r.Payload = e.Payload
	var state input.Object
	switch stored := snapshots[r.Entity()]; {
	case r.isDelete():
	case r.Payload != nil:
		state = r.Payload
	case stored != nil:
		state = stored.Payload
	}
	for _, t := range derived {
		if t.Event != nil && strings.EqualFold(t.Event.EntityType, r.EntityType) {
			one, err := s.rehearse(ctx, r, t, state)
			result.Mappings = append(result.Mappings, one)
			if err != nil {
				return result, err
			}
		}
	}
	pretended := job{Record: r, types: listeners(derived, &r.Envelope)}
	result.Workflows, err = s.Workflows.DryRun(ctx, pretended.forWorkflows())
	return result, err
}

func (s *Service) rehearse(ctx context.Context, r *Record, t *catalog.Current, state input.Object) (Rehearsal, error) {
	if listeners([]*catalog.Current{t}, &r.Envelope) == nil {
		detail := fmt.Sprintf("it listens to %q of %q", t.Event.EventType, t.Event.EntityType)
		return Rehearsal{Mapping: Mapping{Type: t.Key, Reason: ReasonOtherEvent, Detail: detail}}, nil
	}
	mapping, request := r.mapTo(t, state)
	if request == nil {
		return Rehearsal{Mapping: mapping}, nil
	}
	forecast, err := s.Pipeline.DryRunDerived(ctx, request, state)
	if _, isFault := errors.AsType[*problem.Error](err); isFault {
		return Rehearsal{Mapping: Mapping{Type: t.Key, Reason: ReasonFailed, Detail: err.Error()}}, nil
	}
	mapping.Reason = forecast.Reason
	return Rehearsal{Mapping: mapping, Fires: forecast.Reason == "", Messages: forecast.Items}, err
}

// Among returns, by key, those of the events that the caller may see.
func (s *Service) Among(ctx context.Context, who access.Principal, keys []string) (map[string]*Record, error) {
	found, err := s.Events.Get(ctx, keys)
	maps.DeleteFunc(found, func(_ string, r *Record) bool { return !who.Sees(r.BusinessUnit) })
	return found, err
}

// sensitiveKept is how long a parked event of a sensitive type can be replayed. It outlasts a weekend.
const sensitiveKept = 72 * time.Hour

// SweepSensitive is the scan that dismisses the parked events of sensitive types, whose payloads must not stay for ever.
func (s *Service) SweepSensitive() work.Scan {
	return work.Scan{Name: "sensitive-events", Every: time.Hour, Step: s.sweepSensitive}
}

func (s *Service) sweepSensitive(ctx context.Context, after string) (string, error) {
	derived, err := s.Catalog.Derived(ctx)
	if err != nil {
		return "", err
	}
	parked, err := s.Events.Parked(ctx, "", page.Request{Cursor: after})
	if err != nil {
		return "", err
	}
	for _, r := range parked.Items {
		j := job{Record: r, types: listeners(derived, &r.Envelope)}
		if !j.isSensitive() || time.Since(r.ReceivedAt) < sensitiveKept {
			continue
		}
		if err := s.dismiss(ctx, r); err != nil {
			return "", err
		}
	}
	return parked.NextCursor, nil
}
