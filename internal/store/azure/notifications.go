package azure

import (
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/notify"
)

type notificationStore struct{ *table[notify.Notification] }

// Notifications returns the record store of notifications. Each has a partition of its own.
func (t *Tables) Notifications() notify.Store {
	s := notificationStore{tableOf[notify.Notification](t, notificationTable)}
	s.entries = func(r *record[notify.Notification]) (entries []address) {
		n := r.value
		if n.Phase == notify.Accepted {
			entries = append(entries, runOf("Unplanned").entry(rising(n.CreatedAt)+n.ID))
		}
		order := falling(n.CreatedAt) + n.ID
		if n.Reason != "" {
			entries = append(
				append(entries, forUnitAndAll("Unsent", n.BusinessUnit, order, 0)...),
				runOf("UnsentOf", n.Source.String()).entry(order),
			)
		}
		return entries
	}
	return s
}

const notificationPrefix = "Notification_"

func notificationAt(id string) address { return address{notificationPrefix + escape(id), ""} }

func valueOf[T any](r *record[T]) *T { return r.value }

func (s notificationStore) Ensure(ctx context.Context, n *notify.Notification) (*notify.Notification, error) {
	earlier, err := s.ensure(
		ctx,
		[]*notify.Notification{n},
		func(n *notify.Notification) address { return notificationAt(n.ID) },
	)
	if earlier[0] != nil {
		return earlier[0].value, err
	}
	return n, err
}

func (s notificationStore) EnsureAll(ctx context.Context, all []*notify.Notification) ([]*notify.Notification, error) {
	earlier, err := s.ensure(ctx, all, func(n *notify.Notification) address { return notificationAt(n.ID) })
	if err != nil {
		return nil, err
	}
	standing := slices.Clone(all)
	for i, r := range earlier {
		if r != nil {
			standing[i] = r.value
		}
	}
	return standing, nil
}

func (s notificationStore) Get(ctx context.Context, ids []string) (map[string]*notify.Notification, error) {
	return byKey(ctx, s.table, ids, notificationAt, valueOf)
}

func (s notificationStore) Move(ctx context.Context, moves []notify.Move) ([]bool, error) {
	all := mapped(moves, func(m notify.Move) address { return notificationAt(m.ID) })
	return s.update(ctx, all, func(i int, stored *record[notify.Notification]) (*notify.Notification, bool) {
		if stored == nil || stored.value.Phase != moves[i].From {
			return nil, false
		}
		moved := *stored.value
		moved.Progress, moved.Request = moves[i].To, nil
		return &moved, true
	})
}

func (s notificationStore) Unsent(
	ctx context.Context,
	f notify.UnsentFilter,
	p page.Request,
) (page.Of[*notify.Notification], error) {
	within := runOf("Unsent", f.BusinessUnit)
	if f.Source != "" {
		within = runOf("UnsentOf", f.Source)
	}
	listed, err := s.list(
		ctx,
		span{run: within},
		p,
		func(n *notify.Notification) bool { return isAny(f.BusinessUnit, n.BusinessUnit) },
	)
	return pageOf(listed, valueOf), err
}

// isAny reports whether a filter's field is empty or has a value.
func isAny[T ~string](wanted, value T) bool { return wanted == "" || wanted == value }

func (s notificationStore) Unplanned(
	ctx context.Context,
	from, until time.Time,
	limit int,
) ([]*notify.Notification, error) {
	found, err := s.first(ctx, span{runOf("Unplanned"), rising(from), rising(until)}, limit)
	return mapped(found, valueOf), err
}

func (s notificationStore) After(ctx context.Context, id string, limit int) ([]*notify.Notification, error) {
	found, _, err := s.walk(ctx, justAfter(notificationAt(id).Partition), notificationPrefix+last, "", limit)
	return mapped(found, valueOf), err
}

func (s notificationStore) Delete(ctx context.Context, ids []string) error {
	return s.remove(ctx, mapped(ids, notificationAt))
}

func (s notificationStore) Rewrite(ctx context.Context, n *notify.Notification) error {
	_, err := s.update(
		ctx,
		[]address{notificationAt(n.ID)},
		func(_ int, stored *record[notify.Notification]) (*notify.Notification, bool) {
			if stored == nil || stored.value.Phase != n.Phase {
				return nil, false
			}
			next := *stored.value
			next.Source = n.Source
			next.Detail = n.Detail
			next.Named = n.Named
			next.Request = n.Request
			return &next, true
		},
	)
	return err
}
