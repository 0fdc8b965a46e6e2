package event

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidings/tidings/internal/automation/condition"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

// Reasons why a type makes no notification of an event.
const (
	ReasonOtherEvent = "OTHER_EVENT"
	ReasonNoHint     = "HINT_MISSING"
	ReasonCondition  = "CONDITION_FALSE"
	ReasonFailed     = "MAPPING_FAILED"
)

// Mapping is what one type makes of an event.
type Mapping struct {
	Type         string `json:"type"`
	Notification string `json:"notification,omitempty"`
	Reason       string `json:"reason,omitempty"`
	Detail       string `json:"detail,omitempty"`
}

func listeners(derived []*catalog.Current, e *Envelope) (types []*catalog.Current) {
	for _, t := range derived {
		if t.Event != nil && t.Event.EntityType == e.EntityType && t.Event.EventType == e.EventType {
			types = append(types, t)
		}
	}
	return types
}

func (e *Envelope) isMeantFor(t *catalog.Current) bool {
	return !t.Event.NeedsHint() || e.Hint == t.Key
}

// mapTo is pure. It returns no request when the mapping has a reason.
func (r *Record) mapTo(t *catalog.Current, snapshot input.Object) (Mapping, *notify.Request) {
	path := t.Event
	if !r.isMeantFor(t) {
		return Mapping{Type: t.Key, Reason: ReasonNoHint, Detail: fmt.Sprintf("the event's hint must be %q", t.Key)}, nil
	}
	facts := condition.Facts{Payload: r.Payload, Entity: snapshot, Event: r.happening().Described()}
	holds, err := condition.When.Holds(path.When, facts)
	request := &notify.Request{
		Type:         t.Key,
		BusinessUnit: r.BusinessUnit,
		Site:         r.Site,
		Data:         r.Payload,
		At:           r.OccurredAt,
		Entity:       plan.Source{Type: r.EntityType, ID: r.EntityID},
		ReceivedAt:   r.ReceivedAt,
		TraceParent:  r.TraceParent,
	}
	for _, a := range r.Attachments {
		request.Attachments = append(request.Attachments, notify.UploadOf(a))
	}
	if holds {
		err = request.Address(path.Source, path.To, path.Except, snapshot)
		request.To = slices.DeleteFunc(request.To, r.withholds)
	}
	switch {
	case err != nil && t.Sensitive:
		return Mapping{
			Type:   t.Key,
			Reason: ReasonFailed,
			Detail: "its condition or recipients could not be worked out; the cause might show sensitive data",
		}, nil
	case err != nil:
		return Mapping{Type: t.Key, Reason: ReasonFailed, Detail: err.Error()}, nil
	case !holds:
		return Mapping{Type: t.Key, Reason: ReasonCondition, Detail: path.When}, nil
	}
	return Mapping{Type: t.Key}, request
}

// notify lets every type that can make its notification do so, whatever another's fault.
func (s *Service) notify(ctx context.Context, jobs []*job) (map[string]error, error) {
	var derived []*notify.Derived
	var outcomes []*Mapping
	for _, j := range jobs {
		earlier := j.Mappings
		j.Mappings = make([]Mapping, len(j.types))
		files := map[string][]byte{}
		for _, a := range j.Attachments {
			files[a.SHA256] = j.files[a.SHA256]
		}
		for i, t := range j.types {
			// The event's own record counts, as the notification may be no longer kept.
			made := slices.IndexFunc(earlier, func(m Mapping) bool { return m.Type == t.Key && m.Notification != "" })
			if made >= 0 {
				j.Mappings[i] = earlier[made]
				continue
			}
			// One with no request is looked for too: an earlier pass may have made it, under an earlier catalog.
			d := &notify.Derived{
				ID:    ids.Derive("event", j.Key, t.Key),
				Hash:  j.Hash,
				Cause: plan.Source{Type: notify.CauseEvent, ID: j.Key},
				Files: files,
			}
			j.Mappings[i], d.Request = j.mapTo(t, j.state)
			derived = append(derived, d)
			outcomes = append(outcomes, &j.Mappings[i])
		}
	}
	if err := s.Pipeline.HandOver(ctx, derived); err != nil {
		return nil, err
	}
	for i, d := range derived {
		m := outcomes[i]
		if d.Fault != nil {
			m.Reason, m.Detail = ReasonFailed, d.Fault.Error()
		} else if d.Stored {
			*m = Mapping{Type: m.Type, Notification: d.ID, Reason: d.Skipped}
		}
	}
	faults := map[string]error{}
	for _, j := range jobs {
		if i := slices.IndexFunc(j.Mappings, func(m Mapping) bool { return m.Reason == ReasonFailed }); i >= 0 {
			faults[j.Key] = fmt.Errorf("%s: %s", j.Mappings[i].Type, j.Mappings[i].Detail)
		}
	}
	return faults, nil
}
