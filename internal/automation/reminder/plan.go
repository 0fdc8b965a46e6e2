package reminder

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/work"
)

func (s *Service) rules(ctx context.Context) ([]*catalog.Current, error) {
	derived, err := s.Catalog.Derived(ctx)
	return slices.DeleteFunc(derived, func(t *catalog.Current) bool { return t.Reminder == nil }), err
}

// intentsOf reads the rules and the snapshots as they are now.
func (s *Service) intentsOf(ctx context.Context, keys []entity.Key) (map[entity.Key]*intent, error) {
	snapshots, err := s.Entities.Snapshots(ctx, keys)
	if err != nil {
		return nil, err
	}
	return s.intentsFrom(ctx, keys, snapshots)
}

func (s *Service) intentsFrom(
	ctx context.Context,
	keys []entity.Key,
	snapshots map[entity.Key]*entity.Snapshot,
) (map[entity.Key]*intent, error) {
	rules, err := s.rules(ctx)
	if err != nil {
		return nil, err
	}
	intents := make(map[entity.Key]*intent, len(keys))
	for _, k := range keys {
		unit, err := s.People.Unit(ctx, k.BusinessUnit)
		if err != nil {
			return nil, err
		}
		intents[k] = intentOf(rules, snapshots[k], directory.Zone(unit.TimeZone))
		intents[k].region = unit.Region
	}
	return intents, nil
}

// Replan implements event.Automation.
func (s *Service) Replan(ctx context.Context, keys []entity.Key) (map[entity.Key]error, error) {
	rules, err := s.rules(ctx)
	if err != nil {
		return nil, err
	}
	return s.plan(ctx, slices.DeleteFunc(slices.Clone(keys), func(k entity.Key) bool {
		return !slices.ContainsFunc(rules, func(t *catalog.Current) bool { return t.Reminder.EntityType == k.Type })
	}))
}

// plan goes round until an entity needs no change. So a worker that planned from an older snapshot undoes its own mistake.
func (s *Service) plan(ctx context.Context, keys []entity.Key) (map[entity.Key]error, error) {
	faults := map[entity.Key]error{}
	for len(keys) > 0 {
		stored, err := s.Reminders.Of(ctx, keys)
		if err != nil {
			return nil, err
		}
		intents, err := s.intentsOf(ctx, keys)
		if err != nil {
			return nil, err
		}
		changed, rows := reconcile(intents, stored, time.Now())
		// They are stored in the order in which their rows will be leased, so that a batch finds them side by side.
		slices.SortFunc(changed, func(a, b *Reminder) int {
			return cmp.Or(a.changedAt().Compare(b.changedAt()), cmp.Compare(a.ID, b.ID))
		})
		if _, err := s.Reminders.Write(ctx, changed); err != nil {
			return nil, err
		}
		// The rows follow the reminders, in the round that finds them right. The caller's own row stands until then.
		if err := s.Ready.Add(ctx, rows...); err != nil {
			return nil, err
		}
		if err := s.followEntities(ctx, intents, stored); err != nil {
			return nil, err
		}
		for k, in := range intents {
			faults[k] = in.fault
		}
		again := map[entity.Key]bool{}
		for _, r := range changed {
			again[r.Key] = true
		}
		keys = slices.Collect(maps.Keys(again))
	}
	return faults, nil
}

// reconcile returns the reminders to write, and the rows of those that are open and already right.
func reconcile(
	intents map[entity.Key]*intent,
	stored []*Reminder,
	now time.Time,
) (changed []*Reminder, rows []work.Item) {
	byID := map[string]*Reminder{}
	for _, r := range stored {
		in := intents[r.Key]
		byID[r.ID] = r
		if in.wishes[r.ID] == nil && (r.Status == Planned || (r.Offset == "" && r.Status == Skipped)) {
			r.become(Cancelled, in.reasonToEnd(r), "")
			changed = append(changed, r)
		}
	}
	for _, in := range intents {
		for id, w := range in.wishes {
			r := cmp.Or(byID[id], &Reminder{ID: id, Coordinates: w.Coordinates, Status: Cancelled})
			obstacle, detail := w.obstacle(now)
			switch {
			case r.Status == Planned && r.DueAt.Equal(w.dueAt) && r.Offset == w.Offset:
				rows = append(rows, r.row())
				continue
			case r.Status != Planned && r.Status != Cancelled && (!r.canRevive() || obstacle != ""):
				continue
			case w.flaw != "":
				r.become(Skipped, w.flaw, w.detail)
			case obstacle != "":
				r.become(Skipped, obstacle, detail)
			default:
				r.become(Planned, "", "")
			}
			r.Coordinates, r.DueAt, changed = w.Coordinates, w.dueAt, append(changed, r)
		}
	}
	return changed, rows
}

func (in *intent) reasonToEnd(r *Reminder) string {
	if r.Offset == "" && in.snapshot.Payload != nil && in.fault == nil {
		return ReasonMended
	}
	for _, w := range in.wishes {
		if w.Type == r.Type && w.Date == r.Date && w.flaw == "" {
			return ReasonNoRule // the date stands, and the offset is gone
		}
	}
	return cmp.Or(in.absent[r.Type], ReasonNoRule)
}
